"""What is uploaded as a dataset, and the description of what was read."""

from typing import Annotated, Literal

from pydantic import Field

from blockmotif.schema.analysis import Tags
from blockmotif.schema.base import Record, Spec, Text
from blockmotif.schema.reading import Reading
from blockmotif.schema.selection import Texts

Column = Annotated[int, Field(ge=0, lt=1_000_000, strict=True)] | Text


class Columns(Spec):
    """An edge list's columns, by name or 0-based position."""

    source: Column | None = None
    target: Column | None = None
    weight: Column | Literal[False] | None = None
    """Also an edge attribute of GraphML, GML or GEXF. With `false`, every row weighs 1."""


class DatasetOptions(Spec):
    directed: bool | None = None
    """By default what the files declare, or else what their edges show."""
    columns: Columns | None = None
    where: dict[Text, Texts] = {}
    """Keep the edge rows that have one of these values in each of these columns."""
    layout: Literal["edges", "matrix"] | None = None
    header: bool | None = None
    """Whether the first row of a graph's table holds names."""
    comments: bool | None = None
    """Whether lines that start with # or % are comments."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of weights such as 1,234."""
    missing_weight: Literal["error", "no_edge"] = "error"
    """What a weight such as NaN or NA means."""
    variable: Text | None = None
    """The array of a .mat or .npz file, or the sheet of a workbook."""
    stack_axis: Literal["first", "last"] | None = None
    """Where the subjects are in an n x n x n array."""
    graph_names: Literal["file", "path"] = "file"
    """With `path`, the folders of an archive are part of each graph's name."""
    node_columns: Texts | None = None
    """Names for a node table that has no header."""
    node_id: Text | None = None
    """The node table's column of ids."""
    join_on: Text | None = None
    """An attribute of the graph's own nodes to look up in the node table."""
    extends: Text | None = None
    """A dataset whose graphs this one starts from."""
    name: Text | None = None
    """To find the dataset by later."""
    tags: Tags = []
    webhook: Text | None = None


class UploadedFile(Record):
    name: str
    """As the user gave it; never a path to open."""
    key: str
    """Where it is kept among the dataset's files."""
    size: int
    sha256: str


class Upload(Record):
    graphs: list[UploadedFile]
    nodes: UploadedFile | None = None
    subjects: UploadedFile | None = None
    options: DatasetOptions


class GraphDescription(Record):
    name: str
    nodes: int
    edges: int
    """Distinct and loopless."""
    directed: bool
    attributes: dict[str, str]
    file: str = ""
    read_as: str = ""
    """The format and layout, and where the weights came from."""
    loops_dropped: int = 0
    repeats_merged: int = 0
    zeros_dropped: int = 0
    """Listed edges of weight 0."""


class AttributeValues(Record):
    distinct: int
    values: list[str]
    """The first of them, where there are many."""


class DatasetDescription(Record):
    digest: str
    directed: bool
    directed_reason: str
    graphs: list[GraphDescription]
    node_attributes: dict[str, AttributeValues]
    """Every column of the nodes, the id first."""
    graph_attributes: dict[str, AttributeValues]
    notes: list[str] = []
    """What was skipped or assumed, and is worth a look."""
    reading: Reading | None = None
