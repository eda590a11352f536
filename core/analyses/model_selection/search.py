"""Find motifs and a `between` rule without being told.

Clustering proposes motifs, level by level from the top. Under each rule, a proposal is kept if it
lowers the BIC of the whole model.
"""

from collections.abc import Sequence

from blockmotif.core.analyses.model_selection.clustering import Copies, candidate_motifs
from blockmotif.core.analyses.model_selection.fits import Observed
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.schema.errors import LimitError
from blockmotif.schema.model import Between, ModelSpec
from blockmotif.schema.model_selection import Search, SearchCandidate, SearchResult

_MOST_METABLOCKS = 300  # at one level
_MOST_WORK = 2e10  # values summed, over all the models tried
_COMPILING = 10  # costs as much as fitting this many rows


def search_motifs(observed: Observed, search: Search, context: Context) -> SearchResult:
    rules = list(dict.fromkeys(search.between))
    depths = range(1, len(search.levels))
    _require_small(observed, depths, len(rules))
    proposals = [copies for depth in depths for copies in candidate_motifs(observed, depth)]
    candidates = []
    for done, between in enumerate(rules):
        kept: list[Copies] = []
        best = _score(observed, kept, between)
        for index, copies in enumerate(proposals):
            context.progress("searching", (done + index / len(proposals)) / len(rules))
            motifs = [*(motif for motif in kept if not motif < copies), copies]
            if (trial := _score(observed, motifs, between)).bic < best.bic:
                kept, best = motifs, trial
        candidates.append(best)
    candidates.sort(key=lambda candidate: candidate.bic)
    return SearchResult(
        model=ModelSpec(
            levels=search.levels, motifs=candidates[0].motifs, between=candidates[0].between
        ),
        candidates=candidates,
        models_tried=len(rules) * (len(proposals) + 1),
    )


def _score(observed: Observed, motifs: list[Copies], between: Between) -> SearchCandidate:
    named = _name(motifs, observed.blocks)
    partition = observed.partition(
        ModelSpec(levels=list(observed.levels), motifs=named, between=between)
    )
    bic = observed.fit(partition).bic.sum()
    return SearchCandidate(between=between, motifs=named, parameters=partition.parameters, bic=bic)


def _name(motifs: list[Copies], blocks: Blocks) -> dict[str, list[list[str]]]:
    """Motifs and their copies in the order of the blocks, the upper levels first."""
    depths = range(1, len(blocks.paths[0]))
    order = dict.fromkeys(path[:depth] for depth in depths for path in blocks.paths)
    named: dict[Copies, list[list[str]]] = {}
    motif_of = {copy: motif for motif in motifs for copy in motif}
    for path in order:
        if path in motif_of:
            named.setdefault(motif_of[path], []).append(list(path))
    return {f"motif_{number}": copies for number, copies in enumerate(named.values(), 1)}


def _require_small(observed: Observed, depths: Sequence[int], rules: int) -> None:
    metablocks = [len({path[:depth] for path in observed.blocks.paths}) for depth in depths]
    each = (len(observed.edges) + _COMPILING) * observed.blocks.cell_count
    if max(metablocks) > _MOST_METABLOCKS or rules * sum(metablocks) * each > _MOST_WORK:
        raise LimitError(
            f"A search among {sum(metablocks):,} metablocks of {len(observed.blocks):,} blocks "
            f"would take too long (one level may have {_MOST_METABLOCKS} metablocks at most). Use "
            "coarser `search.levels`, fewer rules in `search.between`, or the default `rank_by`."
        )
