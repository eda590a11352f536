"""The `two_sample` job."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.two_sample.analysis import compare, compare_densities, decide
from blockmotif.core.analyses.two_sample.comparison import Options
from blockmotif.core.analyses.two_sample.node_level import compare_nodes
from blockmotif.core.analyses.two_sample.result import cell_rows, density_test, overall_test
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.labels import require_few_blocks
from blockmotif.core.graphs.selection import Selected, align, select
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.comparison_plan import UNITS, Plan, plan_comparison
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.notes import note
from blockmotif.schema.two_sample import TwoSample, TwoSampleResult

_BYTES_A_CELL = 4700  # of the result's objects


def run(spec: TwoSample, context: Context) -> Outcome[TwoSampleResult]:
    plan = plan_comparison(spec, context.dataset(spec.a.dataset), context.dataset(spec.b.dataset))
    a, b = _select_sides(spec, context)
    options = _options(spec, plan, a, b, context)
    counts_a, counts_b = (count(x, context, weights=spec.measure != "density") for x in (a, b))
    context.progress("testing", 0)
    comparison = compare(counts_a, counts_b, options)
    densities = compare_densities(counts_a, counts_b, options)
    if plan.test == "node_permutation":
        comparison = compare_nodes(
            comparison, a, b, (counts_a, counts_b), spec.pair_by, options, context
        )
        densities = replace(densities, log_p=np.array([np.nan]))  # its unit would be the edge
    decision = decide(comparison, options)
    result = TwoSampleResult.model_validate(
        {
            "notes": [note("text", text=each) for each in [*comparison.notes, *plan.notes]],
            "data": [data_used(a, counts_a), data_used(b, counts_b)],
            "test": plan.test,
            "layout": plan.layout,
            "correction": plan.correction,
            "overall": overall_test(decision, UNITS[plan.test], spec.alpha),
            "density": density_test(densities),
            "scale": comparison.scale,
            "cells": cell_rows(counts_a, counts_b, comparison, decision, options.model),
            "checks": check_data([(a, counts_a), (b, counts_b)], UNITS[plan.test]),
        }
    )
    return Outcome(result, defaults={"test": plan.test, "correction": plan.correction})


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
    # Each graph's counts, weights, values and their working copies.
    bytes_a_cell = _BYTES_A_CELL + 40 * (len(a.graphs) + len(b.graphs))
    require_memory(
        context, bytes_a_cell * a.blocks.cell_count, "Use fewer blocks, or select fewer graphs."
    )
    return a, b


def _options(spec: TwoSample, plan: Plan, a: Selected, b: Selected, context: Context) -> Options:
    model = None
    if spec.model:
        shared = np.minimum(a.pairs.max(axis=0), b.pairs.max(axis=0)) > 0
        model = compile_model(spec.model, a.blocks, shared)
        if model.parameters.model == model.parameters.sbm:
            raise InputError(
                "The model ties no cells, so there is no contrast to compare. Name its copies in "
                "`motifs` or `repeat`."
            )
    return Options(
        # Shuffling nodes starts from the exact test, which guards it.
        test="fisher" if plan.test == "node_permutation" else plan.test,
        paired=plan.layout == "paired",
        scale=spec.scale,
        skip_empty=spec.skip_empty,
        alpha=spec.alpha,
        correction=plan.correction,
        combine=spec.combine,
        measure=spec.measure,
        variances=spec.variances,
        covariates=spec.covariates,
        categorical=spec.categorical,
        model=model,
        permutations=spec.permutations,
        seed=spec.seed or 0,
        progress=lambda fraction: context.progress("permuting", fraction),
    )
