"""What the specs and results of all job kinds share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from blockmotif.schema.base import Record, Seed, Spec, Text
from blockmotif.schema.notes import Note
from blockmotif.schema.reading import Reading
from blockmotif.schema.selection import Selection
from blockmotif.schema.views import Viewable

if TYPE_CHECKING:
    from blockmotif.schema.datasets import DatasetDescription

Unit = Literal["edge", "node", "subject"]
Measure = Literal["density", "mean_weight", "log_mean_weight", "mean_edge_weight"]
Correction = Literal[
    "fdr_bh",
    "fdr_by",
    "holm",
    "bonferroni",
    "sidak",
    "max_statistic",
    "components",
    "tfnbs",
    "none",
]
Permutations = Annotated[int, Field(ge=99, le=10_000_000)]
Tags = Annotated[list[Text], Field(max_length=50)]


class JobSpecBase(Spec):
    seed: Seed | None = None
    """Fixes every random draw. Chosen at submission if not given."""
    name: Text | None = None
    """To find the job by later."""
    tags: Tags = []
    webhook: Text | None = None
    """A URL to notify when the job ends, on a host that the operator allows."""

    def inputs(self) -> list[tuple[Selection, list[str]]]:
        """Each selection that the job reads, with the node attributes that make its blocks."""
        return []

    def check_against(self, descriptions: Mapping[str, "DatasetDescription"]) -> None:
        """Raise InputError for what this kind of job cannot do with the datasets already read."""


class Interval(Record):
    """An estimate with its confidence interval, at level 1 - alpha unless stated."""

    estimate: float | None
    low: float | None
    high: float | None


class Overall(Record):
    method: str
    unit: Unit
    """What the test takes to be independent."""
    p_value: float | None
    log10_p: float | None
    rejected: bool


class DataUsed(Record):
    """What one selection took from its dataset, and what it left out."""

    dataset: str
    directed: bool
    graphs: int
    graphs_left_out: int
    subjects: int
    blocks: int
    nodes: int
    """Summed over graphs, as are the counts below."""
    nodes_left_out: int
    edges: int
    edges_left_out: int
    graph_names: list[str] = []
    """The first ten."""
    weighted: bool = False
    """Whether any edge of these graphs has a weight other than 1."""
    signed: bool = False
    reading: Reading | None = None
    """What was assumed when the dataset's files were read."""


class Provenance(Record):
    spec: dict[str, Any]
    """The spec with every default filled in."""
    seed: int
    inputs: dict[str, str]
    """The digest of each dataset's content, by id."""
    versions: dict[str, str]


class Highlight(Record):
    """A finding, in words."""

    index: int
    """Its place in the result's `groups` or `cells`."""
    connection: str
    finding: str
    p_adjusted: float | None


class ResultBase(Viewable):
    highlights: list[Highlight] = []
    """The 15 strongest findings."""
    notes: list[Note] = []
    data: list[DataUsed] = []
    provenance: Provenance | None = None
