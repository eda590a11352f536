"""The views of an association."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from blockmotif.core.ordering import natural_order
from blockmotif.core.present.findings import Claim, Scale
from blockmotif.core.present.kinds.association import methods
from blockmotif.core.present.kinds.association.terms import scale_of
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.parts import MOST_FINDINGS, Table
from blockmotif.core.present.words import brief, counted, interval, listed, p_value
from blockmotif.schema.analysis import Interval
from blockmotif.schema.association import AssociatedCell, PredictorRead, TermEffect


class AssociationView(LocalTestsView):
    title = "Association"
    source = (
        "Winkler, Ridgway, Webster, Smith and Nichols (2014). Permutation inference for the "
        "general linear model. NeuroImage 92, 381-397."
    )

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return {term.term: scale_of(self, term) for term in self.result.terms}

    @property
    def predictor(self) -> str:
        names = [self.names.label(each.name) for each in self.result.predictors]
        return names[0] if len(names) == 1 else f"the interaction of {listed(names)}"

    def claim(self, record: AssociatedCell) -> Claim:
        name = self.names.cell(record)
        known = [each for each in record.effects if each.estimate is not None]
        if not known:
            return Claim(name, f"related to {self.predictor}")
        clearest = min(known, key=lambda each: (not each.rejected, each.p_value or 0))
        claim = self._of_effect(name, clearest)
        if len(self.scales) == 1:
            return claim
        # One axis serves all terms, so each row of a figure names its own.
        scale = self.scales[clearest.term]
        kind = "Interaction" if scale.part else scale.kind
        shared = Scale(kind, "", scale.definition)
        found = sum(each.rejected for each in known)
        more = {"Contrasts found": f"{found} of {len(known)}"}
        claim = replace(claim, scale=shared, term=_order(scale), more=more)
        if found or not record.rejected:
            return claim
        unclear = f"related to {self.predictor}, though no one contrast stands out"
        return replace(claim, direction=unclear, values="", preposition="", subject="", rival="")

    def relation(self) -> str:
        first, *others = self.result.predictors
        if first.levels and len(first.levels) <= 4 and not others:
            sides = self.names.sides(first.name, list(first.levels))
            return f"differs between {listed(side.name for side in sides)}"
        return f"changes with {self.predictor}"

    def nothing_found(self) -> str:
        what = " of asymmetry" if self.spec["model"] else ""
        return f"No association{what} with {self.predictor} was found"

    def design(self) -> str:
        (used,), (first, *others) = self.result.data, self.result.predictors
        sizes = [f"{self.names.label(level)} {n:,}" for level, n in (first.levels or {}).items()]
        levels = f" ({', '.join(sizes)})" if 0 < len(sizes) <= 6 and not others else ""
        what = f"asymmetry in {self.measure.name}" if self.spec["model"] else self.measure.name
        where = "within" if self.result.within_subjects else "in"
        return (
            f"This relates {what} to {self.predictor} {where} "
            f"{counted(used.subjects, 'subject')}{levels}"
        )

    def remarks(self) -> list[str]:
        return ["This does not show that there is none." * (self.tested > 0 == self.rejected)]

    def lean(self) -> tuple[pl.Expr, str, str]:
        scale, *others = self.scales.values()
        if others:
            return pl.lit(0), "", ""
        above, below = (f"{scale.part} {way}".lstrip() for way in (scale.above, scale.below))
        return pl.col("effects").list.first().struct["estimate"], above, below

    def matrices(self) -> dict[str, pl.Expr]:
        return {"All subjects": pl.col("mean")}

    def subject_values(self, record: AssociatedCell) -> tuple[pl.DataFrame, str]:
        columns = zip(("predictor", "predictor_2"), self.result.predictors, strict=False)
        (x, along), *others = sorted(columns, key=lambda each: each[1].levels is not None)
        values = self.values_in([record]).with_columns(series=pl.lit(""))
        for column, predictor in others:
            values = self._in_order(values, column, predictor, "series")
        if along.levels:
            return self._in_order(values, x, along, "x"), self.names.label(along.name)
        return values.with_columns(x=x), self.names.label(along.name)

    def findings(self) -> Iterator[Table]:
        yield from super().findings()
        if len(self.scales) > 1:
            yield self._contrasts()

    def methods(self) -> Iterator[str]:
        return methods.sentences(self)

    def _of_effect(self, connection: str, effect: TermEffect) -> Claim:
        scale, size = self.scales[effect.term], effect.estimate or 0
        first, *others = self.result.predictors
        each_unit = "" if first.levels or others else f" {scale.order}"
        claim = Claim(
            connection,
            scale.above if size >= 0 else scale.below,
            f"by {brief(abs(size))}{self.measure.unit}{each_unit}",
            Interval(estimate=effect.estimate, low=effect.low, high=effect.high),
            scale,
        )
        if not others:
            return claim
        subject, way = f"{connection}, the {scale.part}", claim.direction
        return replace(
            claim, preposition="in ", subject=subject, rival=way, direction=f"{scale.part} {way}"
        )

    def _in_order(
        self, values: pl.DataFrame, column: str, predictor: PredictorRead, to: str
    ) -> pl.DataFrame:
        """A factor's levels under their names, or a number cut at its median."""
        own, name = pl.col(column), self.names.label(predictor.name)
        if not predictor.levels:
            half = pl.when(own > own.median()).then(pl.lit("upper")).otherwise(pl.lit("lower"))
            return values.with_columns((half + f" half of {name}").alias(to)).sort(to)
        levels = sorted(predictor.levels, key=natural_order)
        names = [self.names.label(level) for level in levels]
        if to == "series":
            names = [side.name for side in self.names.sides(predictor.name, levels)]
        place = own.cast(pl.String).cast(pl.Enum(levels)).to_physical()
        named = values.with_columns(pl.lit(pl.Series(names)).gather(place).alias(to))
        return named.sort(place, maintain_order=True)

    def _contrasts(self) -> Table:
        rows = [
            {
                "Connection": each.claim.connection,
                "Finding": self._of_effect("", effect).direction,
                "Contrast": _order(self.scales[effect.term]),
                "Effect": interval(effect.estimate, effect.low, effect.high),
                "Adjusted p": p_value(effect.p_adjusted),
            }
            for each in self.strongest(MOST_FINDINGS)
            for effect in each.record.effects
            if effect.rejected
        ]
        cut = f"Only the first {MOST_FINDINGS:,} are listed here. " * (len(rows) > MOST_FINDINGS)
        note = f"Corrected over all contrasts and connections. {cut}The table “effects” has all."
        text = {"Connection", "Finding", "Contrast"}
        return Table("The contrasts behind these findings", rows[:MOST_FINDINGS], text, note)


def _order(scale: Scale) -> str:
    return ", ".join(filter(None, [scale.part, scale.order]))


VIEW = AssociationView
