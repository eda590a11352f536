"""The `model_selection` job."""

from collections.abc import Mapping

import numpy as np

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.model_selection.fits import Fit, Observed, Partition
from blockmotif.core.analyses.model_selection.nested import nested_tests
from blockmotif.core.analyses.model_selection.search import search_motifs
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.selection import select
from blockmotif.schema.errors import InputError
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.model_selection import (
    ERDOS_RENYI,
    FOUND,
    SBM,
    Criterion,
    ModelSelection,
    ModelSelectionResult,
    RankedModel,
    Score,
)
from blockmotif.schema.notes import note

_CRITERIA: tuple[Criterion, ...] = ("pooled", "per_graph")
_LEAST_PAIRS = 100  # in the mean cell, for one graph to pay for probabilities of its own
_ROUNDING = 1e-12  # BICs this close, in relative terms, are level


def run(spec: ModelSelection, context: Context) -> Outcome[ModelSelectionResult]:
    selected = select(context.dataset(spec.data.dataset), spec.data, spec.levels, context.limits)
    per_cell = 48 * len(selected.graphs) + 40 * (len(spec.models) + 3)
    require_memory(context, per_cell * selected.blocks.cell_count, "Use fewer blocks or models.")
    counts = count(selected, context)
    if not counts.pairs.any():
        raise InputError("No selected graph has two selected nodes; loosen `nodes`.")
    small_cells = counts.pairs.sum() < _LEAST_PAIRS * np.count_nonzero(counts.pairs)
    several = len(counts.names) > 1  # pooling one subject's scans would count its edges again
    rank_by = spec.rank_by or ("per_graph" if several and not small_cells else "pooled")
    observed = {criterion: Observed.of(counts, spec.levels, criterion) for criterion in _CRITERIA}
    pooled = observed["pooled"]
    partitions = {name: _compile(name, model, pooled) for name, model in spec.models.items()}
    roles = dict.fromkeys(partitions, "named") | {SBM: "end_point", ERDOS_RENYI: "end_point"}
    search = search_motifs(observed[rank_by], spec.search, context) if spec.search else None
    if search:
        partitions[FOUND], roles[FOUND] = pooled.partition(search.model), "found"
    partitions |= {SBM: pooled.sbm(), ERDOS_RENYI: pooled.erdos_renyi()}
    context.progress("fitting models", 0)
    fits = {
        c: {name: observed[c].fit(each) for name, each in partitions.items()} for c in _CRITERIA
    }
    scores = {criterion: _scores(fits[criterion]) for criterion in _CRITERIA}
    names = sorted(partitions, key=lambda name: scores[rank_by][name].rank)
    bic = np.array([fits["per_graph"][name].bic for name in names])
    preferred = bic <= bic.min(axis=0) * (1 + _ROUNDING)
    models = [
        RankedModel.model_validate(
            {
                "name": name,
                "role": roles[name],
                "blocks": partitions[name].blocks,
                "parameters": partitions[name].parameters,
                "graphs_preferring": wins,
                **{criterion: scores[criterion][name] for criterion in _CRITERIA},
            }
        )
        for name, wins in zip(names, preferred.sum(axis=1).tolist(), strict=True)
    ]
    checks = check_data([(selected, counts)], "edge")
    by_graph = zip(counts.names, preferred.argmax(axis=0), bic.T.tolist(), strict=True)
    result = ModelSelectionResult.model_validate(
        {
            "notes": [note("small_cells")] if several and small_cells else [],
            "data": [data_used(selected, counts)],
            "rank_by": rank_by,
            "best": names[0],
            "models": models,
            "graphs": [
                {"name": graph, "best": names[best], "bic": dict(zip(names, values, strict=True))}
                for graph, best, values in by_graph
            ],
            "nested": list(nested_tests(partitions, counts, FOUND if search else None, context)),
            "search": search,
            "checks": checks,
        }
    )
    return Outcome(result, defaults={"rank_by": rank_by})


def _compile(name: str, model: ModelSpec, observed: Observed) -> Partition:
    try:
        return observed.partition(model)
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None


def _scores(fits: Mapping[str, Fit]) -> dict[str, Score]:
    bic = {name: fit.bic.sum() for name, fit in fits.items()}
    return {
        name: Score(
            rank=1 + sum(other * (1 + _ROUNDING) < bic[name] for other in bic.values()),
            parameters=fit.parameters.sum(),
            log_likelihood=fit.log_likelihood.sum(),
            bic=bic[name],
            bic_difference=bic[name] - bic[SBM],
        )
        for name, fit in fits.items()
    }
