"""The views of a motif test."""

from collections.abc import Iterable, Iterator

import polars as pl

from blockmotif.core.present.drawings import drawings
from blockmotif.core.present.findings import Claim
from blockmotif.core.present.kinds.motif_test import claims, methods, summary
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.words import counted, listed, number, p_value
from blockmotif.schema.motif import Group


class MotifView(LocalTestsView):
    title = "Repeated-motif test"
    noun, listed_in = "comparison", "groups"

    def test_column(self, name: str) -> pl.Expr:
        return self.rows.entry("tests", self.result.methods[0]).struct[name]

    def cells(self) -> pl.LazyFrame:
        groups = self.rows.lazy().with_row_index()
        kept = groups.drop("tests", "tolerance")
        cells = kept.with_columns(tied=pl.col("cells").list.len()).explode("cells").unnest("cells")
        dense = pl.col("edges") / pl.col("pairs") if self.spec["measure"] == "density" else None
        return cells.with_columns(mean=pl.coalesce("mean", dense))  # 0.1.0 stored no mean

    @property
    def correction(self) -> str:
        """The one behind the verdict: a method that does not permute has Holm's in its place."""
        asked, first = str(self.spec["correction"]), self.result.methods[0]
        permutes = "permutation" in first or (first == "paired" and self.is_current)
        return (
            "holm" if asked in ("max_statistic", "components", "tfnbs") and not permutes else asked
        )

    def records(self, frame: pl.DataFrame) -> Iterable[Group]:
        return claims.shown_groups(frame)

    def claim(self, record: claims.ShownGroup) -> Claim:
        return claims.claim(self, record)

    def relation(self) -> str:
        return f"differs {summary.between(self)}"

    def nothing_found(self) -> str:
        return f"No difference {summary.between(self)} was found"

    def design(self) -> str:
        (used,) = self.result.data
        who = counted(used.subjects, "subject") if used.subjects > 1 else "one subject"
        return (
            f"This compares {self.measure.name} {summary.between(self)} in "
            f"{who if used.graphs > 1 else 'one graph'}, with the {self.result.overall.unit} as "
            f"the unit (method `{self.result.methods[0]}`)"
        )

    def could_not_reject(self) -> bool:
        return super().could_not_reject() or summary.too_few_edges(self)

    def remarks(self) -> list[str]:
        return list(summary.remarks(self))

    def lean(self) -> tuple[pl.Expr, str, str]:
        # In a pair the tested effect decides, since covariates may turn it against the means.
        sign = pl.when(pl.col("index").is_first_distinct()).then(1).otherwise(-1)
        lean = (
            pl.when(pl.col("tied") == 2)
            .then(sign * pl.col("effect").struct["estimate"])
            .otherwise(pl.col("mean") - self._fitted())
        )
        more, less = (
            f"{way} than its counterpart" for way in (self.measure.more, self.measure.less)
        )
        return lean, more, less

    def matrices(self) -> dict[str, pl.Expr]:
        return {"Observed": pl.col("mean"), "If the model held": self._fitted()}

    def subject_values(self, record: Group) -> tuple[pl.DataFrame, str]:
        cells = record.cells
        sides = self.names.pair(cells[0], cells[1], self.levels)[1] if len(cells) == 2 else []
        names = pl.Series([side.name for side in sides] or list(map(self.names.cell, cells)))
        values = self.values_in(cells)
        return values.with_columns(x=names.gather(values["cell"]), series=pl.lit("")), ""

    def findings(self) -> Iterator[Table]:
        yield from super().findings()
        # Beside a verdict on nodes or subjects, this would be a second answer, and a worse one.
        if self.result.overall.unit == "edge":
            yield self._likelihood_ratio()

    def figures(self) -> dict[str, Drawing]:
        several = ["methods"] * (len(self.result.methods) > 1)
        return super().figures() | drawings(*several, "model", noun=self.noun)

    def left_out(self) -> list[Table]:
        return [*super().left_out(), self._unmatched()]

    def methods(self) -> Iterator[str]:
        return methods.sentences(self)

    def _fitted(self) -> pl.Expr:
        pairs = pl.col("pairs")
        return ((pl.col("mean") * pairs).sum() / pairs.sum()).over("index")

    def _likelihood_ratio(self) -> Table:
        whole = self.result.likelihood_ratio
        parts = {"All": whole, "Within copies": whole.within, "Between them": whole.between}
        rows = [
            {
                "Ties": name,
                "Likelihood ratio": number(fit.statistic),
                "df": number(fit.df),
                "p": p_value(fit.p_value, fit.log10_p),
            }
            for name, fit in parts.items()
            if fit.df
        ]
        note = "On counts summed over graphs, with edges taken as independent."
        return Table("All ties at once", rows, {"Ties"}, note)

    def _unmatched(self) -> Table:
        unmatched = self.result.unmatched
        rows = [
            {
                "Block": self.names.block(each.block),
                "Missing from": listed(map(self.names.block, each.missing_from)),
            }
            for each in unmatched[:MOST_ROWS]
        ]
        note = first_of(len(unmatched), "unmatched")
        return Table("Blocks that some copies lack", rows, {"Block", "Missing from"}, note)


VIEW = MotifView
