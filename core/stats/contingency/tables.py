"""A group's counts as a table: edges and pairs, with cells on the second axis from the end."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, ratio


@dataclass(frozen=True)
class Tables:
    """Arrays of shape (..., cells, groups). Derived values have shape (..., groups)."""

    edges: Floats
    pairs: Floats

    @cached_property
    def total_edges(self) -> Floats:
        return np.asarray(self.edges.sum(axis=-2))

    @cached_property
    def total_pairs(self) -> Floats:
        return self._of_pairs(lambda pairs: pairs.sum(axis=-2))

    @cached_property
    def most_pairs(self) -> Floats:
        return self._of_pairs(lambda pairs: pairs.max(axis=-2))

    @cached_property
    def density(self) -> Floats:
        return ratio(self.total_edges, self.total_pairs)

    @cached_property
    def expected(self) -> Floats:
        """The edges in each cell if the cells are tied."""
        return self.pairs * self.density[..., None, :]

    @cached_property
    def df(self) -> Floats:
        return self._of_pairs(lambda pairs: np.maximum((pairs > 0).sum(axis=-2) - 1.0, 0))

    @cached_property
    def testable(self) -> Bools:
        return (self.df > 0) & (self.total_edges > 0) & (self.total_edges < self.total_pairs)

    @cached_property
    def statistic(self) -> Floats:
        """Eq. 6: twice the sum over cells of pairs x KL(cell density, group density)."""
        terms = cell_deviance(self.edges, self.pairs, self.expected)
        return np.asarray(np.maximum(terms.sum(axis=-2), 0))

    @cached_property
    def variance(self) -> Floats:
        """The hypergeometric variance of the edges in a cell, summed over the cells."""
        unlike = self._of_pairs(
            lambda n: ratio(n.sum(axis=-2) ** 2 - (n**2).sum(axis=-2), n.sum(axis=-2) - 1)
        )
        return self.density * (1 - self.density) * unlike

    @property
    def same_pairs(self) -> bool:
        """Whether all graphs share one broadcast row of pairs."""
        return self.pairs.ndim == 3 and self.pairs.strides[0] == 0

    def _of_pairs(self, derive: Callable[[Floats], Floats]) -> Floats:
        derived = derive(self.pairs[:1] if self.same_pairs else self.pairs)
        return np.broadcast_to(derived, self.total_edges.shape)

    def pooled(self) -> "Tables":
        return Tables(self.edges.sum(axis=0), self.pairs.sum(axis=0))

    def rows(self, which: slice | None) -> "Tables":
        """None makes a single row."""
        return Tables(self.edges[which], self.pairs[which])

    def pick(self, which: Bools) -> "Tables":
        """Some of the tables side by side, in shape (cells, tables)."""
        cells = self.edges.shape[-2]
        flat = (each.swapaxes(0, -2).reshape(cells, -1) for each in (self.edges, self.pairs))
        return Tables(*(each.compress(which.ravel(), axis=1) for each in flat))

    def by_rarer_outcome(self) -> "Tables":
        """Count non-edges where they are fewer: every test is symmetric in the two."""
        full = self.density[..., None, :] > 0.5
        if not full.any():
            return self
        return Tables(np.where(full, self.pairs - self.edges, self.edges), self.pairs)


def take_cells(rows: Array, cells: Array) -> Floats:
    """Some columns, in the shape of `cells`. One row that is broadcast stays so."""
    if rows.strides[0] == 0:
        return np.broadcast_to(rows[0, cells] * 1.0, (len(rows), *cells.shape))
    return np.asarray(rows.take(cells, axis=1), float)


def cell_deviance(edges: Array, pairs: Array, expected: Floats) -> Floats:
    return 2 * (_x_log_ratio(edges, expected) + _x_log_ratio(pairs - edges, pairs - expected))


def _x_log_ratio(x: Array, y: Floats) -> Floats:
    """x log(x / y), and 0 where x is 0."""
    terms: Floats = np.maximum(x, 1e-30) / np.maximum(y, 1e-30)
    np.log(terms, out=terms)
    terms *= x
    return terms
