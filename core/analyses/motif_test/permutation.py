"""Flip the signs of whole subjects' contrasts, in all groups at once."""

import math
from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch, Cohort
from blockmotif.core.analyses.motif_test.local import LocalTests
from blockmotif.core.analyses.motif_test.references import BINOMIAL, EXACT, MONTE_CARLO
from blockmotif.core.analyses.motif_test.subjects import guard, paired, squared_scatter
from blockmotif.core.arrays import Array, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import adjust, draws_needed
from blockmotif.core.stats.old_resampling import Resampled, resample, sign_flips
from blockmotif.schema.analysis import Measure

_TOO_FEW = 10  # draws as extreme as the data, under which a p-value is worth more draws
_GROWTH = 10


def sign_flip_test(
    counts: Counts,
    model: Model,
    *,
    measure: Measure = "density",
    permutations: int = 9999,
    seed: int = 0,
    alpha: float = 0.05,
    correction: str = "max_statistic",
) -> LocalTests:
    """`alpha` and `correction` decide how far the smallest p-values have to be resolved."""
    cohort = Cohort(counts, model, measure)
    tests, floor = LocalTests.untested(model.group_count), np.full(model.group_count, -np.inf)
    flips = _Flips(len(cohort.by_subject.edges), model.group_count, seed)
    for batch in cohort:
        tests.fill(batch.groups, paired(batch), batch.testable)
        flips.add(batch)
        # Only two cells of one size make a contrast that is symmetric however sparse it is.
        skewed = batch.unequal | (len(batch.cells) > 2)
        floor[batch.groups] = np.where(skewed, guard(batch).log_p, -np.inf)

    groups = np.flatnonzero(~np.isnan(tests.log_p))
    log_p, log_p_max = np.full((2, model.group_count), np.nan)
    first = flips.run(groups, permutations)
    log_p_max[groups] = np.maximum(first.log_p_max, adjust(floor[groups], "holm"))
    draws = np.zeros(model.group_count)
    log_p[groups], draws[groups] = _resolve(flips, groups, first, permutations, alpha, correction)
    codes = np.where(floor > log_p, BINOMIAL, np.where(draws >= flips.count, EXACT, MONTE_CARLO))
    log_p = np.maximum(log_p, floor)
    return replace(tests, log_p=log_p, reference_codes=codes, log_p_max=log_p_max)


def _resolve(
    flips: "_Flips", groups: Ints, first: Resampled, drawn: int, alpha: float, correction: str
) -> tuple[Floats, Floats]:
    """Draw on for the smallest p-values until the correction could reject those at the floor.

    Returns the log p-values, and the draws behind each.
    """
    log_p, draws = first.log_p.copy(), np.full(len(groups), float(drawn))
    while drawn < flips.count:
        reached = np.exp(log_p) * (drawn + 1) - 1
        # A false discovery rate asks less of tests that are small together.
        together = max((reached < 0.5).sum(), 1) if correction.startswith("fdr") else 1
        needed = draws_needed(drawn, math.ceil(len(groups) / together), alpha, correction)
        if needed == drawn:
            break
        least, drawn = reached < _TOO_FEW, min(needed, _GROWTH * drawn)
        log_p[least], draws[least] = flips.run(groups[least], drawn).log_p, drawn
    return log_p, draws


class _Flips:
    """Columns for each group, whose signed sums over subjects have a mean squared length of 1."""

    def __init__(self, subjects: int, groups: int, seed: int) -> None:
        self.subjects, self.seed = subjects, seed
        self.columns, self.owners = [np.empty((subjects, 0))], [np.empty(0, np.int64)]
        self.df = np.ones(groups)
        self.count = 2.0 ** min(subjects - 1, 100) - 1

    def add(self, batch: Batch) -> None:
        columns = batch.contrasts[:, :1] if len(batch.cells) == 2 else _narrowed(batch.contrasts)
        lengths = (columns**2).sum(axis=1)
        total = lengths.sum(axis=0)
        if len(batch.cells) > 2:
            between = squared_scatter(columns) - (lengths**2).sum(axis=0)
            df = ratio(total**2 - (lengths**2).sum(axis=0), between)
            self.df[batch.groups] = np.clip(df, 1, len(batch.cells) - 1)
        scaled = ratio(columns, np.sqrt(total))
        self.columns.append(scaled.transpose(0, 2, 1).reshape(self.subjects, -1))
        self.owners.append(np.repeat(batch.groups, columns.shape[1]))

    def run(self, groups: Ints, permutations: int) -> Resampled:
        if not len(groups):
            return Resampled(np.empty(0), np.empty(0))
        owners = np.concatenate(self.owners)
        wanted = np.flatnonzero(np.isin(owners, groups))
        wanted = wanted[np.argsort(owners[wanted], kind="stable")]
        columns = np.hstack(self.columns)[:, wanted]
        starts, spread = np.searchsorted(owners[wanted], groups), np.sqrt(2 / (9 * self.df[groups]))

        def scores(signs: Array) -> Floats:
            """Wilson and Hilferty's cube root puts groups of any size on one scale."""
            squares = np.add.reduceat((signs @ columns) ** 2, starts, axis=1)
            squares *= squares > 1e-20  # the root would blow up rounding errors
            return np.asarray((np.cbrt(squares) - 1) / spread + spread)

        draws = sign_flips(self.subjects, permutations, np.random.default_rng(self.seed))
        return resample(scores(np.ones((1, self.subjects)))[0], scores, draws, width=len(wanted))


def _narrowed(contrasts: Floats) -> Floats:
    """Only inner products between subjects matter, so as many columns as subjects will do."""
    if contrasts.shape[1] <= len(contrasts):
        return contrasts
    return np.asarray(np.linalg.qr(contrasts.T, mode="r")).T
