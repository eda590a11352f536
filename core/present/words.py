"""Numbers, lists and names, as every view writes them."""

from collections.abc import Iterable
from math import ceil, floor, log10

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

CORRECTIONS = {
    "fdr_bh": "Benjamini-Hochberg",
    "fdr_by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "sidak": "Šidák",
    "max_statistic": "Maximum statistic",
    "components": "Network-based statistic",
    "tfnbs": "Threshold-free network-based statistic",
    "none": "Uncorrected level",
}

_RATES = {
    "fdr_bh": "at a false discovery rate of {:g}",
    "fdr_by": "at a false discovery rate of {:g}",
    "none": "at level {:g} with no correction",
}


def error_rate(correction: str, alpha: float) -> str:
    return _RATES.get(correction, "at a family-wise error rate of {:g}").format(alpha)


def brief(value: float, digits: int = 2) -> str:
    """For a sentence: a few significant digits, and no exponent on a large number."""
    return (
        f"{value:,.0f}"
        if abs(value) >= 10 ** (digits - 1)
        else f"{value:#.{digits}g}"
        if value
        else "0"
    )


def p_in_text(log10_p: float | None) -> str:
    log10_p = log10_p or 0
    return f"p = {10**log10_p:.2g}" if log10_p > -300 else f"p < 1e{ceil(log10_p)}"


def superscript(number: int) -> str:
    return str(number).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def opening(text: str) -> str:
    """With a capital, and the rest as it is, since it may hold labels."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float | None) -> str:
    """Whole numbers in full, others to three significant digits or more."""
    if value is None:
        return MISSING
    whole = value % 1 == 0 or abs(value) >= 100
    return (f"{value:,.0f}" if whole else f"{value:#.3g}".rstrip(".")).replace("-", MINUS)


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{number(round(100 * share, 9))}%"


def interval(
    estimate: float | None, low: float | None, high: float | None, as_percent: bool = False
) -> str:
    show = percent if as_percent else number
    if low is None or high is None:
        return show(estimate) if low is None else f"at least {show(low)}"
    return f"{show(estimate)}\n({show(low)} to {show(high)})"


def p_value(p: float | None, log10_p: float | None = None) -> str:
    """The log takes over where the value itself has underflowed."""
    if p is None:
        return MISSING
    if p >= 1e-3:
        return number(p)
    if p < 1e-300 and log10_p is None:
        return f"< 10{superscript(-300)}"
    logarithm = log10(p) if log10_p is None else log10_p
    mantissa, carry = f"{10 ** (logarithm % 1):.1e}".split("e")
    return f"{mantissa} \N{MULTIPLICATION SIGN} 10{superscript(floor(logarithm) + int(carry))}"


def listed(items: Iterable[str], most: int = 8, word: str = "and") -> str:
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
