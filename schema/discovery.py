"""The `discovery` job: what blocks, hierarchy and motifs does a network have?"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import JobSpecBase, ResultBase
from blockmotif.schema.base import Alpha, Record
from blockmotif.schema.holdout import HeldOut, Holdout
from blockmotif.schema.model import Cell, ModelSpec
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Texts

MOST_BLOCKS = 256


class Discovery(JobSpecBase):
    kind: Literal["discovery"] = "discovery"
    data: Selection
    """One graph, or several on the same nodes."""
    within: Annotated[Texts, Field(max_length=5)] | None = None
    """Node attributes, such as the hemisphere, whose groups the found blocks refine."""
    blocks: Annotated[int, Field(ge=1, le=MOST_BLOCKS)] | None = None
    """How many to find, in each group of `within`. By default the description length decides."""
    restarts: Annotated[int, Field(ge=1, le=100)] | None = None
    """Searches, of which the shortest description wins. By default 4 for a small network, and 1
    for a large one."""
    holdout: Holdout | None = None
    """The share of the data kept for the test. By default half of four or more subjects, and
    otherwise a fifth of the node pairs. With 0 there is no test."""
    alpha: Alpha = 0.05

    @model_validator(mode="after")
    def _check_within(self) -> Self:
        if self.within and len(set(self.within)) < len(self.within):
            raise ValueError("within names an attribute twice; list each once")
        return self

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.within or [])]


class FoundBlock(Record):
    path: list[str]
    """Its label at each of the model's levels."""
    nodes: int
    confidence: float
    """The mean over its nodes."""


class FoundCell(Cell):
    edges: int
    """Summed over graphs, as are the pairs."""
    pairs: int


class DiscoveryResult(ResultBase):
    """The table `nodes` has each node's labels, and the probability that its block is right."""

    kind: Literal["discovery"] = "discovery"
    dataset: str
    """The id of a new dataset: the selected graphs, nodes and edges, with the found labels."""
    levels: list[str]
    """Those of `within`, then the found ones, coarse to fine."""
    model: ModelSpec
    """Ready for a `motif_test` of that dataset."""
    description_length: float
    """In nats, of all the data under a degree-corrected SBM with these blocks."""
    description_length_without: float
    """With no blocks but the groups of `within`."""
    blocks: Rows[FoundBlock]
    matrix: Rows[FoundCell]
    held_out: HeldOut | None = None
    test: MotifResult | None = None
    """Of the model, on what was held out. Null if there are no motifs, or `holdout` is 0."""
