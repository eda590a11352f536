"""Two sides with several subjects: a linear model whose one term is the side."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.cohorts.cells import Cells, CellTests, assess_cells, tying_model
from blockmotif.core.analyses.cohorts.family import Options
from blockmotif.core.analyses.cohorts.scaling import scaling_of
from blockmotif.core.analyses.cohorts.study import Study, Variable, require_estimable, study_of
from blockmotif.core.analyses.comparison import Comparison, skipped_cells
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.stats import adjust, is_rejected
from blockmotif.core.stats.intervals import (
    consistent_interval,
    difference_interval,
    ratio_interval,
    wilson_interval,
)
from blockmotif.core.stats.rearrangement import Rearrangements
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError
from blockmotif.schema.notes import Note, note
from blockmotif.schema.two_sample import TwoSample


def cells_of(spec: TwoSample, a: Counts, b: Counts, measure: Measure, *, paired: bool) -> Cells:
    """The sides have a row for each graph."""
    study = with_sides(study_of(spec, [a, b], shared_subjects=paired))
    require_estimable(study, "the side")
    if paired:
        _require_changes(study)

    def shared() -> np.ndarray:
        return np.asarray((a.pairs.sum(axis=0) > 0) & (b.pairs.sum(axis=0) > 0))

    model = tying_model(spec.model, a.blocks, shared)
    return Cells(study, measure, model, scaling_of(study.sides, measure, spec.scale))


def with_sides(study: Study) -> Study:
    return replace(study, predictors=[Variable("side", 1 - study.side, ["b", "a"])])


def compare_cohorts(spec: TwoSample, cells: Cells, options: Options, *, signed: bool) -> Comparison:
    skipped = {} if cells.model else skipped_cells(*cells.totals, spec.skip_empty)
    found = assess_cells(cells, options, skipped)
    ratio, difference = _intervals(cells, found, spec.alpha)
    if signed and cells.measure in ("mean_weight", "mean_edge_weight"):
        ratio[:] = np.nan
    return Comparison(
        scale=cells.scale,
        tests=found.family.tests,
        status=columns.first_reason(found.untestable),
        means=found.means,
        ratio=ratio,
        difference=difference,
        density=_compare_densities(spec, cells, options).family.tests,
        resampled=found.family.resampled,
        component=found.family.component,
        notes=[*cells.study.notes, *found.family.notes, *_limits(cells, found, options)],
    )


def _require_changes(study: Study) -> None:
    if set(study.subjects[study.side == 0]) != set(study.subjects[study.side == 1]):
        return
    for covariate in study.covariates:
        if len(set(zip(study.subjects, covariate.values, strict=True))) == study.subjects.max() + 1:
            raise InputError(
                f"Each subject has one {covariate.name!r} on both sides, so pairing already "
                "adjusts for it; leave it out of `covariates`. To ask whether the difference "
                "depends on it, use an `association`."
            )


def _compare_densities(spec: TwoSample, cells: Cells, options: Options) -> CellTests:
    """An estimated scale would leave nothing to test."""
    sides = [
        replace(
            side,
            blocks=Blocks(((),), side.blocks.directed),
            edges=side.edges.sum(axis=1)[:, None],
            pairs=side.pairs.sum(axis=1)[:, None],
            weights=None,
        )
        for side in cells.study.sides
    ]
    stated = not isinstance(spec.scale, str) and cells.measure == "density"
    whole = Cells(
        replace(cells.study, sides=sides), "density", None, cells.scaling if stated else None
    )
    return assess_cells(whole, replace(options, correction="none", workers=None))


def _intervals(cells: Cells, found: CellTests, alpha: float) -> tuple[Floats, Floats]:
    """For the ratio and the difference."""
    regression, log_p, scale = found.regression, found.family.tests.log_p, cells.scale
    difference = regression.interval(alpha)
    if cells.measure == "log_mean_weight":  # a ratio of geometric means, which a zero has none of
        difference = consistent_interval(difference, log_p, alpha=alpha)
        ratio = np.exp(difference) * (1 if cells.model else scale)
        return np.where(found.discrete, np.nan, ratio), difference
    ratio = np.nan * difference if cells.model else scale * regression.ratio_interval(alpha)
    if cells.measure == "density" and not cells.model and found.sparse.any():
        # A few edges cannot show their spread: never be surer than their number allows.
        edges, pairs = (each[:, found.sparse] for each in cells.totals)
        a, b = (wilson_interval(x, n, alpha=alpha) for x, n in zip(edges, pairs, strict=True))
        for own, other in (
            (ratio, ratio_interval(a, b)),
            (difference, difference_interval(a, scale * b)),
        ):
            own[1, found.sparse] = np.fmin(own[1, found.sparse], other[1])
            own[2, found.sparse] = np.fmax(own[2, found.sparse], other[2])
    return (
        consistent_interval(ratio, log_p, null=scale, alpha=alpha, log=True),
        consistent_interval(difference, log_p, alpha=alpha),
    )


def _limits(cells: Cells, found: CellTests, options: Options) -> list[Note]:
    """What the design cannot show, whatever the data."""
    model, tested = cells.study.design.model(), found.family.tests.tested
    notes = []
    if min(len(set(side.subjects)) for side in cells.study.sides) == 1:
        notes.append(note("lone_subject", subjects=int(cells.study.subjects.max()) + 1))
    if model.estimable and tested.any() and found.discrete[tested].all() and not options.permutes:
        best = np.full(tested.sum(), Rearrangements(model).least_log_p)
        if not is_rejected(adjust(best, options.correction), options.alpha).any():
            notes.append(note("too_coarse", tests=len(best)))
    return notes
