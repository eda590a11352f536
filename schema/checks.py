"""Checks on the user's own data, reported with a result."""

from blockmotif.schema.base import Record


class UnusualGraph(Record):
    name: str
    score: float
    """How far it lies from the cohort, in robust standard deviations."""
    density_ratio: float | None = None
    """Where its density is unusual: that over the cohort's median."""
    pattern_ratio: float | None = None
    """Where its pattern is unusual: its distance from the others, over the typical distance."""
    reason: str = ""
    """The same, in words."""


class DegreeCheck(Record):
    dispersion: float
    """Variance of degrees within blocks, over what an SBM allows: 1 where the SBM holds."""
    excessive: bool
    graphs: int
    """How many were measured. A cohort is sampled, evenly over the order of names."""


class BlockSize(Record):
    block: list[str]
    side: str | None
    """`a` or `b` in a comparison."""
    fewest_nodes: int
    """In any graph."""
    most_nodes: int


class OddNode(Record):
    """A node with no counterpart in the blocks that its own is compared with."""

    name: str
    attribute: str
    """The one that holds its name."""
    block: int
    """Its block's place in `blocks`."""


class UnlikeBlocks(Record):
    """Blocks that are compared, and differ in size: copies, or one block on sides a and b."""

    blocks: list[list[str]]
    nodes: list[int]
    odd_nodes: list[OddNode]
    """The first few, where names tell which they are."""


class Checks(Record):
    block_sizes: list[BlockSize] = []
    unlike_blocks: list[UnlikeBlocks] = []
    unusual_graphs: list[UnusualGraph] = []
    """Graphs unlike the rest of the cohort. They stay in the analysis."""
    identical_graphs: list[list[str]] = []
    """Sets of graphs that have the very same edges, though their subjects differ."""
    degrees: DegreeCheck | None = None
    """Only for tests whose unit is the edge."""
    notes: list[str] = []
    """What the checks found, as sentences. The summary repeats them."""
