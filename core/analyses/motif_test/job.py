"""The `motif_test` job."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.motif_test import records
from blockmotif.core.analyses.motif_test.decisions import (
    Decision,
    Verdicts,
    decide,
    decide_near_ties,
    run_methods,
)
from blockmotif.core.analyses.motif_test.deviations import deviations
from blockmotif.core.analyses.motif_test.effects import effects
from blockmotif.core.analyses.motif_test.local import LocalTests, local_tests
from blockmotif.core.analyses.motif_test.references import NODES
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from blockmotif.core.analyses.node_permutation import NodeTest, Shuffling, permute_copies
from blockmotif.core.arrays import Floats
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.selection import Selected, select
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.models.ties import Model, compile_model
from blockmotif.schema.motif import UNITS, Method, MotifResult, MotifTest
from blockmotif.schema.notes import note


def run(spec: MotifTest, context: Context) -> Outcome[MotifResult]:
    dataset = context.dataset(spec.data.dataset)
    return assess(select(dataset, spec.data, spec.model.levels, context.limits), spec, context)


def assess(selected: Selected, spec: MotifTest, context: Context) -> Outcome[MotifResult]:
    methods = spec.methods_for(len(selected.graphs), len(set(selected.subjects)))
    counts = count(selected, context, weights=spec.measure != "density")
    model = compile_model(spec.model, counts.blocks, counts.pairs.max(axis=0) > 0)
    _require_memory(counts, model, spec, methods, context)

    context.progress("testing groups", 0)
    decisions, nodes = _decide(selected, counts, model, spec, methods, context)
    first, unit = decisions[methods[0]], UNITS[methods[0]]
    dispersion = nodes.dispersion if nodes and unit == "node" else None
    verdicts, overall_verdict = _near_ties(counts, model, spec, first, dispersion)
    groups = records.group_rows(
        counts,
        model,
        decisions,
        effects(counts, model, unit, alpha=spec.alpha, measure=spec.measure, dispersion=dispersion),
        reasons=nodes.reasons if nodes else {},
        verdicts=verdicts,
        deviations=spec.deviations and deviations(counts, model, spec.deviations, spec.penalty),
    )

    context.progress("fitting each graph", 0)
    ratios = likelihood_ratio(counts, model)
    result = MotifResult.model_validate(
        {
            "notes": [note("text", text=each) for each in (nodes.notes if nodes else [])],
            "data": [data_used(selected, counts)],
            "methods": methods,
            "parameters": model.parameters,
            "overall": {"method": methods[0], "unit": unit, **records.overall(first)},
            "likelihood_ratio": records.pooled_fit(ratios),
            "graphs": records.fit_rows(ratios.graphs, name=list(counts.names)),
            "groups": groups,
            "unmatched": model.unmatched,
            "tolerance": overall_verdict and records.tolerance_rows(overall_verdict)[0],
            "checks": check_data([(selected, counts)], unit, model),
        }
    )
    graphs = decisions.get("wilks_individual", first).graphs
    tables = {"individual": records.individual_table(counts, graphs)} if graphs else {}
    return Outcome(result, tables, defaults={"methods": methods})


def _decide(
    selected: Selected,
    counts: Counts,
    model: Model,
    spec: MotifTest,
    methods: list[Method],
    context: Context,
) -> tuple[dict[str, Decision], NodeTest | None]:
    seed = spec.seed or 0
    decisions = run_methods(
        counts,
        model,
        [method for method in methods if method != "node_permutation"],
        alpha=spec.alpha,
        correction=spec.correction,
        measure=spec.measure,
        permutations=spec.permutations,
        seed=seed,
    )
    if "node_permutation" not in methods:
        return decisions, None
    by_edges = local_tests(counts, model, ["wilks_aggregated"])["wilks_aggregated"]
    how = Shuffling(spec.permutations, seed, spec.alpha, spec.correction, spec.pair_by)
    nodes = permute_copies(selected, model, by_edges.log_p, how, context)
    tests = replace(
        LocalTests.untested(model.group_count),
        statistic=nodes.statistic,
        log_p=nodes.log_p,
        log_p_max=nodes.log_p_max,
        reference_codes=np.full(model.group_count, NODES),
    )
    decisions["node_permutation"] = decide(tests, spec.alpha, spec.correction)
    return {method: decisions[method] for method in methods}, nodes


def _near_ties(
    counts: Counts, model: Model, spec: MotifTest, first: Decision, dispersion: Floats | None
) -> tuple[Verdicts, Verdicts] | tuple[None, None]:
    """For the groups that the first method tested."""
    if not (spec.tolerance or spec.epsilon):
        return None, None
    tails = near_ties(
        counts,
        model,
        tolerance=spec.tolerance,
        epsilon=spec.epsilon,
        measure=spec.measure,
        dispersion=dispersion,
    )
    differs, equivalent = np.where(np.isnan(first.tests.log_p), np.nan, tails)
    return decide_near_ties(differs, equivalent, spec.alpha, spec.correction)


def _require_memory(
    counts: Counts, model: Model, spec: MotifTest, methods: list[Method], context: Context
) -> None:
    """Count the arrays that have a row for each graph. The largest group is worked on whole."""
    graphs, cells = counts.edges.shape
    largest = np.bincount(model.group + 1)[1:].max(initial=0)
    each_cell = 2 + 3 * (spec.measure != "density") + 3 * ("permutation" in methods)
    each_group = 9 * ("wilks_individual" in methods)
    values = each_cell * cells + each_group * model.group_count + 6 * largest
    require_memory(
        context,
        8 * graphs * values + 2000 * cells,
        "Use fewer blocks, graphs or methods; `wilks_individual` needs the most.",
    )
