"""The options of an upload, in plain words. A menu's values are JSON."""

from blockmotif.service.pages.form import Field


def _menu(name: str, label: str, options: dict[str, str]) -> Field:
    return Field("menu", name, label, [""], {"": "As the files show"} | options)


def _text(name: str, label: str, hint: str = "") -> Field:
    return Field("text", name, label, [""], hint=hint)


_LAYOUTS = {
    '"edges"': "A row for each connection",
    '"matrix"': "A matrix",
    '"wide"': "A row for each subject",
}
_BY_ORDER = {"false": "None: go by the order of the rows"}
_MISSING = {'"no_edge"': "Means no connection", '"one"': "Counts as 1"}

OFFERED = [
    _menu("directed", "Direction", {"true": "Directed", "false": "Undirected"}),
    _menu("layout", "Layout", _LAYOUTS),
    _menu("header", "First row", {"true": "Holds names", "false": "Holds data"}),
    _menu("transpose", "A matrix runs", {"false": "From row to column", "true": "Column to row"}),
    _text("columns.weight", "Column of weights"),
    _text("variable", "Sheet or MATLAB variable"),
    _text("node_id", "Column of ids in the node labels"),
    _text("node_columns", "Names for node labels without a header", "Such as: id, name"),
    _text("join_on", "Attribute to look nodes up by", "For labels that are given by region"),
]
_ON_REFUSAL = [
    _text("columns", "Columns of the two ends, counted from 0"),
    _text("columns.source", "Column of sources"),
    _text("columns.target", "Column of targets"),
    _menu("columns.weight", "Column of weights", {"false": "None: every row counts once"}),
    _text("where", "Keep only the rows with"),
    _menu("split_by", "Make a network for each", {"false": "No: merge all rows"}),
    _text("files", "Read only the files"),
    _menu("rescans", "A subject's several files", {"true": "Are scans of the same thing"}),
    _menu("comments", "Lines that start with # or %", {"true": "Comments", "false": "Data"}),
    _menu("decimal", "Decimal mark", {'"."': "A point", '","': "A comma"}),
    _menu("missing_weight", "A missing weight", _MISSING),
    _menu("no_edge_value", "The weight that means no connection", {"false": "None does"}),
    _menu("spellings", "Labels spelt alike", {'"merge"': "Are one", '"keep"': "Are different"}),
    _menu("node_names", "The list of node names", {"false": "None of these"}),
    _menu("stack_axis", "Subjects lie along", {'"first"': "The first axis", '"last"': "The last"}),
    _menu("graph_names", "Name networks by", {'"file"': "File", '"path"': "Folder and file"}),
    _menu("node_id", "Column of ids in the node labels", _BY_ORDER),
    _menu("subject_id", "Column of ids in the table of subjects", _BY_ORDER),
]
WORDS = {each.name: {"label": each.label, "values": each.options} for each in OFFERED + _ON_REFUSAL}
"""For the choices that a refusal offers. Any other option is shown by its name."""
