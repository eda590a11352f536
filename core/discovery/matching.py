"""Line up the blocks of two metablocks, and weigh the evidence that they are copies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment, quadratic_assignment
from scipy.spatial.distance import cdist
from scipy.special import gammaln

from blockmotif.core.arrays import Bools, Floats, Ints, slices
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.length import log_choose, log_factorial

_UNTIED = 0.05  # the prior share of cells that differ between copies; finding them is for the test
_SEEDS, _STEPS, _FORBIDDEN = 8, 8, -1e9


@dataclass(frozen=True)
class Match:
    first: Ints
    second: Ints
    evidence: float
    """The log Bayes factor of copies against unrelated metablocks, less the cost of the match."""


def match(a: Cells, b: Cells, allowed: Bools | None = None, *, whole: bool = False) -> Match:
    """Blocks that fit nowhere are left out, unless the smaller metablock is wanted `whole`."""
    scorer = _Scorer(a, b, np.ones((len(a), len(b)), bool) if allowed is None else allowed)
    found = (scorer.climb(*start) for start in _starts(a, b))
    first, second = max(found, key=lambda each: scorer.cells(*each).sum())
    while not whole and len(first):
        cells = scorer.cells(first, second)
        worth = cells.sum(axis=0) + cells.sum(axis=1) - cells.diagonal()
        if worth.min() >= 0:
            break
        first, second = np.delete([first, second], worth.argmin(), axis=1)
    size = len(first)
    ways = log_choose(len(a), size) + log_choose(len(b), size) + log_factorial(size)
    # A copy may lack a block. One that it has and that fits nowhere is as rare as an untied cell.
    strays = (min(len(a), len(b)) - size) * np.log(_UNTIED)
    return Match(first, second, float(scorer.cells(first, second).sum() - ways + strays))


def _starts(a: Cells, b: Cells) -> Iterator[tuple[Ints, Ints]]:
    """SciPy's graph matching; blocks whose sorted rows are alike; and single such pairs."""
    size = max(len(a), len(b))
    roots = [np.pad(np.sqrt(each.density), (0, size - len(each))) for each in (a, b)]
    options = {"maximize": True, "rng": np.random.default_rng(0)}
    second = quadratic_assignment(*roots, options=options).col_ind[: len(a)]
    yield np.flatnonzero(second < len(b)), second[second < len(b)]
    rows = [np.column_stack([each.diagonal(), np.sort(each), np.sort(each.T)]) for each in roots]
    distance = cdist(rows[0][: len(a)], rows[1][: len(b)])
    yield linear_sum_assignment(distance)
    for block in np.argsort(distance.min(axis=1))[:_SEEDS]:
        yield np.array([block]), distance[[block]].argmin(axis=1)


class _Scorer:
    """Poisson counts, whose rates have the gamma prior that fits both metablocks' cells."""

    def __init__(self, a: Cells, b: Cells, allowed: Bools) -> None:
        self.a, self.b, self.allowed = a, b, allowed
        edges = np.concatenate([each.edges[each.pairs > 0] for each in (a, b)] + [[1e-9]])
        pairs = np.concatenate([each.pairs[each.pairs > 0] for each in (a, b)] + [[1]])
        mean = (edges / pairs)[: max(len(edges) - 1, 1)].mean() + 1e-12
        variance = ((edges / pairs - mean) ** 2 - edges / pairs**2)[: max(len(edges) - 1, 1)].mean()
        self.shape = mean**2 / max(variance, 1e-4 * mean**2)
        self.rate = self.shape / mean

    def cells(self, first: Ints, second: Ints) -> Floats:
        """The evidence of each matched cell. An undirected cell's two places share it."""
        evidence = self._tie(np.ix_(first, first), np.ix_(second, second))
        evidence *= 1 if self.a.directed else (1 + np.eye(len(first))) / 2
        return np.asarray(evidence + np.diag(_FORBIDDEN * ~self.allowed[first, second]))

    def climb(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """Rematch every block by its cells to those now matched, until nothing is gained."""
        rows, columns = np.arange(len(self.a))[:, None], np.arange(len(self.b))
        own = self._tie((rows, rows), (columns, columns)) + _FORBIDDEN * ~self.allowed
        complete = len(first) == min(own.shape)
        best = self.cells(first, second).sum() if complete else -np.inf
        for _ in range(_STEPS):
            gain = own.copy()
            for some in slices(len(first), own.size):
                x, y = first[some, None, None], second[some, None, None]
                evidence = self._tie((rows, x), (columns, y))
                if self.a.directed:
                    evidence += self._tie((x, rows), (y, columns))
                gain += (evidence * ((rows != x) & (columns != y))).sum(axis=0)
            trial = linear_sum_assignment(gain, maximize=True)
            if (score := self.cells(*trial).sum()) <= best:
                break
            (first, second), best = trial, score
        return first, second

    def _tie(self, in_a: tuple[Ints, ...], in_b: tuple[Ints, ...]) -> Floats:
        one, other = (
            (self.a.edges[in_a], self.a.pairs[in_a]),
            (self.b.edges[in_b], self.b.pairs[in_b]),
        )
        factor = self._marginal(one[0] + other[0], one[1] + other[1]) + self._marginal(0, 0)
        factor -= self._marginal(*one) + self._marginal(*other)
        return np.asarray(np.log((1 - _UNTIED) * np.exp(factor) + _UNTIED))

    def _marginal(self, edges: Floats | int, pairs: Floats | int) -> Floats:
        shape = edges + self.shape
        return np.asarray(gammaln(shape) - shape * np.log(pairs + self.rate))
