"""Test each cell, or each contrast of tied cells, against a design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.analyses.cohorts.contrasts import Contrasts
from blockmotif.core.analyses.cohorts.default import regress
from blockmotif.core.analyses.cohorts.family import Options, Tested, with_permutations
from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.analyses.cohorts.scaling import Scaling
from blockmotif.core.analyses.cohorts.study import Study
from blockmotif.core.arrays import Bools, Floats, Ints, slices
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.graphs.measures import means_of
from blockmotif.core.models.ties import Model, compile_model
from blockmotif.core.stats import Design, Regression
from blockmotif.core.stats.design import fill_gaps, mean_of_present
from blockmotif.core.stats.family import Statistic
from blockmotif.core.stats.rearrangement import Rearrangements, Residuals
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError
from blockmotif.schema.model import ModelSpec

_VALUES_AT_ONCE, _FEWEST_CELLS = 250_000, 64


@dataclass(frozen=True)
class Cells:
    """A study's values, read some cells at a time so that a large cohort is never held whole."""

    study: Study
    measure: Measure
    model: Model | None = None
    scaling: Scaling | None = None

    @property
    def blocks(self) -> Blocks:
        return self.study.sides[0].blocks

    @property
    def scale(self) -> float:
        return self.scaling.scale if self.scaling else 1.0

    @cached_property
    def totals(self) -> tuple[Ints, Ints]:
        """Edges and pairs, with a row for each side."""
        sides = self.study.sides
        edges, pairs = (
            np.stack([getattr(x, of).sum(axis=0) for x in sides]) for of in ("edges", "pairs")
        )
        return edges, pairs

    @cached_property
    def untestable(self) -> dict[str, Bools]:
        """Of two tied cells, the second's contrast is only the first's with its sign changed."""
        edges, pairs = self.totals
        if not self.model:
            return {"no_pairs": pairs.sum(axis=0) == 0, "no_edges": edges.sum(axis=0) == 0}
        cells, starts = self.model.cells_by_group()
        sizes = np.diff(starts, append=len(cells))
        alone, second = np.zeros((2, edges.shape[1]), bool)
        alone[cells[starts[sizes == 1]]] = second[cells[starts[sizes == 2] + 1]] = True
        return {"no_pairs": self.model.group < 0, "not_tied": alone, "second_of_pair": second}

    def pooled_means(self) -> Floats:
        """For each side; what stands for the mean of a cell that is not tested."""
        edges, pairs = self.totals
        if self.model or self.measure == "log_mean_weight":
            return np.full(edges.shape, np.nan)
        weights = [
            side.weights.sum(axis=0) for side in self.study.sides if side.weights is not None
        ]
        return means_of(edges, pairs, np.array(weights), self.measure)

    def read(self, wanted: Ints) -> Iterator[tuple[Ints, Readings]]:
        """Yields places in `wanted`, and the readings of those cells."""
        rows = len(self.study.side)
        at_once = max(_VALUES_AT_ONCE, _FEWEST_CELLS * rows)
        if not self.model:
            for some in slices(len(wanted), rows, at_once):
                yield np.arange(some.start, min(some.stop, len(wanted))), self._cells(wanted[some])
            return
        place = np.full(len(self.model.group), -1)
        place[wanted] = np.arange(len(wanted))
        levels = self.study.design.levels
        for _, members in self.model.batches(rows):
            members = members[:, (place[members] >= 0).any(axis=0)]
            if members.size:
                cells, sizes = members.T.ravel(), np.full(members.shape[1], len(members))
                tested = np.flatnonzero(place[cells] >= 0)
                by_level = np.zeros(rows, int) if levels is None else levels
                yield (
                    place[cells[tested]],
                    Contrasts.within(self._cells(cells), sizes, tested, by_level),
                )

    def values(self, wanted: Ints) -> Floats:
        values = np.full((len(self.study.side), len(wanted)), np.nan)
        for places, readings in self.read(wanted):
            values[:, places] = readings.values
        return values

    def _cells(self, cells: Ints) -> Readings:
        readings = Readings.of(self.study.sides, cells, self.measure)
        return self.scaling.apply(readings) if self.scaling else readings


@dataclass(frozen=True)
class CellTests:
    regression: Regression
    family: Tested
    means: Floats
    """A row for each side."""
    discrete: Bools
    sparse: Bools
    untestable: dict[str, Bools]
    """Reasons why cells were not tested; the first that applies is the one to give."""


def tying_model(
    spec: ModelSpec | None, blocks: Blocks, usable: Callable[[], Bools]
) -> Model | None:
    model = compile_model(spec, blocks, usable()) if spec else None
    if model and model.parameters.model == model.parameters.sbm:
        raise InputError(
            "The model ties no cells, so there is no contrast to test. Name its copies in "
            "`motifs` or `repeat`."
        )
    return model


def assess_cells(
    cells: Cells,
    options: Options,
    skipped: dict[str, Bools] | None = None,
    design: Design | None = None,
) -> CellTests:
    """`skipped` gives more reasons to leave cells out, and `design` replaces the study's."""
    design, count = design or cells.study.design, cells.blocks.cell_count
    first, *others = cells.untestable.items()
    untestable = dict([first, *(skipped or {}).items(), *others])
    wanted = np.flatnonzero(~np.any(list(untestable.values()), axis=0))
    found, least = Regression.untested(count), np.full(count, np.nan)
    means, (discrete, sparse) = cells.pooled_means(), np.zeros((2, count), bool)
    bounds = np.searchsorted(cells.study.side, np.arange(1, len(means)))
    for places, readings in cells.read(wanted):
        options.report("testing", places[0] / len(wanted))
        some = wanted[places]
        found[some], least[some] = regress(readings, design, permute=not options.by_permutation)
        means[:, some] = [mean_of_present(side) for side in np.split(readings.values, bounds)]
        if cells.measure != "log_mean_weight":
            means[-1, some] /= cells.scale
        elif not cells.model:
            means[-1, some] -= np.log(cells.scale)
        discrete[some], sparse[some] = readings.discrete, readings.sparse
        if options.permutes:  # those permutations only approximate a cell that has gaps
            gaps = some[np.isnan(readings.values).any(axis=0)]
            least[gaps] = np.fmax(least[gaps], found.tests.log_p[gaps])
    untestable |= {
        "too_few_subjects": np.isnan(found.estimate),
        "no_variation": ~found.tests.tested,
    }
    tested = np.flatnonzero(found.tests.tested)
    family = Tested(found.tests)
    if options.permutes and len(tested):
        shuffles = Rearrangements(design.common_model(cells.values(_spread_out(tested)))[0])
        options.require_memory(4 * shuffles.values_a_column * len(tested))
        source, target = cells.blocks.ends
        family = with_permutations(
            found.tests,
            least,
            lambda some: _statistic(cells, tested[some], shuffles),
            shuffles,
            (source[tested], target[tested]),
            options,
        )
    return CellTests(found, family, means, discrete, sparse, untestable)


def _spread_out(cells: Ints) -> Ints:
    return cells[:: len(cells) // _FEWEST_CELLS + 1]


def _statistic(cells: Cells, wanted: Ints, shuffles: Rearrangements) -> Statistic:
    unit = np.empty((len(shuffles.model.x), len(wanted)), np.float32)
    for places, readings in cells.read(wanted):
        residuals = shuffles.residuals(
            shuffles.model.rows_of(fill_gaps(readings.values, shuffles.model))
        )
        unit[:, places] = residuals.unit
    data = Residuals(unit, residuals.pairs)
    return lambda draws: draws.statistics(data)
