"""Near-ties: whether the cells of a group lie within a bound of each other, or beyond it."""
