"""The views of a ranking of models."""

from collections.abc import Iterator

from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present import methods
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, listed, number, p_value
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model_selection import (
    Criterion,
    ModelSelectionResult,
    RankedModel,
    Score,
    SearchResult,
)

_NAMES = {"pooled": "BIC on pooled counts", "per_graph": "BIC summed over graphs"}


class ModelSelectionView(View[ModelSelectionResult]):
    title = "Model selection"

    def headline(self) -> str:
        return f"The model “{self.result.best}” has the lowest BIC"

    def sentences(self) -> Iterator[str]:
        models, rank_by, graphs = self.result.models, self.result.rank_by, len(self.result.graphs)
        yield _verdict(models, rank_by, graphs)
        if graphs > 1:
            other: Criterion = "pooled" if rank_by == "per_graph" else "per_graph"
            yield f"It is the best in {models[0].graphs_preferring:,} of {graphs:,} graphs."
            if _score(models[0], other).rank > 1:
                first = min(models, key=lambda model: _score(model, other).rank)
                yield f"{_NAMES[other]} prefers {first.name!r} instead."
            yield (
                "Pooled BICs and likelihood ratios take the edge, not the subject, as the unit; "
                "`motif_test` tests a model across subjects."
            )
        if search := self.result.search:
            yield from (_finding(search), search.warning)

    def facts(self) -> dict[str, str]:
        result = self.result
        best = result.models[0]
        return {
            "Models compared": number(len(result.models)),
            "Parameters of the best": number(best.parameters),
            "Its BIC less the SBM's": number(getattr(best, result.rank_by).bic_difference),
            "Graphs that prefer it": f"{best.graphs_preferring:,} of {len(result.graphs):,}",
        }

    def figures(self) -> dict[str, Drawing]:
        return {
            "ranking": Drawing(
                "ranking.ranking",
                "Models in order of BIC",
                "Lower is better. The axis is linear up to 10, and logarithmic from there. "
                "Grey models are the end points: a probability for every cell, and one for "
                "all.",
            ),
        }

    def findings(self) -> Iterator[Table]:
        result: ModelSelectionResult = self.result
        rows = [
            {
                "Model": model.name,
                "Blocks": number(model.blocks),
                "Parameters": number(model.parameters),
                "BIC, pooled": number(model.pooled.bic_difference),
                "BIC, per graph": number(model.per_graph.bic_difference),
                "Graphs that prefer it": number(model.graphs_preferring),
            }
            for model in result.models
        ]
        note = (
            f"Best first by the {result.rank_by.replace('_', '-')} BIC. Each BIC is less the SBM's."
        )
        yield Table("Ranking", rows, {"Model"}, note)
        rows = [
            {
                "Model": test.smaller,
                "Within": test.larger,
                "Likelihood ratio": number(test.statistic),
                "df": number(test.df),
                "p": "not valid" if test.optimistic else p_value(test.p_value, test.log10_p),
            }
            for test in result.nested[:MOST_ROWS]
        ]
        note = "On counts summed over graphs, with edges taken as independent. "
        yield Table(
            "Nested models",
            rows,
            {"Model", "Within"},
            note + first_of(len(result.nested), "nested"),
        )
        if result.search:
            rows = [
                {
                    "Between": each.between,
                    "Copies": "\n".join(
                        listed(map(PATH_SEPARATOR.join, copies), 20)
                        for copies in each.motifs.values()
                    )
                    or "none",
                    "Parameters": number(each.parameters),
                    "BIC": number(each.bic),
                }
                for each in result.search.candidates
            ]
            yield Table("What the search found", rows, {"Between", "Copies"}, result.search.warning)

    def methods(self) -> Iterator[str]:
        result, spec = self.result, self.spec
        how = (
            "fitted to counts summed over graphs"
            if result.rank_by == "pooled"
            else "fitted to each graph and summed"
        )
        yield (
            f"We ranked {counted(len(result.models), 'block model')} of "
            f"{methods.sample(spec['data'], result.data[0])} by the Bayesian information criterion "
            f"(BIC), {how}, with edges taken as independent and the number of node pairs as the "
            "sample size."
        )
        for name, model in spec["models"].items():
            yield (
                f"In “{name}”, blocks are given by {listed(model['levels'])}, and "
                f"{methods.model(model)}."
            )
        yield "The unconstrained block model and the Erdős-Rényi model were the end points."
        if result.search:
            yield (
                f"A search by BIC for repeated metablocks of {listed(spec['search']['levels'])} "
                f"tried {counted(result.search.models_tried, 'model')}. Since its best model was "
                "chosen on these data, that model's fit is optimistic."
            )
        if result.nested:
            yield "Nested models were compared by the likelihood ratio of pooled counts."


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


VIEW = ModelSelectionView
