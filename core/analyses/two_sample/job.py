"""The `two_sample` job."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.cohorts.family import Options, component_rows
from blockmotif.core.analyses.comparison import Comparison
from blockmotif.core.analyses.single_graphs import compare_graphs
from blockmotif.core.analyses.two_sample.cohorts import cells_of, compare_cohorts
from blockmotif.core.analyses.two_sample.equivalence import near_ties
from blockmotif.core.analyses.values import values_table
from blockmotif.core.arrays import finite_or_none, ratio
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.labels import require_few_blocks
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import Selected, align, select
from blockmotif.core.stats import Decision, decide, decide_equivalence, p_and_log10
from blockmotif.schema.comparison_plan import UNITS, plan_comparison
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.two_sample import DensityTest, TwoSample, TwoSampleResult

_UNLIKE = ["only_in_a", "only_in_b", "no_edges_on_one_side", "too_few_subjects"]
"""Untested cells that may well differ, and so keep the whole from being equivalent."""
_BYTES_A_CELL = 800


def run(spec: TwoSample, context: Context) -> Outcome[TwoSampleResult]:
    plan = plan_comparison(spec, context.dataset(spec.a.dataset), context.dataset(spec.b.dataset))
    a, b = _select_sides(spec, context)
    unit, cohorts = UNITS[plan.test], plan.layout != "single"
    measure = spec.measure or (default_measure([a, b]) if spec.takes_weights else "density")
    counts = [count(x, context, weights=measure != "density", sliced=cohorts) for x in (a, b)]
    options = Options.of(spec, plan.correction, context, by_permutation=plan.test == "permutation")
    cells = (
        cells_of(spec, counts[0], counts[1], measure, paired=plan.layout == "paired")
        if cohorts
        else None
    )
    if cells:
        comparison = compare_cohorts(spec, cells, options, signed=a.signed or b.signed)
    else:
        comparison = compare_graphs(
            a, b, counts[0], counts[1], spec, context, test=plan.test, measure=measure
        )
    decision = decide(
        comparison.tests,
        alpha=spec.alpha,
        correction=plan.correction,
        combination=plan.combine,
        resampled=comparison.resampled,
    )
    model, rows = cells.model if cells else None, _cell_rows(counts, comparison, decision)
    rows = rows.with_columns(
        **columns.places(group=model.group if model else None, component=comparison.component)
    )
    tables, notes, overall_tolerance = {}, [*comparison.notes, *plan.notes], None
    if cells and spec.tolerance:
        tails = near_ties(cells, comparison.tests, spec.tolerance, spec.alpha)
        tails[:, rows["status"].is_in(_UNLIKE).to_numpy()] = 0
        each, overall = decide_equivalence(*tails, alpha=spec.alpha, correction=plan.correction)
        rows, overall_tolerance = (
            rows.with_columns(tolerance=columns.tolerance(each)),
            columns.tolerance(overall)[0],
        )
    if cells:
        tables["values"], cut = values_table(cells.study.sides, cells.values, decision.tests.log_p)
        notes += cut
    result = TwoSampleResult.model_validate(
        {
            "notes": notes,
            "data": [data_used(a, counts[0]), data_used(b, counts[1])],
            "test": plan.test,
            "layout": plan.layout,
            "correction": plan.correction,
            "overall": columns.overall(decision, plan.combine or plan.correction, unit),
            "density": _density_test(cells.study.sides if cells else counts, comparison),
            "scale": comparison.scale,
            "cells": rows,
            "components": component_rows(comparison.component, decision, a.blocks),
            "tolerance": overall_tolerance,
            "checks": check_data([(a, counts[0]), (b, counts[1])], unit, model),
        }
    )
    defaults = {"test": plan.test, "correction": plan.correction, "combine": plan.combine}
    return Outcome(result, tables, defaults={**defaults, "measure": measure, **options.defaults})


def _select_sides(spec: TwoSample, context: Context) -> tuple[Selected, Selected]:
    a, b = (
        select(context.dataset(side.dataset), side, levels, context.limits)
        for side, levels in spec.inputs()
    )
    if set(a.blocks.paths).isdisjoint(b.blocks.paths):
        names_a, names_b = (quote_some(map("/".join, side.blocks.paths), 3) for side in (a, b))
        raise InputError(
            f"The sides share no block: a has {names_a}, and b has {names_b}. Leave the attribute "
            "that tells the sides apart out of `blocks`, or strip it from the labels with `derive`."
        )
    a, b = align(a, b)
    require_few_blocks(len(a.blocks), spec.levels, context.limits.max_blocks)
    require_memory(context, _BYTES_A_CELL * a.blocks.cell_count, "Use fewer blocks.")
    return a, b


def _cell_rows(counts: list[Counts], comparison: Comparison, decision: Decision) -> pl.DataFrame:
    a, b = (
        columns.nested(edges=side.edges.sum(axis=0), pairs=side.pairs.sum(axis=0), mean=means)
        for side, means in zip(counts, comparison.means, strict=True)
    )
    return columns.frame(
        **columns.cell_ends(counts[0].blocks),
        a=a,
        b=b,
        status=comparison.status,
        **columns.decided(decision),
        ratio=columns.interval(comparison.ratio),
        difference=columns.interval(comparison.difference),
    )


def _density_test(sides: Sequence[Counts], comparison: Comparison) -> DensityTest:
    """Each side's density is the mean over its subjects."""
    densities = [ratio(x.edges.sum(axis=1), x.pairs.sum(axis=1)).mean() for x in sides]
    numbers = np.concatenate([densities, *p_and_log10(comparison.density.log_p)])
    a, b, p_value, log10_p = map(finite_or_none, numbers)
    return DensityTest(a=a, b=b, p_value=p_value, log10_p=log10_p)
