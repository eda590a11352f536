"""Data that a search does not see, so that what it finds can be tested."""

from typing import Annotated, Literal

from pydantic import Field

from blockmotif.schema.base import Record

Holdout = Annotated[float, Field(ge=0, le=0.8)]


class HeldOut(Record):
    unit: Literal["subjects", "pairs"]
    """Whole subjects, or pairs of nodes."""
    share: float
    subjects: list[str] = []
