"""How findings depend on the edge threshold, in words."""

import polars as pl

from blockmotif.core.present.parts import Table
from blockmotif.core.present.words import counted, number, p_value
from blockmotif.schema.sweep import SweepResult

THRESHOLDS = {"min_weight": "Least weight of an edge", "top_fraction": "Fraction of pairs kept"}


def sentences(sweep: SweepResult | None, noun: str) -> str:
    if not sweep:
        return ""
    said = [
        f"The results so far use the selection's own edge filter. Over {len(sweep.steps)} values "
        f"of `{sweep.parameter}`, the overall test rejects at "
        f"{sum(step.overall.rejected for step in sweep.steps)}; corrected for trying them all, it "
        f"{'rejects' if sweep.overall.rejected else 'does not reject'}."
    ]
    if len(found := sweep.findings.frame):
        said.append(
            f"{noun.capitalize()}s with a finding at some threshold: {len(found):,}; at every "
            f"one: {found['rejected'].list.all().sum():,}; after correcting for the number of "
            f"thresholds: {found['rejected_across'].sum():,}."
        )
        effect = pl.col("effect")
        steps = found.select("index", "rejected", "effect").explode("rejected", "effect")
        turned = steps.filter("rejected").group_by("index").agg(effect.min() * effect.max() < 0)
        if reversing := turned["effect"].sum():
            said.append(f"Rejected in one direction, then in the other: {reversing:,}.")
    said.append(
        "A threshold picked after seeing these results overstates the evidence; report them all."
    )
    return " ".join(said)


def table(sweep: SweepResult, noun: str) -> Table:
    threshold = THRESHOLDS[sweep.parameter]
    rows = [
        {
            threshold: f"{step.threshold:,g}",
            "Edges": number(step.edges),
            "Tested": number(step.tested),
            "Findings": number(step.rejected),
            "Overall p": p_value(step.overall.p_value, step.overall.log10_p),
        }
        for step in sweep.steps
    ]
    lasting = int(sweep.findings.frame["rejected_across"].sum())
    note = (
        f"Corrected for {counted(len(rows), 'threshold')} as well, the overall p-value is "
        f"{p_value(sweep.overall.p_value, sweep.overall.log10_p)}, with a finding in "
        f"{counted(lasting, noun)}."
    )
    return Table("At each threshold", rows, {threshold}, note)
