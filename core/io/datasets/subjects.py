"""Graph attributes: from BIDS file names, and from a subjects table."""

import re
from collections.abc import Sequence

from blockmotif.core.io.datasets.label_tables import Table, without_repeats
from blockmotif.core.io.datasets.naming import named_graph
from blockmotif.core.io.datasets.storage import StoredGraph
from blockmotif.schema.errors import InputError, quote_some

Row = dict[str, str | None]
_SUBJECT = ("participant_id", "participant", "subject_id", "subject", "sub", "id")
_SESSION = ("ses", "session_id", "session")


def add_attributes(graphs: Sequence[StoredGraph], table: Table, optional: set[str]) -> list[str]:
    """Give each graph its row, which only the `optional` ones may lack. Returns notes."""
    notes = []
    if (column := table.find("graph")) is not None:
        rows = _by_graph(graphs, table, column)
    else:
        rows = _by_subject(graphs, table)
        is_stack = len({graph.file for graph in graphs}) == 1 and len(graphs) == len(table) > 1
        if is_stack and not any(rows):
            rows = list(table.frame(None).to_dicts())
            notes.append("Its rows were joined to the stack of graphs by order.")
    pairs = list(zip(graphs, rows, strict=True))
    if lacking := [
        graph.name for graph, row in pairs if row is None and graph.name not in optional
    ]:
        raise InputError(
            f"It has no row for the graphs {quote_some(lacking, 5)}. Give each a row, under its "
            "`participant_id` (the sub-X in its file name) or under its name in a `graph` column."
        )
    for graph, row in pairs:
        for name, value in (row or {}).items():
            if value is not None:
                graph.attributes["participant_id" if name.lower() == _SUBJECT[0] else name] = value
            elif name not in ("participant_id", "ses"):
                graph.attributes.pop(name, None)
    return notes


def _by_graph(graphs: Sequence[StoredGraph], table: Table, column: int) -> list[Row | None]:
    frame = without_repeats(table.frame(column), 1, table.lines, "graph")
    names = {graph.name for graph in graphs}
    rows = {named_graph(row.pop(frame.columns[0]) or "", names): row for row in frame.to_dicts()}
    _require_one_spelling(len(rows), len(frame))
    return [rows.get(graph.name) for graph in graphs]


def _by_subject(graphs: Sequence[StoredGraph], table: Table) -> list[Row | None]:
    """A table with a row for each session is joined on the session too."""
    frame = table.frame(table.find(*_SUBJECT) or 0)
    keys = frame.columns[:1]
    if all("ses" in graph.attributes for graph in graphs) and not frame[keys].is_unique().all():
        keys += [name for name in frame.columns[1:] if name.lower() in _SESSION][:1]
    frame = frame[[*keys, *(name for name in frame.columns if name not in keys)]]
    frame = without_repeats(frame, len(keys), table.lines, "subject")
    rows = {tuple(_bare(row[key]) for key in keys): row for row in frame.to_dicts()}
    _require_one_spelling(len(rows), len(frame))

    def row_of(graph: StoredGraph) -> Row | None:
        subject, session = graph.attributes.get("participant_id"), graph.attributes.get("ses")
        for name in filter(None, [subject, graph.name, graph.name.partition("_")[0]]):
            if row := rows.get((_bare(name), _bare(session))[: len(keys)]):
                kept = {name: row[name] for name in frame.columns[len(keys) :]}
                return {"participant_id": subject or row[keys[0]], **kept}
        return None

    return [row_of(graph) for graph in graphs]


def _bare(value: str | None) -> str:
    """Spreadsheets drop the zeros of 007, and people the sub- of sub-007."""
    return re.sub(r"^(sub-|ses-)?(0+(?=\d+$))?", "", value or "")


def _require_one_spelling(distinct: int, listed: int) -> None:
    if distinct < listed:
        raise InputError("It lists one subject or graph in two spellings. Keep one row for each.")
