"""Graphs from the formats that list their nodes with attributes: GraphML, GEXF and GML."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from blockmotif.core.io.readers.edge_rows import EdgeTable, Rows
from blockmotif.core.io.readers.names import find_column, plain_names, weight_column
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.values import as_ids, as_labels, as_weights
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some


@dataclass
class Attribute:
    rows: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    default: list[str] = field(default_factory=list)
    """One value or none."""

    def add(self, row: int, value: str) -> None:
        self.rows.append(row)
        self.values.append(value)

    def column(self, length: int) -> pl.Series:
        column = pl.repeat(next(iter(self.default), None), length, dtype=pl.String, eager=True)
        if not (self.rows and length):
            return column
        return column.scatter(self.rows, pl.Series(self.values, dtype=pl.String))


@dataclass
class Attributed:
    directed: bool | None = None
    ids: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    edge_directions: list[bool | None] = field(default_factory=list)
    """Of the edges that state their own."""
    node_attributes: dict[str, Attribute] = field(default_factory=lambda: defaultdict(Attribute))
    edge_attributes: dict[str, Attribute] = field(default_factory=lambda: defaultdict(Attribute))


def graphs_of(graph: Attributed, kind: str, options: DatasetOptions) -> Iterator[RawGraph]:
    nodes, count = _nodes(graph), len(graph.sources)
    attributes = {name: a for name, a in graph.edge_attributes.items() if a.rows or a.default}
    names = list(attributes)
    if not count:
        options = options.model_copy(update={"where": {}, "split_by": None, "columns": None})
    table = EdgeTable(names, cache(lambda index: attributes[names[index]].column(count)), options)
    ends = [_numbers(each, nodes["id"]) for each in (graph.sources, graph.targets)]
    wanted = options.columns.weight if options.columns else None
    if wanted is None or wanted is False:
        weight = weight_column(names) if wanted is None else None
    else:
        weight = find_column(wanted, names, "columns.weight")

    def graph_of(rows: Rows) -> RawGraph:
        def place(row: int) -> str:
            row = rows.place(row)
            return f"The edge from {graph.sources[row]!r} to {graph.targets[row]!r}"

        source, target = (rows.of(end).to_numpy() for end in ends)
        raw = RawGraph(nodes, "listed", source, target, None, f"{kind}, no weights")
        raw.declared_directed = _direction(graph, options)
        if weight is not None:
            raw.weight = as_weights(rows.of(table.column(weight)), options, place)
            raw.weight_name, raw.read_as = names[weight], f"{kind}, weights in {names[weight]!r}"
        elif wanted is None and names:
            raw.notes.append(
                f"Every edge weighs 1. To weigh by one of {quote_some(names)}, "
                "set `columns.weight`."
            )
        return table.finished(raw, rows, [weight])

    return map(graph_of, table.graphs())


def _nodes(graph: Attributed) -> pl.DataFrame:
    ids = as_ids(pl.Series(graph.ids, dtype=pl.String))
    if ids.is_empty() or ids.has_nulls():
        raise InputError("It has no nodes, or one without an id. Check that the export finished.")
    if len(repeated := ids.filter(~ids.is_first_distinct())):
        raise InputError(f"It lists the nodes {quote_some(repeated)} twice. Keep one of each.")
    columns = as_labels([each.column(len(ids)) for each in graph.node_attributes.values()])
    names = plain_names(["id", *graph.node_attributes])
    return pl.DataFrame({n: c for n, c in zip(names, [ids, *columns], strict=True) if c.count()})


def _numbers(ends: list[str], ids: pl.Series) -> pl.Series:
    spelt = pl.Series(ends, dtype=pl.String)
    numbers = spelt.cast(pl.Enum(ids), strict=False)
    if numbers.has_nulls():
        numbers = as_ids(spelt).cast(pl.Enum(ids), strict=False)
    if numbers.has_nulls():
        unknown = spelt.filter(numbers.is_null()).unique(maintain_order=True)
        raise InputError(f"Its edges end at {quote_some(unknown)}, not among its nodes. Add them.")
    return numbers.to_physical()


def _direction(graph: Attributed, options: DatasetOptions) -> bool | None:
    stated = set(graph.edge_directions)
    if len(graph.edge_directions) < len(graph.sources) or not stated:
        stated.add(graph.directed)
    if len(stated) > 1 and options.directed is not False:
        raise InputError(
            "It mixes directed and undirected edges. Set `directed` to false, or write each "
            "undirected edge as two directed ones.",
            {"directed": [False]},
        )
    return stated.pop() if len(stated) == 1 else None
