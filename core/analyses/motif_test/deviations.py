"""Eq. 4: each cell's probability is its group's, B, plus a deviation s, estimated with a penalty.

The fit maximises the log likelihood less strength x sum |s| (L1) or strength x sum s^2 / 2 (L2).
At the maximum each cell's score equals the penalty's slope, and these sum to zero.
"""

from collections.abc import Callable

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch, Sample
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.tails import critical_t

_HALVINGS = 36


def deviations(
    sample: Sample, norm: str, strength: float | None = None, *, alpha: float = 0.05
) -> Floats:
    """A deviation for each cell; NaN outside the groups that can be tested."""
    group = sample.groups.model.group
    found, sizes = np.full(len(group), np.nan), np.bincount(group + 1)[1:]
    each_alpha = alpha / max(sizes[sizes > 2].sum() + (sizes == 2).sum(), 1)
    for batch in sample:
        if strength:
            chosen = np.full(len(batch.groups), strength)
        else:
            chosen = _lasso_strength(batch, each_alpha) if norm == "l1" else _ridge_strength(batch)
        fit, usable = _lasso if norm == "l1" else _ridge, batch.pooled.testable
        found[batch.cells[:, usable]] = fit(batch.pooled.pick(usable), chosen[usable])
        found[batch.cells[:, batch.summed.testable & ~usable]] = 0
    return found


def _chance(tables: Tables) -> Floats:
    """What independent edges add to the squared spread under a tie."""
    return ratio(tables.density * (1 - tables.density) * tables.df, tables.total_pairs)


def _lasso_strength(batch: Batch, alpha: float) -> Floats:
    """The score that a tied cell passes with chance `alpha`, under each kind of noise."""
    tables, z = batch.pooled, critical_t(np.array(np.inf), alpha)
    # A score's variance is its cell's information, less what B takes up.
    pairs = (tables.pairs * (1 - ratio(tables.pairs, tables.total_pairs))).max(axis=0)
    variance = tables.density * (1 - tables.density)
    # Cornish and Fisher's term for the skew of counts, and half an edge.
    edges = z * np.sqrt(pairs * variance) + (z**2 - 1) / 6 * np.abs(1 - 2 * tables.density) + 0.5
    for spread in batch.spreads[:-1]:
        dispersion = ratio(spread.noise, _chance(tables))
        edges = np.maximum(
            edges, critical_t(spread.df, alpha) * np.sqrt(pairs * variance * dispersion)
        )
    return ratio(edges, variance)


def _ridge_strength(batch: Batch) -> Floats:
    """The deviations' variance is the spread that noise does not explain."""
    tables, (*others, of_edges) = batch.pooled, batch.spreads
    noise = np.max([_chance(tables), *(spread.noise for spread in others)], axis=0)
    variance = (of_edges.square - noise) * ratio(tables.df + 1, tables.df)
    # Subjects or nodes that vary make the counts worth less.
    return np.asarray(ratio(noise, _chance(tables)) / np.maximum(variance, 1e-30))


def _score(tables: Tables, p: Floats) -> Floats:
    return (tables.edges - tables.pairs * p) / (p * (1 - p))


def _lasso(tables: Tables, strength: Floats) -> Floats:
    def balance(nudge: float) -> Floats:
        return _root(
            lambda level: np.clip(_score(tables, level) / strength, -1, 1).sum(axis=0) + nudge,
            strength.shape,
        )

    # Where a range of B fits equally well, as for two cells, take its middle.
    level = (balance(-1e-9) + balance(1e-9)) / 2
    score = _score(tables, level)
    free = _root(lambda p: _score(tables, p) - np.sign(score) * strength, score.shape)
    return np.where(np.abs(score) > strength, free - level, 0)


def _ridge(tables: Tables, strength: Floats) -> Floats:
    def offsets(level: Floats) -> Floats:
        fitted = _root(lambda p: _score(tables, p) - strength * (p - level), tables.edges.shape)
        return fitted - level

    found = offsets(_root(lambda level: offsets(level).sum(axis=0), strength.shape))
    return np.round(found, 10)  # the searches' precision


def _root(falling: Callable[[Floats], Floats], shape: tuple[int, ...]) -> Floats:
    """Where a falling function of a probability crosses zero."""
    p = np.full(shape, 0.5)
    for halving in range(2, _HALVINGS + 2):
        p += np.sign(falling(p)) * 0.5**halving
    return p
