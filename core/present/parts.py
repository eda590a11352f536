"""The tables and figures that a view offers to the report."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from blockmotif.core.present.words import MISSING

MOST_ROWS, MOST_FINDINGS = 25, 1000


@dataclass(frozen=True)
class Caution:
    text: str
    doubt: str = ""
    """The clause that follows "but" in the headline, if this puts the answer in doubt."""


@dataclass(frozen=True)
class Drawing:
    function: str
    """Such as `fits.model`, in `figures/`. It takes the view, and is imported when it is drawn."""
    title: str
    caption: str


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


def first_of(total: int, table: str) -> str:
    """The note under a table that the report cuts short."""
    return f"The first {MOST_ROWS} of {total:,}; the table “{table}” has all." * (total > MOST_ROWS)
