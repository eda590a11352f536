"""Numbers, lists and tables as the report shows them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import floor, log10

from blockmotif.core.present.figures.words import MINUS, superscript

MISSING = "\N{EN DASH}"
MOST_ROWS = 25


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Mapping[str, str]]
    text: Collection[str]
    """The columns that hold words. The others hold numbers, and align right."""
    note: str = ""

    @property
    def columns(self) -> list[str]:
        """Those with something to show."""
        return [name for name in self.rows[0] if any(row[name] != MISSING for row in self.rows)]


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


def first_of(total: int, table: str) -> str:
    """The note under a table that the report cuts short."""
    return f"The first {MOST_ROWS} of {total:,}; the table “{table}” has all." * (total > MOST_ROWS)
