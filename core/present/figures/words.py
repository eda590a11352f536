"""Names that figures and the report share."""

MINUS = "\N{MINUS SIGN}"

CORRECTIONS = {
    "fdr_bh": "Benjamini-Hochberg",
    "fdr_by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "sidak": "Šidák",
    "max_statistic": "Maximum statistic",
    "none": "Uncorrected level",
}

EFFECTS = {
    "relative_difference": "Difference over the mean",
    "relative_spread": "Spread over the mean",
    "difference": "Difference",
    "spread": "Spread",
    "ratio": "Ratio of a to b",
}


def superscript(number: int) -> str:
    return str(number).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def change_in_words(cells: int, effect: float | None) -> str:
    how = "drawn anew" if effect is None else f"changed by {100 * effect:+g}%"
    return f"{counted(cells, 'cell')} {how}" if cells else "nothing changed"
