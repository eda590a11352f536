"""How findings depend on the edge threshold."""

from typing import Literal

from blockmotif.schema.analysis import Overall
from blockmotif.schema.base import Record
from blockmotif.schema.model import Cell
from blockmotif.schema.rows import Rows


class SweepStep(Record):
    threshold: float
    edges: int
    tested: int
    rejected: int
    overall: Overall


class SweepFinding(Cell):
    """A cell, or the group that it opens, rejected at one threshold or more."""

    index: int
    """Its place in the result's `groups` or `cells`."""
    p_adjusted: list[float | None]
    """One for each step."""
    rejected: list[bool]
    effect: list[float | None]
    """The cell's difference or the group's effect, so that a change of sign shows."""
    p_across: float
    """The smallest `p_adjusted`, corrected for the number of thresholds as well."""
    rejected_across: bool


class SweepResult(Record):
    parameter: Literal["min_weight", "top_fraction"]
    steps: list[SweepStep]
    findings: Rows[SweepFinding]
    overall: Overall
    """Whether anything differs at any threshold, corrected for the number of thresholds."""
