"""Joining a node table to the nodes that a graph's own file gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.datasets.id_columns import (
    TableError,
    column_holding,
    column_numbering,
    default_column,
    places_in,
)
from blockmotif.core.io.datasets.label_tables import Table, without_repeats
from blockmotif.core.io.datasets.lookup_tables import without_background
from blockmotif.core.io.readers.grid import counts_rows
from blockmotif.core.io.readers.names import find_column, is_id_name
from blockmotif.core.io.readers.raw import NodeIds
from blockmotif.core.io.readers.values import INTEGER, as_ids, require_exact
from blockmotif.schema.attributes import find_node_attribute
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some


@dataclass(frozen=True)
class Joined:
    nodes: pl.DataFrame
    rows: Array | None = None
    """The row in `nodes` of each of the graph's own nodes, unless it is the same."""
    notes: Sequence[str] = ()
    column: str | None = None
    to: str | None = None


@dataclass
class NodeTable:
    table: Table
    options: DatasetOptions
    _keyed: dict[int, tuple[pl.DataFrame, pl.Enum]] = field(default_factory=dict)

    def join(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        if self.options.join_on:
            return self._look_up(own, self.options.join_on)
        names = own.to_series()
        by_place = ids == "positions" or (ids == "numbered" and counts_rows(names))
        if self._regions:
            regions, background = self._regions
            if len(own) == len(regions.table) if by_place else not names.is_in(background).any():
                return regions.join(own, ids)
        if by_place or self.options.node_id is False or self._is_label_list(names):
            return self._by_order(own, "positions" if ids == "numbered" else ids)
        if ids == "numbered" and not self._shares_names(names):
            return self._by_order(own, "positions")
        return self._by_attribute(own) or self._by_id(own, ids)

    @cached_property
    def _regions(self) -> "tuple[NodeTable, list[str]] | None":
        found = without_background(self.table)
        return found and (NodeTable(found[0], self.options), found[1])

    def _shares_names(self, names: pl.Series) -> bool:
        """Then a name that the table lacks is a slip, and no reason to go by order."""
        columns = map(self.table.ids, range(len(self.table.names)))
        least = len(names) if names.str.contains(INTEGER).all() else 1
        return any(names.is_in(column.implode()).sum() >= least for column in columns)

    def _key(self, ids: pl.Series | None) -> int:
        if self.options.node_id:
            return find_column(self.options.node_id, self.table.names, "node_id")
        found = None if ids is None else column_holding(self.table, ids)
        return default_column(self.table) if found is None else found

    def _frame(self, key: int) -> pl.DataFrame:
        table, frame = self.table, self.table.frame(key)
        try:
            if len(blank := frame.to_series().is_null().arg_true()):
                raise InputError(f"Line {table.lines[blank[0]]} has no id. Give it one.")
            require_exact(frame.to_series())
            return without_repeats(frame, 1, table.lines, "node")
        except InputError as error:
            hint = f" If {frame.columns[0]!r} is not the id, name that in `node_id`."
            raise TableError(f"{error}{hint}") from None

    def _rows(
        self, key: int, own: pl.DataFrame, name: str, what: str
    ) -> tuple[pl.DataFrame, pl.Series]:
        """The table in the order of its ids, so that its own order changes no seeded result."""
        if key not in self._keyed:
            frame = self._frame(key).sort(pl.first().str.len_bytes(), pl.first())
            self._keyed[key] = frame, pl.Enum(frame.to_series())
        frame, numbering = self._keyed[key]
        ids = own[name] if name == own.columns[0] else as_ids(own[name])
        rows = ids.cast(numbering, strict=False).to_physical()
        if rows.null_count() > ids.null_count():
            missing = ids.filter(rows.is_null()).drop_nulls().unique(maintain_order=True)
            remedy, choices = self._remedy(ids.drop_nulls(), frame.to_series(), own)
            raise InputError(
                f"The node table lacks the {what} {quote_some(missing, 5)}. {remedy}", choices
            )
        return frame, rows

    def _remedy(
        self, ids: pl.Series, listed: pl.Series, own: pl.DataFrame
    ) -> tuple[str, dict[str, list[str]]]:
        if ids.str.contains(INTEGER).all():
            numbers, known = (side.cast(pl.Int64, strict=False) for side in (ids, listed))
            for shift, word in (-1, "higher"), (1, "lower"):
                if (numbers + shift).is_in(known.implode()).all(ignore_nulls=False):
                    return (
                        f"The graph's ids look shifted by one: 1 {word} than the table's, as when "
                        "one counts from 0 and the other from 1. Renumber the table."
                    ), {}
        for column, name in enumerate(self.table.names):
            if self.table.holds(column, ids):
                remedy = (
                    f"Its column {name!r} has them all; if that is the id, set `node_id` to it."
                )
                return remedy, {"node_id": [name]}
        for attribute in own.get_columns()[1:]:
            if attribute.is_in(listed.implode()).all(ignore_nulls=False):
                remedy = (
                    f"It has the graph's {attribute.name}; set `join_on` to {attribute.name!r}."
                )
                return remedy, {"join_on": [attribute.name]}
        return (
            f"Its ids look like {quote_some(listed.head(3))}. List every node, in the same "
            "spelling. If a first row was misread, set `header` or `node_columns`."
        ), {}

    def _by_attribute(self, own: pl.DataFrame) -> Joined | None:
        """igraph and others number the nodes as they write, and keep their names beside."""
        table, ids = self.table, own.to_series()
        for names in [] if self.options.node_id else own.get_columns()[1:]:
            is_name = not names.has_nulls() and names.str.contains(r"\pL").all()
            if (
                is_name
                and names.is_unique().all()
                and (column := column_holding(table, names)) is not None
            ):
                key = column_holding(table, ids)
                if key is None or (key == 0 and table.has_row_numbers):
                    return self._look_up(own, names.name)
                listed = ids.replace_strict(table.ids(key), table.ids(column))
                if table.names[column].lower() == names.name.lower() and not listed.equals(names):
                    raise InputError(
                        f"The node table gives its ids other values of {names.name!r}. Set "
                        f'`join_on` to "id" or {names.name!r}, whichever is right.',
                        {"join_on": ["id", names.name]},
                    )
        return None

    def _by_id(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        frame, found = self._rows(self._key(own.to_series()), own, own.columns[0], "nodes")
        rows, notes, column = found.to_numpy(), [], frame.columns[0]
        if ids != "ends" and len(frame) > len(own):
            notes.append(
                "The node table lists nodes that the file does not; they count as isolated. "
                'To leave them out, set `join_on` to "id".'
            )
        if extra := _not_in(frame, own.columns[1:]):
            places = pl.Series(np.full(len(frame), len(own))).scatter(rows, np.arange(len(own)))
            padded = pl.concat([own[extra], own[extra].clear(1)])
            frame = frame.hstack(padded[places])
        is_same = np.array_equal(rows, np.arange(len(frame)))
        return Joined(frame, None if is_same else rows, notes, column, "id")

    def _look_up(self, own: pl.DataFrame, attribute: str) -> Joined:
        name = find_node_attribute(attribute, own.columns)
        key = None if self.options.node_id else self.table.find(name.lower())
        key = self._key(as_ids(own[name]).drop_nulls()) if key is None else key
        frame, rows = self._rows(key, own, name, f"{name} values")
        found = frame[rows][:, 1:].drop(own.columns[0], strict=False)
        kept = own[[own.columns[0], *_not_in(found, own.columns[1:])]]
        return Joined(kept.with_columns(found), column=frame.columns[0], to=name)

    def _is_label_list(self, ids: pl.Series) -> bool:
        """One column holds labels, in the order of the nodes, unless it holds the ids."""
        if len(self.table.names) > 1 or self.options.node_id or is_id_name(self.table.names[0]):
            return False
        return not self.table.is_distinct(0) or not ids.is_in(self.table.ids(0).implode()).any()

    def _by_order(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        table = self.table
        if ids == "ends":
            return self._by_number(own.to_series())
        if len(own) != len(table):
            raise InputError(
                f"It has {len(own):,} nodes, and the node table has {len(table):,} rows. "
                "Labels without ids go by order, so give one for each node. If a list starts with "
                "a header, give that name in `node_columns`."
            )
        if ids != "positions" or len(table.names) == 1:
            return self._in_order(own, has_ids=False)
        column = column_numbering(table, self.options.node_id, "node_id")
        if column is None or (places := places_in(table, column)) is None:
            return self._in_order(own, has_ids=True)
        # The first column stays the id if it can, as a column of names does.
        key = (
            0
            if table.is_distinct(0) and not (self.options.node_id or table.has_nameless_numbers)
            else column
        )
        frame = NodeTable(table.take(pl.Series(places.argsort())), self.options)._frame(key)
        return Joined(frame, column=table.names[column] or "id", to="position")

    def _in_order(self, own: pl.DataFrame, *, has_ids: bool) -> Joined:
        table, key = self.table, self._key(None)
        is_named = self.options.node_id or is_id_name(table.names[key])
        if not (has_ids and (is_named or table.is_distinct(key))):
            labels = [c.alias("id_1") if c.name == "id" else c for c in table.frame(None)]
            return Joined(own.with_columns(labels))
        frame = self._frame(key)
        if len(frame) < len(table):
            raise TableError("It lists a node twice. Give one row for each row of the matrix.")
        if counts_rows(frame.to_series()):
            return Joined(frame)
        note = "The matrix was joined to the node table by row order, not by the table's ids."
        return Joined(frame, notes=[note])

    def _by_number(self, ids: pl.Series) -> Joined:
        """An edge list has no order but its ids, which must reach from the first to the last."""
        numbers, count = ids.cast(pl.Int64, strict=False), len(self.table)
        spans = [(0, count - 1), (1, count)]
        if not ids.str.contains(INTEGER).all() or (numbers.min(), numbers.max()) not in spans:
            raise InputError(
                f"Its ids ({quote_some(ids.head(1))} to {quote_some(ids.tail(1))}) do not number "
                f"the {count:,} labels of the node table from 0 or from 1. Give the table a header "
                "and a column of ids."
            )
        own = (pl.int_range(count, eager=True) + numbers[0]).cast(pl.String).to_frame("id")
        return Joined(self._by_order(own, "listed").nodes, (numbers - numbers[0]).to_numpy())


def _not_in(table: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """The table's columns replace the file's own, in any letter case."""
    taken = {name.casefold() for name in table.columns}
    return [name for name in names if name.casefold() not in taken]
