"""The exact distribution of the likelihood ratio in small tables, given their edges in total.

Under a tie the edges fall on the pairs at random, so a table is multivariate hypergeometric.
Tables here have shape (cells, tables), and count the rarer outcome.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import special

from blockmotif.core.arrays import Floats, Ints, alike, slices
from blockmotif.core.stats.contingency.tables import Tables, cell_deviance

_TAIL_BUDGET = 25_000  # outcomes x cells
_CUMULANT_BUDGET = 300  # past this, the Fourier sum is quicker
_MARGIN = 24  # of the statistic: outcomes that much further out are 1e5 times less likely
_UNDERFLOW = 1000


def exact_log_p(tables: Tables) -> Floats:
    """NaN for a table with too many outcomes, or so far out that its chance would underflow."""
    log_p = np.full(len(tables.density), np.nan)
    limit = np.where(tables.statistic < _UNDERFLOW, tables.statistic + _MARGIN, np.nan)
    for which, chance, statistic in _outcomes(tables, limit, _TAIL_BUDGET):
        reached = statistic >= tables.statistic[which] * (1 - 1e-7) - 1e-7  # ties may round apart
        log_p[which] = np.log(np.minimum((chance * reached).sum(axis=0), 1))
    return log_p


def exact_cumulants(tables: Tables) -> Floats:
    """Three rows: mean, variance and third cumulant. NaN for a table with too many outcomes."""
    cumulants = np.full((3, len(tables.density)), np.nan)
    for which, chance, statistic in _outcomes(tables, _MARGIN, _CUMULANT_BUDGET):
        mean = (chance * statistic).sum(axis=0)
        statistic -= mean
        chance *= statistic**2
        cumulants[:, which] = mean, chance.sum(axis=0), (chance * statistic).sum(axis=0)
    return cumulants


def _outcomes(
    tables: Tables, limit: Floats | float, budget: int
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Some tables at a time: their places, and the chance and statistic of each outcome.

    The reach is the most edges that may lie outside the largest cell. It takes in every outcome
    whose statistic is under `limit`.
    """
    cells = len(tables.pairs)
    outside = tables.total_pairs - tables.pairs.max(axis=0)
    expected = outside * tables.density
    reach = np.ceil(expected + np.sqrt(expected * limit) + limit / 6)
    reach = np.minimum(reach, np.minimum(outside, tables.total_edges))
    if cells == 2:  # a few idle outcomes cost less than another round of the loop
        step = np.where(reach > 32, 16, np.where(reach > 4, 4, 2))
        reach = np.ceil(reach / step) * step
    small = np.flatnonzero(special.binom(reach + cells - 1, cells - 1) <= budget / cells)
    pairs = np.sort(tables.pairs.take(small, axis=1), axis=0)
    for most, places in alike(reach[small].astype(np.int16)):
        ways = _ways(cells - 1, most)
        for some in slices(len(places), ways.size * 8):
            which = small[places[some]]
            yield which, *_weigh(ways, pairs.take(places[some], axis=1), tables.total_edges[which])


@lru_cache(maxsize=256)
def _ways(cells: int, most: int) -> Ints:
    """A column for each way to put up to `most` edges in the cells, with their sum last."""
    bars = np.array(list(combinations(range(most + cells), cells)))
    counts = np.diff(bars, prepend=-1).T - 1
    return np.vstack([counts, counts.sum(axis=0)])


def _weigh(ways: Ints, pairs: Floats, total: Floats) -> tuple[Floats, Floats]:
    """The last cell is the largest, and takes the edges that the others leave."""
    density = total / pairs.sum(axis=0)
    odds = density / (1 - density)
    steps = np.arange(ways.max() + 1.0)[:, None]
    left = total - steps
    growth = (left + 1) / (np.maximum(pairs[-1] - left, 1) * odds)
    growth[0] = 1
    chance = (np.cumprod(growth, axis=0) * (left <= pairs[-1]))[ways[-1]]
    statistic = cell_deviance(left, pairs[-1], pairs[-1] * density)[ways[-1]]
    for counts, size in zip(ways[:-1], pairs[:-1], strict=True):
        growth = np.maximum(size - steps + 1, 0) * odds / np.maximum(steps, 1)
        growth[0] = 1
        chance *= np.cumprod(growth, axis=0)[counts]
        statistic += cell_deviance(steps, size, size * density)[counts]
    return chance / chance.sum(axis=0), statistic
