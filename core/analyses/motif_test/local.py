"""The local methods: one test for each group of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blockmotif.core.analyses.motif_test import subjects
from blockmotif.core.analyses.motif_test.batches import Batch, Cohort
from blockmotif.core.analyses.motif_test.friedman import friedman
from blockmotif.core.analyses.motif_test.references import Tail, Tested, reference_names
from blockmotif.core.arrays import Array, Bools, Floats, slices
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import log_chi2_sf
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.contingency.wilks import summands, summed_tail, table_tail
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class LocalTests:
    """Arrays over a model's groups. P-values are uncorrected natural logs, NaN if not tested."""

    statistic: Floats
    log_p: Floats
    log_p_asymptotic: Floats
    reference_codes: Array
    graphs: "LocalTests | None" = None
    """For `wilks_individual`: the tests in each graph, in shape (graphs, groups)."""
    log_p_max: Floats | None = None
    """For permutation methods: adjusted by the maximum statistic."""

    @classmethod
    def untested(cls, *shape: int) -> "LocalTests":
        statistic, log_p, asymptotic = np.full((3, *shape), np.nan)
        return cls(statistic, log_p, asymptotic, np.zeros(shape, np.int8))

    @property
    def reference(self) -> Array:
        """The name of the distribution that each p-value comes from."""
        return reference_names(self.reference_codes, ~np.isnan(self.log_p))

    def fill(self, where: Array | tuple[slice, Array], tested: Tested, testable: Bools) -> None:
        blank = np.where(testable & ~np.isnan(tested.tail.log_p), 0, np.nan)
        self.statistic[where] = tested.statistic + blank
        self.log_p[where] = tested.tail.log_p + blank
        self.log_p_asymptotic[where] = tested.log_p_asymptotic + blank
        self.reference_codes[where] = tested.tail.reference


def local_tests(
    counts: Counts, model: Model, methods: Sequence[str], *, measure: Measure = "density"
) -> dict[str, LocalTests]:
    results = {method: LocalTests.untested(model.group_count) for method in methods}
    if "wilks_individual" in results:
        graphs = LocalTests.untested(len(counts.edges), model.group_count)
        results["wilks_individual"] = replace(results["wilks_individual"], graphs=graphs)
    for batch in Cohort(counts, model, measure):
        suite = _Suite(batch)
        for method, result in results.items():
            tested = _individual(batch, result.graphs) if result.graphs else getattr(suite, method)
            result.fill(batch.groups, tested, batch.testable)
    return results


@dataclass(frozen=True)
class _Suite:
    """The methods by name, each worked out at most once."""

    batch: Batch

    @cached_property
    def guard(self) -> Tail:
        return subjects.guard(self.batch)

    @cached_property
    def paired(self) -> Tested:
        return subjects.paired(self.batch).guarded(self.guard)

    @cached_property
    def anova(self) -> Tested:
        """Unequal variances are allowed for in two equal cells. Elsewhere `paired` has to agree."""
        tested = subjects.anova(self.batch).guarded(self.guard)
        return tested.guarded(self.paired.tail, self.batch.unequal | (len(self.batch.cells) > 2))

    @cached_property
    def friedman(self) -> Tested:
        """Cells of unequal size rank unequally even when tied, so `paired` has to agree there."""
        tested, unequal = friedman(self.batch), self.batch.unequal
        return tested.guarded(self.paired.tail, unequal) if unequal.any() else tested

    @cached_property
    def wilks_aggregated(self) -> Tested:
        tail = table_tail(self.batch.pooled)
        return _wilks(self.batch.summed, replace(tail, log_p=np.nan_to_num(tail.log_p)))


def _wilks(tables: Tables, tail: Tail) -> Tested:
    asymptotic = np.full(tables.df.shape, np.nan)
    which = tables.testable
    asymptotic[which] = log_chi2_sf(tables.statistic[which], tables.df[which])
    return Tested(tables.statistic, asymptotic, Tail(tail.log_p, tail.reference))


def _individual(batch: Batch, graphs: LocalTests) -> Tested:
    """Test each graph, into `graphs`. The group's own null is that the tie holds in all of them.

    Scans of one subject count as if their statistics rose and fell together.
    """
    subject, groups = batch.cohort.subject, batch.groups
    scans_each = np.bincount(subject)[subject]
    statistic, df, varying = np.zeros((3, len(groups)))
    summed = np.zeros((4, len(groups)))
    for rows in slices(len(subject), batch.cells.size):
        scans = batch.scans.rows(rows)
        terms = summands(scans)
        graphs.fill((rows, groups), _wilks(scans, table_tail(scans, terms)), scans.testable)
        summed += np.einsum("rsg,rs->rg", terms, scans_each[rows] ** np.array([[0], [1], [2], [1]]))
        statistic += scans.statistic.sum(axis=0)
        df += scans.df.sum(axis=0)
        varying += (terms[1] > 1e-7).sum(axis=0)
    tail = summed_tail(summed)
    alone = np.flatnonzero(varying == 1)  # a sum of one term has that term's own test
    row = np.nanargmin(graphs.log_p[:, groups[alone]], axis=0)
    tail.log_p[alone] = graphs.log_p[row, groups[alone]]
    tail.reference[alone] = graphs.reference_codes[row, groups[alone]]
    return Tested(statistic, log_chi2_sf(statistic, df), Tail(tail.log_p, tail.reference))
