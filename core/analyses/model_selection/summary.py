"""A ranking of models, in plain sentences."""

from blockmotif.schema.checks import Checks
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model_selection import Criterion, RankedModel, Score, SearchResult

_NAMES = {"pooled": "BIC on pooled counts", "per_graph": "BIC summed over graphs"}


def summarise(
    models: list[RankedModel],
    rank_by: Criterion,
    graphs: int,
    small_cells: bool,
    search: SearchResult | None,
    checks: Checks,
) -> str:
    sentences = [_verdict(models, rank_by, graphs)]
    if graphs > 1:
        other: Criterion = "pooled" if rank_by == "per_graph" else "per_graph"
        sentences.append(f"It is the best in {models[0].graphs_preferring:,} of {graphs:,} graphs.")
        if _score(models[0], other).rank > 1:
            first = min(models, key=lambda model: _score(model, other).rank)
            sentences.append(f"{_NAMES[other]} prefers {first.name!r} instead.")
        if small_cells:
            sentences.append(
                "These cells hold too few node pairs for one graph to pay for their parameters, "
                "so BICs of single graphs favour the coarsest model."
            )
        sentences.append(
            "Pooled BICs and likelihood ratios take the edge, not the subject, as the unit; "
            "`motif_test` tests a model across subjects."
        )
    if search:
        sentences += [_finding(search), search.warning]
    return " ".join([*sentences, *checks.notes])


def _score(model: RankedModel, criterion: Criterion) -> Score:
    return model.pooled if criterion == "pooled" else model.per_graph


def _verdict(models: list[RankedModel], rank_by: Criterion, graphs: int) -> str:
    best, *others = models
    tied = [model.name for model in others if _score(model, rank_by).rank == 1]
    verdict = (
        f"Of {len(models)} models, {_NAMES[rank_by] if graphs > 1 else 'BIC'} prefers "
        f"{best.name!r} (parameters: {best.parameters:,})"
    )
    if tied:
        verdict += f", level with {quote_some(tied)}"
    if behind := others[len(tied) :]:
        gap = _score(behind[0], rank_by).bic - _score(best, rank_by).bic
        verdict += f", by {gap:,.1f} over {behind[0].name!r} ({behind[0].parameters:,})"
    return verdict + "."


def _finding(search: SearchResult) -> str:
    motifs = [quote_some(map("/".join, copies), 4) for copies in search.model.motifs.values()]
    listed = "; ".join([*motifs[:5], *([f"and {len(motifs) - 5} more"] if motifs[5:] else [])])
    found = f"these sets of copies: {listed}" if motifs else "no copies"
    return (
        f"The search tried {search.models_tried:,} models. The best has `between` "
        f"{search.model.between!r} and {found}."
    )
