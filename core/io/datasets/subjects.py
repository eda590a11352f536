"""Giving each graph its row of the subjects table."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from blockmotif.core.io.datasets.id_columns import ambiguous, column_numbering, places_in
from blockmotif.core.io.datasets.label_tables import Table, without_repeats
from blockmotif.core.io.datasets.naming import named_graph
from blockmotif.core.io.datasets.storage import StoredGraph
from blockmotif.core.io.datasets.subject_keys import GraphKeys, bare, keys_of
from blockmotif.core.io.readers.names import find_column, session_column, squashed, subject_column
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some

Row = dict[str, str | None]
Match = tuple[str, bool] | None

_IDENTITY = ("participant_id", "ses")


@dataclass(frozen=True)
class SubjectRows:
    rows: list[Row | None]
    """For each graph. Graphs of one row share one object."""
    column: str | None = None
    to: str | None = None


def find_rows(graphs: Sequence[StoredGraph], table: Table, options: DatasetOptions) -> SubjectRows:
    wanted = options.subject_id
    is_stack = len({graph.file for graph in graphs}) == 1 and len(graphs) == len(table) > 1
    if wanted is None and (column := table.find("graph")) is not None:
        return _by_graph(graphs, table, column)
    keys = keys_of(graphs, is_stack)
    if wanted is not False and (found := _id_column(keys, table, wanted)):
        return _by_subject(keys, table, *found)
    both_have_ids = subject_column(tuple(table.names)) and "participant_id" in keys[0].own
    if not is_stack or (both_have_ids and wanted is None):
        return SubjectRows([None] * len(graphs))
    column = column_numbering(table, wanted, "subject_id")
    rows: list[Row | None] = list(table.frame(None).to_dicts())
    if column is None or (places := places_in(table, column)) is None:
        return SubjectRows(rows)
    return SubjectRows([rows[row] for row in places.argsort()], table.names[column], "position")


def add_attributes(
    graphs: Sequence[StoredGraph], rows: Sequence[Row | None], earlier: Collection[str]
) -> None:
    """A table replaces the one before. Only the `earlier` graphs may lack a row."""
    pairs = list(zip(graphs, rows, strict=True))
    lacking = [graph.name for graph, row in pairs if row is None and graph.name not in earlier]
    if lacking or not any(row is not None for row in rows):
        raise InputError(
            f"It has no row for the graphs {quote_some(lacking or earlier, 5)}. Give each a row, "
            "under the subject's id in its file name, or under its name in a `graph` column. "
            "If another column holds the ids, name it in `subject_id`."
        )
    headings = {name.casefold(): name for name in next(row for row in rows if row is not None)}
    is_correction = any(row is not None and graph.name in earlier for graph, row in pairs)
    for graph, row in pairs:
        graph.own_attributes = own = graph.stated_attributes()
        kept = own if row is not None else graph.attributes
        attributes = {
            name if name in _IDENTITY else headings.get(name.casefold(), name): value
            for name, value in kept.items()
            if not is_correction or name in (*own, *_IDENTITY) or name.casefold() in headings
        }
        for name, value in (row or {}).items():
            if value is not None:
                attributes["participant_id" if name.lower() == _IDENTITY[0] else name] = value
            elif name not in _IDENTITY:
                attributes.pop(name, None)
        subject = subject_column(tuple(row or ()))
        if subject in attributes and squashed(subject) != "id":
            attributes.setdefault("participant_id", attributes[subject])
        graph.attributes = attributes


def _by_graph(graphs: Sequence[StoredGraph], table: Table, column: int) -> SubjectRows:
    frame = without_repeats(table.frame(column), 1, table.lines, "graph")
    names = {graph.name for graph in graphs}
    rows = {named_graph(row.pop(frame.columns[0]) or "", names): row for row in frame.to_dicts()}
    _require_one_spelling(len(rows), len(frame))
    return SubjectRows([rows.get(graph.name) for graph in graphs], frame.columns[0], "name")


def _id_column(
    keys: Sequence[GraphKeys], table: Table, wanted: str | None
) -> tuple[int, list[Match]] | None:
    """The column that names the most graphs, which no other may contradict."""

    def matches(column: int) -> list[Match]:
        listed = set(map(bare, table.ids(column).drop_nulls()))
        return [each.find(listed, table.names[column]) for each in keys]

    if wanted:
        column = find_column(wanted, table.names, "subject_id")
        return (column, found) if any(found := matches(column)) else None
    usual = subject_column(tuple(table.names))
    if usual and squashed(usual) != "id" and any(found := matches(table.names.index(usual))):
        return table.names.index(usual), found
    fits = {
        i: found
        for i in range(len(table.names))
        if _may_hold_ids(table, i) and any(found := matches(i))
    }
    # A first column of numbers is the last resort, and none if they count the rows.
    counts_rows = table.has_nameless_numbers and places_in(table, 0) is not None
    if counts_rows or (len(fits) > 1 and not (_is_id_name(table, 0) or _is_worded(table, 0))):
        fits.pop(0, None)
    if not fits:
        return None
    best, *others = sorted(fits, key=lambda column: -sum(map(bool, fits[column])))
    for other in others:
        together = set(
            zip(*(map(bare, table.ids(column)) for column in (best, other)), strict=True)
        )
        pairs = zip(fits[best], fits[other], strict=True)
        if any(a and b and (a[0], b[0]) not in together for a, b in pairs):
            raise ambiguous(table, [best, other], "subject_id")
    return best, fits[best]


def _may_hold_ids(table: Table, column: int) -> bool:
    if column == 0:
        has_sessions = session_column(tuple(table.names)) is not None
        is_key = _is_id_name(table, 0) or has_sessions or table.is_distinct(0)
        return is_key and not table.has_row_numbers
    return _is_id_name(table, column) or (_is_worded(table, column) and table.is_distinct(column))


def _is_id_name(table: Table, column: int) -> bool:
    return bool(re.search("id$|subj|particip", squashed(table.names[column])))


def _is_worded(table: Table, column: int) -> bool:
    return table.ids(column).str.contains(r"\pL").any()


def _by_subject(
    keys: Sequence[GraphKeys], table: Table, column: int, found: Sequence[Match]
) -> SubjectRows:
    """A table with a row for each session is joined on the session too."""
    frame = table.frame(column)
    names = frame.columns[:1]
    session = (
        None if frame.to_series().is_unique().all() else session_column(tuple(frame.columns[1:]))
    )
    sessions: list[str | None] = [None] * len(keys)
    if session:
        listed = set(map(bare, frame[session]))
        sessions = [each.session(listed) for each in keys]
        names += [session] if all(sessions) else []
    frame = without_repeats(
        frame.select(*names, pl.exclude(names)), len(names), table.lines, "subject"
    )
    records = {tuple(bare(row[name]) for name in names): row for row in frame.to_dicts()}
    _require_one_spelling(len(records), len(frame))
    rows: dict[tuple[str, ...], Row] = {}

    def row_of(each: GraphKeys, match: tuple[str, bool], ses: str | None) -> Row | None:
        key = (match[0], ses or "")[: len(names)]
        if key in records and key not in rows:
            record, stated = records[key], None if match[1] else each.own.get("participant_id")
            kept = [*frame.columns[len(names) :], *(names[1:] if "ses" not in each.own else [])]
            rows[key] = {
                "participant_id": stated or record[names[0]],
                **{n: record[n] for n in kept},
            }
        return rows.get(key)

    joined = [m and row_of(k, m, s) for k, m, s in zip(keys, found, sessions, strict=True)]
    to = "participant_id" if "participant_id" in keys[0].own else "name"
    return SubjectRows(joined, " and ".join(names), to)


def _require_one_spelling(distinct: int, listed: int) -> None:
    if distinct < listed:
        raise InputError("It lists one subject or graph in two spellings. Keep one row for each.")
