"""The `model_selection` job."""

from collections.abc import Mapping

import numpy as np

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.held_out import confirm
from blockmotif.core.analyses.model_selection.degrees import goodness_of_fit, with_degrees
from blockmotif.core.analyses.model_selection.effective import observe
from blockmotif.core.analyses.model_selection.fits import Fit, Observed, Partition
from blockmotif.core.analyses.model_selection.nested import nested_tests
from blockmotif.core.analyses.model_selection.search import search_motifs
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.holdout import hold_out
from blockmotif.core.graphs.selection import select
from blockmotif.schema.analysis import Unit
from blockmotif.schema.errors import InputError
from blockmotif.schema.holdout import HeldOut
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.model_selection import (
    ERDOS_RENYI,
    FOUND,
    SBM,
    Criterion,
    ModelSelection,
    ModelSelectionResult,
    Score,
    Search,
    SearchResult,
)
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.notes import note

_CRITERIA: tuple[Criterion, ...] = ("adjusted", "pooled", "per_graph")
_LEAST_PAIRS = 100  # in the mean cell, for one graph to pay for probabilities of its own
_ROUNDING = 1e-12  # BICs this close, in relative terms, are level


def run(spec: ModelSelection, context: Context) -> Outcome[ModelSelectionResult]:
    selected = select(context.dataset(spec.data.dataset), spec.data, spec.levels, context.limits)
    per_cell = 48 * len(selected.graphs) + 40 * (len(spec.models) + 3)
    require_memory(context, per_cell * selected.blocks.cell_count, "Use fewer blocks or models.")
    counts = count(selected, context)
    if not counts.pairs.any():
        raise InputError("No selected graph has two selected nodes; loosen `nodes`.")
    rank_by = spec.rank_by or "adjusted"
    observed = {c: observe(selected, counts, spec.levels, c, context) for c in _CRITERIA}
    pooled = observed["pooled"]
    partitions = {name: _compile(name, model, pooled) for name, model in spec.models.items()}
    roles = dict.fromkeys(partitions, "named") | {SBM: "end_point", ERDOS_RENYI: "end_point"}
    search, held_out, test = None, None, None
    if spec.search:
        search, held_out, test = _search(spec, spec.search, rank_by, context)
        partitions[FOUND], roles[FOUND] = pooled.partition(search.model), "found"
    partitions |= {SBM: pooled.sbm(), ERDOS_RENYI: pooled.erdos_renyi()}

    context.progress("fitting models", 0)
    fits = {c: {name: observed[c].fit(p) for name, p in partitions.items()} for c in _CRITERIA}
    scores: dict[str, dict[str, Score]] = {c: _scores(fits[c], fits[c]) for c in _CRITERIA}
    if selected.sizes.max() > 1:  # one node a block already has a probability for every pair
        corrected = with_degrees(fits["per_graph"], partitions, selected, counts)
        scores["degree_corrected"] = _scores(corrected, fits["per_graph"])
    names = sorted(partitions, key=lambda name: scores[rank_by][name].rank)
    bic = np.array([fits["per_graph"][name].bic for name in names])
    preferred = bic <= bic.min(axis=0) * (1 + _ROUNDING)
    models = [
        {
            "name": name,
            "role": roles[name],
            "blocks": partitions[name].blocks,
            "parameters": partitions[name].parameters,
            "graphs_preferring": wins,
            **{criterion: each[name] for criterion, each in scores.items()},
        }
        for name, wins in zip(names, preferred.sum(axis=1).tolist(), strict=True)
    ]
    by_graph = zip(counts.names, preferred.argmax(axis=0), bic.T.tolist(), strict=True)
    fit, block_fits = goodness_of_fit(selected, spec.alpha, context)
    unit: Unit = "subject" if len(set(counts.subjects)) > 1 else "node"
    nested = nested_tests(
        partitions, counts, observed["adjusted"], FOUND if search else None, context
    )
    small_cells = counts.pairs.sum() < _LEAST_PAIRS * np.count_nonzero(counts.pairs)
    unit = unit if rank_by == "adjusted" else "edge"
    result = ModelSelectionResult.model_validate(
        {
            "notes": [note("small_cells")] * bool(small_cells and rank_by == "per_graph"),
            "data": [data_used(selected, counts)],
            "unit": unit,
            "rank_by": rank_by,
            "best": names[0],
            "models": models,
            "graphs": [
                {"name": graph, "best": names[best], "bic": dict(zip(names, values, strict=True))}
                for graph, best, values in by_graph
            ],
            "nested": list(nested),
            "fit": fit,
            "block_fits": block_fits,
            "search": search,
            "held_out": held_out,
            "test": test,
            "checks": check_data([(selected, counts)], unit),
        }
    )
    return Outcome(result, defaults={"rank_by": rank_by})


def _search(
    spec: ModelSelection, search: Search, rank_by: Criterion, context: Context
) -> tuple[SearchResult, HeldOut | None, MotifResult | None]:
    selected = select(context.dataset(spec.data.dataset), spec.data, search.levels, context.limits)
    split = None if search.holdout == 0 else hold_out(selected, search.holdout, spec.seed or 0)
    seen = split.seen if split else selected
    observed = observe(seen, count(seen, context), search.levels, rank_by, context)
    found = search_motifs(observed, search, context)
    if split is None:
        return found, None, None
    if observed.partition(found.model).parameters == observed.sbm().parameters:
        return found, split.record, None
    context.progress("testing on held-out data", 0)
    test = confirm(found.model, split.unseen, context, alpha=spec.alpha, seed=spec.seed or 0)
    return found, split.record, test


def _compile(name: str, model: ModelSpec, observed: Observed) -> Partition:
    try:
        return observed.partition(model)
    except InputError as error:
        raise InputError(f"Model {name!r}: {error}") from None


def _scores(fits: Mapping[str, Fit], plain: Mapping[str, Fit]) -> dict[str, Score]:
    """Ranked among themselves and the `plain` fits, whose SBM is the zero."""
    rivals = [fit.bic.sum() for fit in [*fits.values(), *(() if plain is fits else plain.values())]]
    return {
        name: Score(
            rank=1 + sum(other + _ROUNDING * abs(other) < fit.bic.sum() for other in rivals),
            parameters=fit.parameters.sum(),
            log_likelihood=fit.log_likelihood.sum(),
            bic=fit.bic.sum(),
            bic_difference=fit.bic.sum() - plain[SBM].bic.sum(),
        )
        for name, fit in fits.items()
    }
