"""The `motif_test` job."""

from dataclasses import replace

import numpy as np
import polars as pl

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.cohorts.family import Options, component_rows
from blockmotif.core.analyses.cohorts.study import require_estimable
from blockmotif.core.analyses.motif_test import records
from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.deviations import deviations
from blockmotif.core.analyses.motif_test.effects import effects
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.analyses.motif_test.nodes import Nodes
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from blockmotif.core.analyses.values import values_table
from blockmotif.core.arrays import Floats
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import Selected, select
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.models.ties import compile_model
from blockmotif.core.stats import Decision, decide, decide_equivalence
from blockmotif.schema.errors import InputError
from blockmotif.schema.motif import UNITS, Method, MotifResult, MotifTest
from blockmotif.schema.notes import Note


def run(spec: MotifTest, context: Context) -> Outcome[MotifResult]:
    dataset = context.dataset(spec.data.dataset)
    return assess(select(dataset, spec.data, spec.model.levels, context.limits), spec, context)


def assess(selected: Selected, spec: MotifTest, context: Context) -> Outcome[MotifResult]:
    names = _method_names(selected, spec)
    first, unit = names[0], UNITS[names[0]]
    sample = _sample(selected, spec, names, context)
    counts, model, measure = sample.counts, sample.groups.model, sample.groups.measure
    methods = Methods(sample, Options.of(spec, spec.correction, context))

    context.progress("testing groups", 0)
    decisions: dict[str, Decision] = {name: methods.decide(name) for name in names}
    decision, family = decisions[first], methods[first]
    tables, notes, rejection_rate = _tables(methods, decisions)
    if unit == "edge" and sample.nodes:  # intervals and near-ties have the first method's unit
        methods = replace(methods, sample=replace(sample, nodes=None))
    signed = selected.signed and measure in ("mean_weight", "mean_edge_weight")
    groups = records.group_rows(
        sample,
        decisions,
        effects(methods, first, signed=signed),
        relative=not signed and measure != "log_mean_weight",
        untestable=methods.untestable,
        rejection_rate=rejection_rate,
        deviations=spec.deviations
        and deviations(methods.sample, spec.deviations, spec.penalty, alpha=spec.alpha),
    ).with_columns(**columns.places(component=family.component))
    tolerance = None
    if spec.tolerance or spec.epsilon:
        tails = near_ties(methods, tolerance=spec.tolerance, epsilon=spec.epsilon)
        tails = np.where(decision.tests.tested, tails, np.nan)
        # What has too little data may well differ, and keeps the whole from being equivalent.
        tails[:, groups["status"].str.starts_with("too_few").to_numpy()] = 0
        each, overall = decide_equivalence(*tails, alpha=spec.alpha, correction=spec.correction)
        groups = groups.with_columns(tolerance=columns.tolerance(each))
        tolerance = columns.tolerance(overall)[0]

    context.progress("fitting each graph", 0)
    ratios, (cells, starts) = likelihood_ratio(counts, model), model.cells_by_group()
    result = MotifResult.model_validate(
        {
            "notes": [*sample.groups.study.notes, *family.notes, *notes],
            "data": [data_used(selected, counts)],
            "methods": names,
            "parameters": model.parameters,
            "overall": columns.overall(decision, first, unit),
            "likelihood_ratio": records.pooled_fit(ratios),
            "graphs": records.fit_rows(ratios.graphs, name=pl.Series(counts.names)),
            "groups": groups,
            "components": component_rows(family.component, decision, model.blocks, cells[starts]),
            "unmatched": model.unmatched,
            "tolerance": tolerance,
            "checks": check_data([(selected, counts)], unit, model),
        }
    )
    return Outcome(
        result, tables, defaults={"methods": names, "measure": measure, **methods.options.defaults}
    )


def _tables(
    methods: Methods, decisions: dict[str, Decision]
) -> tuple[dict[str, pl.DataFrame], list[Note], Floats | None]:
    """With their notes, and for `wilks_individual` the share of graphs that reject each group."""
    sample, options, groups = methods.sample, methods.options, methods.sample.groups
    tables, rejection_rate = {}, None
    notes: list[Note] = []
    if "wilks_individual" in decisions:
        each = methods.wilks_individual.graphs
        graphs = decide(each, alpha=options.alpha, correction=options.correction)
        tables["individual"] = records.individual_table(sample.counts, graphs)
        rejection_rate = graphs.rejected.mean(axis=0)
    if sample.subject.any():
        first, group = next(iter(decisions.values())), groups.model.group
        log_p = np.append(first.tests.log_p, np.nan)[group]
        tables["values"], notes = values_table(
            groups.study.sides, groups.values, log_p, group=group
        )
    return tables, notes, rejection_rate


def _method_names(selected: Selected, spec: MotifTest) -> list[Method]:
    """Nodes can be followed through a subject's scans only if these list the same ones."""
    names = spec.methods_for(len(set(selected.subjects)))
    if len({graph.nodes_digest for graph in selected.graphs}) == 1 or all(
        UNITS[x] != "node" for x in names
    ):
        return names
    if spec.methods or spec.pair_by or names != ["node"] or spec.measure not in (None, "density"):
        raise InputError(
            "The subject's scans list different nodes, so nodes cannot be the unit. Upload them "
            "with one node table, or pick one scan with `data.graphs`."
        )
    return ["wilks_aggregated"]


def _sample(selected: Selected, spec: MotifTest, names: list[Method], context: Context) -> Sample:
    weights = spec.takes_weights and UNITS[names[0]] != "edge"
    measure = spec.measure or (default_measure([selected]) if weights else "density")
    counts = count(selected, context, weights=measure != "density")
    model = compile_model(spec.model, counts.blocks, counts.pairs.max(axis=0) > 0)
    # The arrays that have a row for each graph. The largest group is worked on whole.
    graphs, cells = counts.edges.shape
    each_cell = 4 + 3 * (measure != "density") + 3 * ("permutation" in names)
    each_group = 9 * ("wilks_individual" in names)
    largest = np.bincount(model.group + 1)[1:].max(initial=0)
    require_memory(
        context,
        8 * graphs * (each_cell * cells + each_group * model.group_count + 6 * largest)
        + 1000 * cells,
        "Use fewer blocks, graphs or methods; `wilks_individual` needs the most.",
    )
    sample = Sample.of(counts, model, measure, spec)
    if spec.covariates or spec.cluster:
        require_estimable(sample.groups.study, "the ties")
    if all(UNITS[name] != "node" for name in names):
        return sample
    return replace(sample, nodes=Nodes.of(selected, counts, model, measure, spec.pair_by, context))
