"""Test whether the cells of each group are tied, with the subject as the unit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from blockmotif.core.analyses.cohorts.default import regress
from blockmotif.core.analyses.cohorts.family import Options, Tested, with_permutations
from blockmotif.core.analyses.cohorts.readings import Readings, stack
from blockmotif.core.analyses.cohorts.study import Study
from blockmotif.core.arrays import Array, Floats, Ints, ratio
from blockmotif.core.graphs.measures import log_of_means
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import Design, LocalTests, Reference, Regression, log_chi2_sf
from blockmotif.core.stats.contingency.pooling import pool
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.contingency.wilks import table_tail
from blockmotif.core.stats.family import Statistic
from blockmotif.core.stats.linear import LinearModel
from blockmotif.core.stats.rearrangement import Rearranged, Rearrangements
from blockmotif.core.stats.rotation import flip_statistic, mean_model, rotation_test
from blockmotif.core.stats.subnetworks import Ends
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class Groups:
    study: Study
    measure: Measure
    model: Model

    def values(self, cells: Ints) -> Floats:
        """For the table of that name."""
        values = Readings.of(self.study.sides, cells, self.measure).values
        if self.measure == "log_mean_weight":  # tied cells share their stand-in for zero
            place = np.full(len(self.model.group), -1)
            place[cells] = np.arange(len(cells))
            for _, members in self.batches():
                listed = place[members] >= 0
                values[:, place[members[listed]]] = self.read(members)[1][:, listed]
        return values

    def batches(self) -> Iterator[tuple[Ints, Ints]]:
        return self.model.batches(len(self.study.side))

    def read(self, members: Ints) -> tuple[Readings, Floats]:
        """The cells' readings, group by group, and their values as (rows, cells, groups)."""
        read = Readings.of(self.study.sides, members.T.ravel(), self.measure)
        values = read.means
        if self.measure == "log_mean_weight":
            values = log_of_means(values, np.arange(0, members.size, len(members)))
        return read, _by_cell(values, members)

    @cached_property
    def paired_design(self) -> Design:
        """Both cells' rows, one above the other, as a paired comparison of two sides has them."""
        study, centred = self.study, self.study.adjusted_for - self.study.adjusted_for.mean(axis=0)
        return Design.of(
            np.repeat([1, 0], len(study.side)),
            np.block([[centred, centred], [centred, -centred]]),
            factor=True,
            subjects=np.tile(np.argsort(np.argsort(study.subjects, kind="stable")), 2),
            clusters=np.tile(study.clusters, 2),
        )

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """From rows to the means of clusters, which are independent."""
        clusters = self.study.clusters
        shares = 1 / np.bincount(clusters)[clusters]
        return sparse.csr_array((shares, (clusters, np.arange(len(clusters)))))

    @cached_property
    def mean_model(self) -> LinearModel:
        return mean_model(self.averaging.shape[0], self.averaging @ self.study.adjusted_for)

    def vectors(self, values: Floats, pairs: Array) -> tuple[Floats, Floats]:
        """Each cluster's cells less its own level, scaled so that their squares sum to a variance
        weighted by pairs; and how many clusters have two cells to compare."""
        present, totals = ~np.isnan(values), pairs.sum(axis=0)
        shares, values = ratio(totals, totals.sum(axis=0)), np.nan_to_num(values)
        weights = present * shares
        levels = ratio((values * weights).sum(axis=1), weights.sum(axis=1))[:, None]
        contrasts = values - levels
        contrasts *= np.sqrt(weights) * (np.abs(contrasts) > 1e-12 * np.abs(levels))
        informative = self.averaging @ (present.sum(axis=1) > 1)
        means = self.averaging @ contrasts.reshape(len(values), -1)
        return means.reshape(-1, *values.shape[1:]), (informative > 0).sum(axis=0) * 1.0


@dataclass(frozen=True, kw_only=True)
class GroupTests(Tested):
    regression: Regression
    """For groups of two cells: the first against the second."""


def assess_groups(groups: Groups, options: Options) -> GroupTests:
    """A group of two cells is a paired comparison, and gets the very same test."""
    found = Regression.untested(groups.model.group_count)
    tests, least = found.tests, np.full(groups.model.group_count, np.nan)
    for some, members in groups.batches():
        if len(members) == 2:
            found[some], least[some] = _two_cells(groups, members, options)
        else:
            tests[some], least[some] = _several_cells(groups, members)
    tested = np.flatnonzero(tests.tested)
    if not (options.permutes and len(tested)):
        return GroupTests(tests, regression=found)
    options.require_memory(8 * len(groups.study.side) * groups.model.blocks.cell_count)
    family = with_permutations(
        tests,
        least,
        lambda some: _statistic(groups, tested[some]),
        Rearrangements(groups.mean_model),
        _ends(groups.model, tested),
        options,
    )
    return GroupTests(**vars(family), regression=found)


def _two_cells(groups: Groups, members: Ints, options: Options) -> tuple[Regression, Floats]:
    sides = [Readings.of(groups.study.sides, cells, groups.measure) for cells in members]
    edges, pairs, means = (
        stack([getattr(x, of) for x in sides]) for of in ("edges", "pairs", "means")
    )
    readings = Readings(
        groups.measure,
        edges,
        pairs,
        means,
        scans=None if sides[0].scans is None else np.tile(sides[0].scans, 2),
    )
    found, least = regress(readings, groups.paired_design, permute=not options.by_permutation)
    tests = replace(found.tests, statistic=found.tests.statistic**2)
    # Cells that agree exactly in every subject are as tied as can be.
    tests[(found.estimate == 0) & ~tests.tested] = LocalTests.of(
        0, 0, Reference.T, log_p_asymptotic=0
    )
    can_differ = _can_differ(groups.measure, edges.sum(axis=0), pairs.sum(axis=0))
    return replace(found, tests=tests.only(can_differ)), least


def _several_cells(groups: Groups, members: Ints) -> tuple[LocalTests, Floats]:
    read, values = groups.read(members)
    edges, pairs, means = (_by_cell(each, members) for each in (read.edges, read.pairs, read.means))
    tests = rotation_test(*groups.vectors(values, pairs), groups.mean_model)
    least = np.full(members.shape[1], np.nan)
    if groups.measure == "density":
        least = _by_tables(edges, pairs, groups.study.subjects)
    elif groups.measure != "mean_edge_weight":
        sparse_cells = _by_cell(read.sparse[None], members)[0].any(axis=0)
        least = np.where(sparse_cells, _by_weights(np.nan_to_num(means), edges, pairs), np.nan)
    if groups.measure == "log_mean_weight" and (unequal := np.ptp(pairs, axis=1).any(axis=0)).any():
        # A small cell's mean is noisy, and so its log runs low. Its share of the weight does not.
        level = ratio(np.nansum(means * pairs, axis=1), pairs.sum(axis=1))[:, None]
        shares = rotation_test(*groups.vectors(ratio(means, level), pairs), groups.mean_model)
        least = np.fmax(least, np.where(unequal, shares.log_p, np.nan))
    can_differ = _can_differ(groups.measure, edges.sum(axis=(0, 1)), pairs.sum(axis=(0, 1)))
    return tests.at_least(least, Reference.COUNTS).only(can_differ), least


def _by_tables(edges: Array, pairs: Array, subjects: Ints) -> Floats:
    """A few sparse subjects can agree by luck, which their spread cannot show. So the difference
    has to stand out from the chance placing of edges too."""
    table = pool(Tables(edges * 1.0, pairs * 1.0), subjects)
    return np.asarray(np.nan_to_num(table_tail(table).log_p))


def _by_weights(means: Floats, edges: Array, pairs: Array) -> Floats:
    """The same for weights: a score test of the cells' shares of each subject's weight.

    Where small cells happen to miss the edges, the cells' own spread shows little. What placing
    those edges at random would give does not depend on where they fell, and bounds it from below.
    """
    totals, all_pairs = means * pairs, pairs.sum(axis=1)
    level = ratio(totals.sum(axis=1), all_pairs)
    excess = totals - level[:, None] * pairs
    seen = ratio(ratio(excess**2, pairs).sum(axis=1), (pairs > 0).sum(axis=1) - 1.0)
    placing = ratio(ratio(totals**2, edges).sum(axis=1) - all_pairs * level**2, all_pairs - 1.0)
    variance = np.maximum(*((each[:, None] * pairs).sum(axis=0) for each in (seen, placing)))
    return log_chi2_sf(ratio(excess.sum(axis=0) ** 2, variance).sum(axis=0), means.shape[1] - 1)


def _can_differ(measure: Measure, edges: Array, pairs: Array) -> Array:
    """Weights can differ between cells that have every edge."""
    return np.asarray((edges > 0) & ((edges < pairs) | (measure != "density")))


def _by_cell(values: Array, members: Ints) -> Array:
    return values.reshape(len(values), *members.shape[::-1]).transpose(0, 2, 1)


def _statistic(groups: Groups, wanted: Ints) -> Statistic:
    place = np.full(groups.model.group_count, -1)
    place[wanted] = np.arange(len(wanted))
    parts = []
    for some, members in groups.batches():
        if (kept := place[some] >= 0).any():
            read, values = groups.read(members[:, kept])
            vectors, _ = groups.vectors(values, _by_cell(read.pairs, members[:, kept]))
            parts.append((place[some[kept]], flip_statistic(vectors, groups.mean_model)))

    def statistic(draws: Rearranged) -> Array:
        found = np.empty((draws.x.shape[1], len(wanted)), np.float32)
        for places, part in parts:
            found[:, places] = part(draws)
        return found

    return statistic


def _ends(model: Model, tested: Ints) -> Ends:
    """Groups are joined through the places that they share, a block and its copies being one.
    A group whose cells do not all run between the same two places stands alone."""
    place = model.kinds
    cells, starts = model.cells_by_group()
    ends = np.sort([place[end[cells]] for end in model.blocks.ends], axis=0)
    alike = (
        np.maximum.reduceat(ends, starts, axis=1) == np.minimum.reduceat(ends, starts, axis=1)
    ).all(axis=0)
    source, target = np.where(alike, ends[:, starts], len(place) + np.cumsum(~alike))[:, tested]
    return source, target
