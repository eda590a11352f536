"""The report's tables of findings, for each kind of job."""

from collections.abc import Iterator
from typing import Any

from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.figures.words import EFFECTS, counted
from blockmotif.core.present.report import studies
from blockmotif.core.present.report.formats import (
    MISSING,
    MOST_ROWS,
    Table,
    interval,
    listed,
    number,
    p_value,
    percent,
)

_FEWEST_ROWS = 5


def findings(material: Material) -> Iterator[Table]:
    result = material.result
    if result.kind in studies.TABLES:
        yield from studies.TABLES[result.kind](material)
        return
    yield _local_tests(material)
    yield _likelihood_ratio(material) if material.is_motif else _density(material)
    if result.sweep:
        yield _sweep(material)


def _local_tests(material: Material) -> Table:
    tests, noun = material.tests, material.noun
    rejected = int(tests["rejected"].sum())
    shown = tests.sort("rejected", descending=True, maintain_order=True).head(
        min(max(rejected, _FEWEST_ROWS), MOST_ROWS)
    )
    describe = _group if material.is_motif else _cell
    rows = [
        {
            "Cells" if material.is_motif else "Cell": material.name_test(row["index"]),
            **describe(material, row),
            "p": p_value(row["p_value"], row["log10_p"]),
            "Adjusted p": p_value(row["p_adjusted"]),
            "Rejected": "yes" if row["rejected"] else "no",
            "Near-tie": row.get("tolerance_verdict") or MISSING,
        }
        for row in shown.to_dicts()
    ]
    note = f"{len(shown):,} of {len(tests):,} tested, by p-value; the table “{noun}s” has all."
    if kinds := shown["effect_kind"].drop_nulls().unique().sort().to_list():
        note += f" The effect is the {listed((EFFECTS[kind].lower() for kind in kinds), word='or')}"
        level = percent(1 - material.spec["alpha"])
        note += f", with its {level} interval." if shown["effect_low"].is_not_null().any() else "."
    title = f"{noun.capitalize()}s with the strongest evidence"
    return Table(title, rows, {"Cells", "Cell", "Rejected", "Near-tie"}, note)


def _group(material: Material, row: dict[str, Any]) -> dict[str, str]:
    densities = [cell.edges / cell.pairs for cell in material.result.groups[row["index"]].cells]
    shown = densities if len(densities) == 2 else [min(densities), max(densities)]
    between = "\n" if len(densities) == 2 else " to\n"
    relative = (row["effect_kind"] or "").startswith("relative")
    effect = interval(row["effect"], row["effect_low"], row["effect_high"], as_percent=relative)
    return {
        "Density": between.join(map(number, shown))
        if material.spec["measure"] == "density"
        else MISSING,
        "Effect": ("spread " if len(densities) > 2 else "") + effect,
        "Graphs rejecting": percent(row["rejection_rate"]),
    }


def _cell(material: Material, row: dict[str, Any]) -> dict[str, str]:
    measure = (
        "Contrast"
        if material.spec["model"]
        else material.spec["measure"].replace("_", " ").capitalize()
    )
    return {
        f"{measure}, a": number(row["a_mean"]),
        f"{measure}, b": number(row["b_mean"]),
        "Effect": interval(row["effect"], row["effect_low"], row["effect_high"]),
    }


def _likelihood_ratio(material: Material) -> Table:
    whole = material.result.likelihood_ratio
    parts = {
        "All": whole,
        "Within copies or metablocks": whole.within,
        "Between them": whole.between,
    }
    rows = [
        {
            "Ties": name,
            "Likelihood ratio": number(fit.statistic),
            "df": number(fit.df),
            "p": p_value(fit.p_value, fit.log10_p),
            "BIC less the SBM's": number(fit.bic_difference),
        }
        for name, fit in parts.items()
        if fit.df
    ]
    note = (
        "On counts summed over graphs, with edges taken as independent. This test rejects under "
        "any variation between subjects, so it is not the verdict. A negative BIC favours "
        "the model."
    )
    return Table("The model as a whole", rows, {"Ties"}, note)


def _density(material: Material) -> Table:
    result = material.result
    row = {
        "Density, a": number(result.density.a),
        "Density, b": number(result.density.b),
        "p": p_value(result.density.p_value, result.density.log10_p),
        "Scale in the cells' null": number(result.scale),
    }
    return Table("Overall density", [row], row.keys())


def _sweep(material: Material) -> Table:
    sweep = material.result.sweep
    rows = [
        {
            sweep.parameter: f"{step.threshold:,g}",
            "Edges": number(step.edges),
            "Tested": number(step.tested),
            "Rejected": number(step.rejected),
            "Overall p": p_value(step.overall.p_value, step.overall.log10_p),
        }
        for step in sweep.steps
    ]
    lasting = sum(each.rejected_across for each in sweep.findings)
    note = (
        f"Corrected for {counted(len(rows), 'threshold')} as well, the overall p-value is "
        f"{p_value(sweep.overall.p_value, sweep.overall.log10_p)}, with "
        f"{counted(lasting, material.noun)} rejected."
    )
    return Table("At each threshold", rows, {sweep.parameter}, note)
