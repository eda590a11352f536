"""Joining a node table to the nodes that a graph's own file gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.datasets.label_tables import Table, without_repeats
from blockmotif.core.io.readers.grid import counts_rows
from blockmotif.core.io.readers.names import find_column, is_id_name
from blockmotif.core.io.readers.raw import NodeIds
from blockmotif.core.io.readers.values import INTEGER, as_ids, require_exact
from blockmotif.schema.attributes import find_node_attribute
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some

_ROW_NUMBERS = ("", "#", "x", "index", "unnamed: 0", "no", "no.", "row")


class TableError(InputError):
    """The table is at fault, whichever graph showed it."""


@dataclass(frozen=True)
class Joined:
    nodes: pl.DataFrame
    rows: Array | None = None
    """The row in `nodes` of each of the graph's own nodes, unless it is the same."""
    notes: Sequence[str] = ()


@dataclass
class NodeTable:
    table: Table
    options: DatasetOptions
    _keyed: dict[int, tuple[pl.DataFrame, pl.Enum]] = field(default_factory=dict)

    def join(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        if self.options.join_on:
            return self._look_up(own, self.options.join_on)
        if ids == "numbered":
            names = own.to_series()
            key = self._key(None if counts_rows(names) else names)
            same = len(own) == len(self.table) and self._holds(key, names)
            ids = "listed" if same else "positions"
        if ids == "positions" or self._is_label_list(own.to_series()):
            return self._by_order(own, ids)
        return self._by_id(own, ids)

    def _keyed_by(self, key: int) -> tuple[pl.DataFrame, pl.Enum]:
        if key not in self._keyed:
            table = self.table
            if key and self._has_row_numbers and table.names[0].lower() in ("", "unnamed: 0"):
                frame = table.without(0).frame(key - 1)
            else:
                frame = table.frame(key)
            try:
                if len(blank := frame.to_series().is_null().arg_true()):
                    raise InputError(f"Line {table.lines[blank[0]]} has no id. Give it one.")
                require_exact(frame.to_series())
                frame = without_repeats(frame, 1, table.lines, "node")
            except InputError as error:
                hint = f" If {frame.columns[0]!r} is not the id, name that in `node_id`."
                raise TableError(f"{error}{hint}") from None
            self._keyed[key] = frame, pl.Enum(frame.to_series())
        return self._keyed[key]

    @cached_property
    def _has_row_numbers(self) -> bool:
        names, columns = self.table.names, self.table.columns
        return len(names) > 1 and names[0].lower() in _ROW_NUMBERS and counts_rows(columns[0])

    def _holds(self, column: int, ids: pl.Series) -> bool:
        return ids.is_in(as_ids(self.table.columns[column]).implode()).all()

    def _key(self, ids: pl.Series | None) -> int:
        """The first column, unless that cannot hold ids or only numbers the rows."""
        table = self.table
        if self.options.node_id:
            return find_column(self.options.node_id, table.names, "node_id")
        named = [index for index, name in enumerate(table.names) if is_id_name(name)]
        if len(named) == 1 and table.columns[0].n_unique() < len(table):
            return named[0]
        if not self._has_row_numbers:
            return 0
        distinct = [i for i in (*named, 1) if as_ids(table.columns[i]).n_unique() == len(table)]
        fitting = [i for i in distinct if ids is None or self._holds(i, ids)]
        if fitting and fitting[0] in named:
            return fitting[0]
        if ids is None or not fitting:
            return 0
        if self._holds(0, ids) and not as_ids(table.columns[0]).equals(as_ids(table.columns[1])):
            raise TableError(
                f"Its ids may be the row numbers or {table.names[1]!r}. "
                f'Set `node_id` to "0" or {table.names[1]!r}.'
            )
        return 1

    def _rows(self, key: int, own: pl.DataFrame, name: str, what: str) -> pl.Series:
        frame, numbering = self._keyed_by(key)
        ids = own[name] if name == own.columns[0] else as_ids(own[name])
        rows = ids.cast(numbering, strict=False).to_physical()
        if rows.null_count() > ids.null_count():
            missing = ids.filter(rows.is_null()).drop_nulls().unique(maintain_order=True)
            raise InputError(
                f"The node table lacks the {what} {quote_some(missing, 5)}. "
                + self._remedy(ids.drop_nulls(), frame.to_series(), own)
            )
        return rows

    def _remedy(self, ids: pl.Series, listed: pl.Series, own: pl.DataFrame) -> str:
        if ids.str.contains(INTEGER).all():
            numbers, known = (side.cast(pl.Int64, strict=False) for side in (ids, listed))
            for shift, word in (-1, "higher"), (1, "lower"):
                if (numbers + shift).is_in(known.implode()).all(ignore_nulls=False):
                    return (
                        f"The graph's ids look shifted by one: 1 {word} than the table's, as when "
                        "one counts from 0 and the other from 1. Renumber the table."
                    )
        for column, name in enumerate(self.table.names):
            if self._holds(column, ids):
                return f"Its column {name!r} has them all; if that is the id, set `node_id` to it."
        for attribute in own.get_columns()[1:]:
            if attribute.is_in(listed.implode()).all(ignore_nulls=False):
                return f"It has the graph's {attribute.name}; set `join_on` to {attribute.name!r}."
        return (
            f"Its ids look like {quote_some(listed.head(3))}. List every node, in the same "
            "spelling. If a first row was misread, set `header` or `node_columns`."
        )

    def _by_id(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        key = self._key(own.to_series())
        frame, rows = (
            self._keyed_by(key)[0],
            self._rows(key, own, own.columns[0], "nodes").to_numpy(),
        )
        notes = []
        if ids == "listed" and len(frame) > len(own):
            notes.append(
                "The node table lists nodes that the file does not; they count as isolated. "
                'To leave them out, set `join_on` to "id".'
            )
        if extra := [name for name in own.columns[1:] if name not in frame.columns]:
            places = pl.Series(np.full(len(frame), len(own))).scatter(rows, np.arange(len(own)))
            padded = pl.concat([own[extra], own[extra].clear(1)])
            frame = frame.hstack(padded[places])
        return Joined(frame, None if np.array_equal(rows, np.arange(len(frame))) else rows, notes)

    def _look_up(self, own: pl.DataFrame, attribute: str) -> Joined:
        name = find_node_attribute(attribute, own.columns)
        key = None if self.options.node_id else self.table.find(name.lower())
        key = self._key(as_ids(own[name]).drop_nulls()) if key is None else key
        found = self._keyed_by(key)[0][self._rows(key, own, name, f"{name} values")][:, 1:]
        return Joined(own.with_columns(c for c in found if c.name != own.columns[0]))

    def _is_label_list(self, ids: pl.Series) -> bool:
        """One column holds labels, in the order of the nodes, unless it holds the ids."""
        if len(self.table.names) > 1 or self.options.node_id or is_id_name(self.table.names[0]):
            return False
        values = as_ids(self.table.columns[0])
        return values.n_unique() < len(values) or not ids.is_in(values.implode()).any()

    def _by_order(self, own: pl.DataFrame, ids: NodeIds) -> Joined:
        if ids == "ends":
            return self._by_number(own.to_series())
        if len(own) != len(self.table):
            raise InputError(
                f"It has {len(own):,} nodes, and the node table has {len(self.table):,} rows. "
                "Labels without ids go by order, so give one for each node. If a list starts with "
                "a header, give that name in `node_columns`."
            )
        if ids == "positions" and len(self.table.names) > 1:
            key = self._key(None)
            listed = as_ids(self.table.columns[key])
            is_key = self.options.node_id or is_id_name(self.table.names[key])
            if is_key or (listed.n_unique() == len(listed) and not listed.has_nulls()):
                return self._keyed_in_order(key)
        labels = self.table.frame(None)
        return Joined(own.with_columns(c.alias("id_1") if c.name == "id" else c for c in labels))

    def _keyed_in_order(self, key: int) -> Joined:
        frame = self._keyed_by(key)[0]
        if len(frame) < len(self.table):
            raise TableError("It lists a node twice. Give one row for each row of the matrix.")
        numbers = frame.to_series().cast(pl.Int64, strict=False)
        if not counts_rows(numbers):
            note = "The matrix was joined to the node table by row order, not by the table's ids."
            return Joined(frame, notes=[note])
        return Joined(frame)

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
