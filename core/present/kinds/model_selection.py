"""The views of a ranking of models."""

from collections.abc import Iterator

from blockmotif.core.present import methods
from blockmotif.core.present.held_out import SearchView
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.words import counted, listed, number, p_in_text, p_value
from blockmotif.schema.model_selection import (
    ModelFit,
    ModelSelectionResult,
    RankedModel,
    Score,
    SearchResult,
)

CRITERIA = {
    "adjusted": "Adjusted BIC",
    "pooled": "Pooled BIC",
    "per_graph": "BIC summed over graphs",
}
_FITTED = {"sbm": "plain block model", "degree_corrected_sbm": "degree-corrected block model"}
_ALLOWS_FOR = {"subject": "how subjects vary", "node": "how nodes vary, as in degree"}
_OPTIMISTIC = "The found model was chosen to fit these data, so testing it on them is optimistic."


class ModelSelectionView(SearchView[ModelSelectionResult]):
    title = "Model selection"

    def headline(self) -> str:
        return f"The model “{self.result.best}” has the lowest BIC"

    def doubts(self) -> list[str]:
        best = (model.role for model in self.result.models if self._score(model).rank == 1)
        refuted = self.test and self.test.view.rejected and "found" in best
        return super().doubts() + ["held-out data reject it as exact"] * bool(refuted)

    def sentences(self) -> Iterator[str]:
        result = self.result
        yield self._verdict()
        if result.unit in _ALLOWS_FOR:
            yield f"This BIC allows for {_ALLOWS_FOR[result.unit]}."
        if search := result.search:
            yield self._finding(search)
            yield self.test.sentence() if self.test else _OPTIMISTIC * (not result.held_out)
        yield from map(self._fit, result.fit)
        for model in result.models:
            if model.degree_corrected and model.degree_corrected.rank == 1:
                yield f"Graph by graph, {model.name!r} does best, with degree correction."
                break

    def with_words(self) -> ModelSelectionResult:
        result = super().with_words()
        if result.search and not result.held_out:
            result.search = result.search.model_copy(update={"warning": _OPTIMISTIC})
        return result

    def facts(self) -> dict[str, str]:
        result = self.result
        best = result.models[0]
        return {
            "Models compared": number(len(result.models)),
            "Parameters of the best": number(best.parameters),
            "Its BIC less the SBM's": number(self._score(best).bic_difference),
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
                "Adjusted BIC": _difference(model.adjusted),
                "Pooled": _difference(model.pooled),
                "Per graph": _difference(model.per_graph),
                "With degrees": _difference(model.degree_corrected),
                "Graphs that prefer it": number(model.graphs_preferring),
            }
            for model in result.models
        ]
        note = f"{CRITERIA[result.rank_by]} sets the order. Each BIC is less the plain SBM's."
        yield Table("Ranking", rows, {"Model"}, note)
        if self.test:
            yield from self.test.findings()
        yield from self._misfits()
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
        note = "On counts summed over graphs. "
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
                        listed(map(self.names.block, copies), 20) for copies in each.motifs.values()
                    )
                    or "none",
                    "Parameters": number(each.parameters),
                    "BIC": number(each.bic),
                }
                for each in result.search.candidates
            ]
            yield Table("What the search found", rows, {"Between", "Copies"})

    def methods(self) -> Iterator[str]:
        result, spec = self.result, self.spec
        how = {
            "adjusted": (
                "fitted to counts summed over graphs and divided by each cell's design effect "
                f"between {result.unit}s"
            ),
            "pooled": "fitted to counts summed over graphs, with edges taken as independent",
            "per_graph": "fitted to each graph and summed, with edges taken as independent",
        }
        yield (
            f"We ranked {counted(len(result.models), 'block model')} of "
            f"{methods.sample(spec['data'], result.data[0])} by the Bayesian information criterion "
            f"(BIC), {how[result.rank_by]}."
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
                f"tried {counted(result.search.models_tried, 'model')}."
            )
            yield from self.test.methods() if self.test else [_OPTIMISTIC * (not result.held_out)]
        if result.nested:
            yield "Nested models were compared by the likelihood ratio of pooled counts."
        if result.fit:
            yield (
                "The fit of each block was tested by Pearson's statistic on its nodes' edges to "
                "each block (after Zhang and Amini 2023), with Holm's correction."
            )

    def _score(self, model: RankedModel) -> Score:
        score: Score = getattr(model, self.result.rank_by)
        return score

    def _verdict(self) -> str:
        best, *others = self.result.models
        tied = [repr(model.name) for model in others if self._score(model).rank == 1]
        verdict = (
            f"{CRITERIA[self.result.rank_by]} prefers {best.name!r} of {len(others) + 1} models "
            f"({counted(best.parameters, 'parameter')})"
        )
        if tied:
            verdict += f", level with {listed(tied)}"
        if behind := others[len(tied) :]:
            gap = self._score(behind[0]).bic - self._score(best).bic
            verdict += f", by {gap:,.1f} over {behind[0].name!r} ({behind[0].parameters:,})"
        return verdict + "."

    def _finding(self, search: SearchResult) -> str:
        motifs = [listed(map(self.names.block, each), 4) for each in search.model.motifs.values()]
        some = "; ".join([*motifs[:5], *([f"and {len(motifs) - 5} more"] if motifs[5:] else [])])
        found = f"these sets of copies: {some}" if motifs else "no copies"
        return (
            f"The search tried {search.models_tried:,} models. The best has `between` "
            f"{search.model.between!r} and {found}."
        )

    def _fit(self, fit: ModelFit) -> str:
        if not fit.blocks_tested:
            return ""
        how = f"misfits {fit.blocks_rejected:,}" if fit.rejected else "is rejected in none"
        among = counted(fit.blocks_tested, "block")
        return f"The {_FITTED[fit.model]} {how} of {among} ({p_in_text(fit.log10_p)})."

    def _misfits(self) -> Iterator[Table]:
        if not (fits := self.result.block_fits):
            return
        for model, name in _FITTED.items():
            worst = fits.frame.filter("rejected", model=model).sort("statistic", descending=True)
            rows = [
                {
                    "Block": self.names.block(each.block),
                    "Variation between nodes": number(each.statistic),
                    "Adjusted p": p_value(each.p_adjusted),
                }
                for each in fits.records(worst.head(MOST_ROWS))
            ]
            note = "The model allows a variation of 1. " + first_of(len(worst), "block_fits")
            yield Table(f"Blocks that the {name} misfits", rows, {"Block"}, note)


def _difference(score: Score | None) -> str:
    return number(score.bic_difference if score else None)


VIEW = ModelSelectionView
