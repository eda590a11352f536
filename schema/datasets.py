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
    split_by: Literal[False] | Texts | None = None
    """Columns whose values divide a table of edges into graphs. With `false`, all rows merge."""
    files: Texts | None = None
    """Patterns such as `*_relmat.tsv`: only the graph files that match one are read."""
    rescans: bool = False
    """Whether differently named graphs of one subject are scans of the same thing."""
    layout: Literal["edges", "matrix", "wide"] | None = None
    transpose: bool | None = None
    """Whether a matrix's columns are the sources. By default only if its corner says so."""
    header: bool | None = None
    """Whether the first row of a graph's table holds names."""
    comments: bool | None = None
    """Whether lines that start with # or % are comments."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of weights such as 1,234."""
    missing_weight: Literal["error", "no_edge", "one"] = "error"
    """What a weight that is absent, NaN or NA means."""
    no_edge_value: Literal[False] | float | None = None
    """A weight such as -1 that stands for no edge. With `false`, every weight is what it says."""
    spellings: Literal["merge", "keep"] | None = None
    """Whether labels such as `patient` and `Patient.` are one."""
    variable: Text | None = None
    """The array of a .mat or .npz file, or the sheet of a workbook."""
    node_names: Literal[False] | Text | None = None
    """The list that names the nodes of that array, or `false` for none."""
    stack_axis: Literal["first", "last"] | None = None
    """Where the subjects are in an n x n x n array."""
    graph_names: Literal["file", "path"] = "file"
    """With `path`, the folders of an archive are part of each graph's name."""
    node_columns: Texts | None = None
    """Names for a node table that has no header."""
    node_id: Literal[False] | Text | None = None
    """The node table's column of ids. With `false`, its rows go by order."""
    subject_id: Literal[False] | Text | None = None
    """The same for the subjects table."""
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
