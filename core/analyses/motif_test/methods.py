"""From counts to a decision by each method: what a job and a power study both run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from blockmotif.core import stats
from blockmotif.core.analyses.cohorts.family import Options, Tested
from blockmotif.core.analyses.cohorts.groups import GroupTests, assess_groups
from blockmotif.core.analyses.motif_test.batches import Batch, Sample
from blockmotif.core.analyses.single_graphs import Shuffling
from blockmotif.core.arrays import Bools, Floats, slices
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import Decision, LocalTests
from blockmotif.core.stats.contingency.wilks import (
    summands,
    summed_tail,
    table_tail,
    with_statistic,
)
from blockmotif.schema.analysis import Measure


def run_methods(
    counts: Counts,
    model: Model,
    methods: Sequence[str],
    *,
    alpha: float = 0.05,
    correction: str = "fdr_bh",
    measure: Measure = "density",
    permutations: int = 9999,
    seed: int = 0,
) -> dict[str, Decision]:
    """Any method that needs only counts: all but those of nodes."""
    options = Options(alpha=alpha, correction=correction, permutations=permutations, seed=seed)
    found = Methods(Sample.of(counts, model, measure), options)
    return {method: found.decide(method) for method in methods}


@dataclass(frozen=True)
class Methods:
    """Each method by its name, worked out at most once."""

    sample: Sample
    options: Options = field(default_factory=Options)
    untestable: dict[str, Bools] = field(default_factory=dict)
    """Gains the reasons why shuffling nodes could not test some groups."""

    def __getitem__(self, method: str) -> Tested:
        tested: Tested = getattr(self, method)
        return tested

    def decide(self, method: str) -> Decision:
        alpha, correction = self.options.alpha, self.options.correction
        tested = self[method]
        return stats.decide(
            tested.tests, alpha=alpha, correction=correction, resampled=tested.resampled
        )

    @cached_property
    def paired(self) -> GroupTests:
        return assess_groups(self.sample.groups, self.options)

    @cached_property
    def permutation(self) -> GroupTests:
        options = replace(self.options, by_permutation=True, stage="permuting subjects")
        return assess_groups(self.sample.groups, options)

    @cached_property
    def anova(self) -> Tested:
        """It assumes independent cells of one variance, so `paired` has to agree."""
        tests, paired = self._each(lambda batch: stats.anova_test(batch.values)), self.paired.tests
        return Tested(tests.at_least(paired.log_p, paired.reference).only(paired.tested))

    @cached_property
    def friedman(self) -> Tested:
        """Cells of unequal size rank unequally even when tied, so `paired` has to agree there."""

        def test(batch: Batch) -> LocalTests:
            tests = stats.friedman_test(batch.values)
            if batch.unequal.any():
                paired = self.paired.tests[batch.groups]
                tests = tests.at_least(
                    np.where(batch.unequal, paired.log_p, np.nan), paired.reference
                )
            weighted = batch.measure != "density"
            return tests.only(batch.summed.total_edges > 0 if weighted else batch.summed.testable)

        return Tested(self._each(test))

    @cached_property
    def wilks_aggregated(self) -> Tested:
        def test(batch: Batch) -> LocalTests:
            tail = table_tail(batch.pooled)
            tests = with_statistic(batch.summed, replace(tail, log_p=np.nan_to_num(tail.log_p)))
            return tests.only(batch.summed.testable)

        return Tested(self._each(test))

    @cached_property
    def wilks_individual(self) -> "Individual":
        graphs = LocalTests.untested(len(self.sample.subject), self.sample.groups.model.group_count)
        return Individual(self._each(lambda batch: _individual(batch, graphs)), graphs=graphs)

    @cached_property
    def node(self) -> Tested:
        return self._by_nodes(None)

    @cached_property
    def node_permutation(self) -> Tested:
        options = self.options
        return self._by_nodes(Shuffling(options.permutations, options.seed, options.workers))

    def _by_nodes(self, shuffling: Shuffling | None) -> Tested:
        if not self.sample.nodes:
            return Tested(LocalTests.untested(self.sample.groups.model.group_count))
        exact = self.wilks_aggregated.tests if self.sample.groups.measure == "density" else None
        tested, reasons = self.sample.nodes.assess(exact, shuffling)
        self.untestable.update(reasons)
        return tested

    def _each(self, test: Callable[[Batch], LocalTests]) -> LocalTests:
        tests = LocalTests.untested(self.sample.groups.model.group_count)
        for batch in self.sample:
            tests[batch.groups] = test(batch)
        return tests


@dataclass(frozen=True, kw_only=True)
class Individual(Tested):
    graphs: LocalTests
    """The tests in each graph, in shape (graphs, groups)."""


def _individual(batch: Batch, graphs: LocalTests) -> LocalTests:
    """Test each graph, into `graphs`. The group's own null is that the tie holds in all of them.

    Scans of one subject count as if their statistics rose and fell together.
    """
    subject, groups = batch.sample.subject, batch.groups
    scans_each = np.bincount(subject)[subject]
    statistic, df, varying = np.zeros((3, len(groups)))
    summed: Floats = np.zeros((4, len(groups)))
    for rows in slices(len(subject), batch.cells.size):
        scans = batch.scans.rows(rows)
        terms = summands(scans)
        graphs[rows, groups] = with_statistic(scans, table_tail(scans, terms))
        summed += np.einsum("rsg,rs->rg", terms, scans_each[rows] ** np.array([[0], [1], [2], [1]]))
        statistic += scans.statistic.sum(axis=0)
        df += scans.df.sum(axis=0)
        varying += (terms[1] > 1e-7).sum(axis=0)
    tests = summed_tail(summed)
    alone = np.flatnonzero(varying == 1)  # a sum of one term has that term's own test
    tests[alone] = graphs[np.nanargmin(graphs.log_p[:, groups[alone]], axis=0), groups[alone]]
    tests = replace(tests, statistic=statistic, log_p_asymptotic=stats.log_chi2_sf(statistic, df))
    return tests.only(batch.summed.testable)
