"""2 x k tables: whether k cells have one probability of an edge."""
