"""Eq. 4: each cell's probability is its group's, B, plus a deviation s, estimated with a penalty.

The fit maximises the log likelihood less strength x sum |s| (L1) or strength x sum s^2 / 2 (L2).
At the maximum each cell's score equals the penalty's slope, and these sum to zero.
"""

from collections.abc import Callable

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch, Cohort
from blockmotif.core.analyses.motif_test.spread import spread_of_edges, spread_of_subjects
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats.contingency.tables import Tables

_HALVINGS = 36


def deviations(counts: Counts, model: Model, norm: str, strength: float | None = None) -> Floats:
    """A deviation for each cell; NaN outside the groups that can be tested."""
    found = np.full(len(model.group), np.nan)
    tied_cells = (np.bincount(model.group + 1)[1:] > 1)[model.group[model.group >= 0]].sum()
    for batch in Cohort(counts, model):
        chosen = np.full(len(batch.groups), strength or _strength(batch, norm, tied_cells))
        fit = _lasso if norm == "l1" else _ridge
        usable = batch.pooled.testable
        found[batch.cells[:, usable]] = fit(batch.pooled.pick(usable), chosen[usable])
        found[batch.cells[:, batch.testable & ~usable]] = 0
    return found


def _strength(batch: Batch, norm: str, tied_cells: int) -> Floats:
    """L1 keeps what the largest of so many chance deviations would not reach (Donoho and
    Johnstone). L2 takes the deviations' variance from the spread that noise does not explain."""
    tables = batch.pooled
    spread = spread_of_edges(tables)
    noise = chance = ratio(tables.density * (1 - tables.density) * tables.df, tables.total_pairs)
    if batch.cohort.subject.any():
        noise = np.maximum(spread_of_subjects(batch).noise, chance)
    dispersion = ratio(noise, chance)  # subjects that vary make the counts worth less
    if norm == "l1":
        # A score's variance is its cell's information, less what B takes up.
        pairs = (tables.pairs * (1 - ratio(tables.pairs, tables.total_pairs))).max(axis=0)
        information = ratio(pairs, tables.density * (1 - tables.density))
        return np.asarray(np.sqrt(2 * np.log(tied_cells) * information * dispersion))
    variance = (spread.square - noise) * ratio(tables.df + 1, tables.df)
    return np.asarray(dispersion / np.maximum(variance, 1e-30))


def _score(tables: Tables, p: Floats) -> Floats:
    return (tables.edges - tables.pairs * p) / (p * (1 - p))


def _lasso(tables: Tables, strength: Floats) -> Floats:
    def balance(tilt: float) -> Floats:
        return _root(
            lambda level: np.clip(_score(tables, level) / strength, -1, 1).sum(axis=0) + tilt,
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
