"""The `simulation` job: a dataset drawn from a block model, with the truth behind it."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blockmotif.schema.analysis import JobSpecBase, ResultBase
from blockmotif.schema.base import Spec, Text
from blockmotif.schema.errors import quote_some
from blockmotif.schema.model import Cell, ModelSpec, Parameters, TiedCell
from blockmotif.schema.rows import Rows
from blockmotif.schema.selection import Selection, Texts

Probability = Annotated[float, Field(ge=0, le=1)]
Shape = Annotated[float, Field(ge=1e-3, le=1e9)]
RelativeEffect = Annotated[float, Field(ge=-1, le=1e6)]
Subjects = Annotated[int, Field(ge=1, le=1_000_000)]
Corrupted = Annotated[int, Field(ge=0, le=10**9)]


class BlockSet(Spec):
    """A block for every combination of the labels."""

    labels: dict[Text, Annotated[int, Field(ge=1, le=10**6, strict=True)] | Texts]
    """For each level, its labels, or a count n that stands for the labels 1 to n."""
    nodes: Annotated[int, Field(ge=1, le=10**9)]
    """In each block; on average, if memberships are drawn."""

    @property
    def count(self) -> int:
        return prod(each if isinstance(each, int) else len(each) for each in self.labels.values())

    def paths(self, levels: list[str]) -> Iterator[tuple[str, ...]]:
        listed = (self.labels[level] for level in levels)
        return product(*(map(str, range(1, n + 1)) if isinstance(n, int) else n for n in listed))


class RandomProbabilities(Spec):
    """One independent draw for each group. The defaults are uniform, clipped as in the paper."""

    beta: tuple[Shape, Shape] = (1, 1)
    """The shapes a and b of a beta distribution, whose mean is a / (a + b)."""
    clip: tuple[Probability, Probability] = (0.01, 0.99)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.clip[0] >= self.clip[1]:
            raise ValueError("clip is a lower bound and then a higher one")
        return self


class Variation(Spec):
    """Normal deviations from each probability, as standard deviations relative to it."""

    cell: Annotated[float, Field(ge=0, le=1)] = 0.01
    """Independent for each cell: the paper's variation."""
    subject: Annotated[float, Field(ge=0, le=1)] = 0
    """Shared by all the cells of a subject."""
    drawn: Literal["per_subject", "once"] = "per_subject"
    """`once` gives all subjects the same cell deviations, so that no tie holds exactly."""


class PopulationSpec(JobSpecBase):
    """Where graphs come from: stated `blocks`, or a fit to `data`."""

    model: ModelSpec
    """Which cells share a probability. One level and no motifs make a plain SBM."""
    blocks: BlockSet | Annotated[list[BlockSet], Field(min_length=1)] | None = None
    probabilities: Probability | list[list[Probability]] | RandomProbabilities | None = None
    """One for all cells, a matrix in the order of `blocks`, or by default random."""
    directed: bool | None = None
    """Undirected by default."""
    data: Selection | None = None
    """Fit block sizes, probabilities and the variation between subjects to these graphs."""
    memberships: Literal["fixed", "drawn"] = "fixed"
    """`drawn` assigns each subject's nodes to blocks at random, in proportion to their sizes."""
    variation: Variation | None = None
    """By default none, or what was fitted to `data`."""
    cells: Annotated[list[TiedCell], Field(min_length=1)] | None = None
    """The cells to change, in place of `corrupted` ones chosen at random."""

    @property
    def block_sets(self) -> list[BlockSet]:
        return [self.blocks] if isinstance(self.blocks, BlockSet) else self.blocks or []

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        return [(self.data, self.model.levels)] if self.data else []

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.blocks is None) == (self.data is None):
            raise ValueError("give either blocks, to state a model, or data, to fit one")
        if self.data and (self.probabilities is not None or self.directed is not None):
            raise ValueError("data decides probabilities and directed; leave them out")
        for each in self.block_sets:
            if set(each.labels) != set(self.model.levels):
                raise ValueError(
                    f"blocks has labels for {quote_some(each.labels) or 'nothing'}; give them for "
                    f"exactly the model's levels, {quote_some(self.model.levels)}"
                )
        return self

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        matrix = self.probabilities
        if not isinstance(matrix, list):
            return self
        size = sum(each.count for each in self.block_sets)
        if len(matrix) != size or any(len(row) != size for row in matrix):
            raise ValueError(f"probabilities needs a row and a column for each of {size} blocks")
        if not self.directed and matrix != [list(row) for row in zip(*matrix, strict=True)]:
            raise ValueError("probabilities is not symmetric; make it so, or set directed")
        return self


class Simulation(PopulationSpec):
    kind: Literal["simulation"] = "simulation"
    subjects: Subjects = 1
    """Each gets one graph."""
    corrupted: Corrupted = 0
    """How many groups of tied cells, chosen at random, have one cell changed."""
    effect: RelativeEffect | None = None
    """The relative change, such as 0.3 for 30% more. By default a changed cell is drawn anew."""

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        if any(level.casefold() == "id" for level in self.model.levels):
            raise ValueError("a level cannot be called id, which numbers the new nodes; rename it")
        if self.cells and self.corrupted:
            raise ValueError("give either cells or corrupted")
        if self.effect is not None and not (self.cells or self.corrupted):
            raise ValueError("effect needs a place: give corrupted, a number of groups, or cells")
        return self


class ChangedCell(Cell):
    group: int
    """Its group's place in the `groups` of a motif test of the same model."""
    before: float
    probability: float


class SimulationResult(ResultBase):
    """The table `truth` has every cell's group and probability."""

    kind: Literal["simulation"] = "simulation"
    dataset: str
    """The id of the new dataset."""
    graphs: int
    blocks: int
    nodes: int
    """In each graph."""
    edges: int
    """Summed over graphs."""
    directed: bool
    parameters: Parameters
    changed: Rows[ChangedCell]
    untied_groups: list[int]
    """The groups whose cells truly differ: what a motif test should find."""
