"""Applying a dataset's node table and subjects table to its graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from blockmotif.core.context import Context
from blockmotif.core.io.datasets.findings import Findings
from blockmotif.core.io.datasets.id_columns import TableError
from blockmotif.core.io.datasets.label_tables import Table, guessed_names, read_table_grid, table_of
from blockmotif.core.io.datasets.naming import named_graph
from blockmotif.core.io.datasets.nodes import NodeTable
from blockmotif.core.io.datasets.packs import Pack, Packs
from blockmotif.core.io.datasets.storage import Manifest, StoredGraph, StoredTable
from blockmotif.core.io.datasets.subjects import add_attributes, find_rows
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.values import trimmed
from blockmotif.schema.datasets import DatasetOptions, UploadedFile
from blockmotif.schema.errors import InputError
from blockmotif.schema.folders import TableRole
from blockmotif.schema.reading import Join

Graphs = Sequence[StoredGraph]
How = tuple[str | None, str | None]
"""A join's column, and what that was matched with."""


@dataclass
class Labeller:
    base: Manifest | None
    """The dataset that is extended. A new table may leave its graphs out."""
    added: Graphs
    options: DatasetOptions
    context: Context
    pack: Pack
    packs: Packs
    findings: Findings
    joins: list[Join] = field(default_factory=list)
    row_of: dict[str, int] = field(default_factory=dict)
    """By graph, a number that is equal for those that share a row of the subjects table."""

    @property
    def earlier(self) -> Graphs:
        return self.base.graphs if self.base else []

    def apply(self, role: TableRole, upload: UploadedFile | None) -> StoredTable | None:
        """A new table applies to every graph, and the extended dataset's to the added ones."""
        label = {"nodes": self._label_nodes, "subjects": self._label_subjects}[role]
        stored = self._new_table(role, upload)
        graphs = [*self.earlier, *self.added] if stored else self.added
        if self.base and not stored:
            stored = self.base.node_table if role == "nodes" else self.base.subjects_table
            self.joins += [join for join in self.base.joins if join.table == role]
        if stored and graphs:
            self.context.progress(f"reading {role}", 0)
            if upload:
                content = self.context.output_files.path(upload.key).read_bytes()
            else:
                content = self.packs.array(stored.content).tobytes()
            with self.findings.blaming(stored.name):
                grid = read_table_grid(content, self.options, self.context)
                self.findings.notes += [(stored.name, note) for note in grid.notes]
                for column, to in label(grid, graphs):
                    join = Join(table=role, file=stored.name, column=column, to=to)
                    self.joins += [] if join in self.joins else [join]
        return stored

    def _new_table(self, role: TableRole, upload: UploadedFile | None) -> StoredTable | None:
        findings = self.findings
        archived = [table for found, table in findings.tables if found == role]
        if upload:
            findings.notes += [(t.name, f"It was skipped in favour of `{role}`.") for t in archived]
            content = self.context.output_files.path(upload.key).read_bytes()
            return StoredTable(name=upload.name, content=self.pack.add_bytes(content))
        several = f"The upload has several such tables. Send one, as `{role}`."
        findings.faults += [(table.name, several) for table in archived[1:]]
        findings.notes += [(t.name, f"It was read as the `{role}` table.") for t in archived]
        return archived[0] if archived else None

    def _label_subjects(self, grid: Grid, graphs: Graphs) -> Iterator[How]:
        found = find_rows(
            graphs, table_of(grid, grid.top if grid.width == 1 else None), self.options
        )
        add_attributes(graphs, found.rows, {graph.name for graph in self.earlier})
        self.row_of = {graph.name: id(row) for graph, row in zip(graphs, found.rows, strict=True)}
        if found.column is None:
            self.findings.notes.append((graphs[0].file, "The subjects' rows were joined by order."))
        yield found.column, found.to

    def _label_nodes(self, grid: Grid, graphs: Graphs) -> Iterator[How]:
        table = table_of(grid, self.options.node_columns or guessed_names(grid))
        for rows, members in self._tables_by_graph(table, graphs):
            yield from self._join(NodeTable(rows, self.options), members)

    def _tables_by_graph(self, table: Table, graphs: Graphs) -> Iterator[tuple[Table, Graphs]]:
        """Rows whose `graph` is blank apply to every graph."""
        column = table.find("graph")
        if column is None or len(table.names) == 1:
            yield table, graphs
            return
        names, earlier = ({graph.name for graph in each} for each in (graphs, self.earlier))
        cells = trimmed(table.columns[column]).to_frame("graph").with_row_index()
        groups = cells.group_by("graph").agg("index")
        rows: dict[str | None, list[pl.Series]] = {}
        for cell, indices in zip(groups["graph"], groups["index"], strict=True):
            rows.setdefault(cell and named_graph(cell, names), []).append(indices)
        for graph in graphs:
            if found := rows.get(graph.name, []) + rows.get(None, []):
                yield table.without(column).take(pl.concat(found).sort()), [graph]
            elif graph.name not in earlier:
                message = "The node table's `graph` column does not name it. Add its rows."
                self.findings.faults.append((graph.file, message))

    def _join(self, table: NodeTable, graphs: Graphs) -> Iterator[How]:
        """Graphs with the same nodes are joined once, and a shared table is stored once."""
        alike: dict[object, list[StoredGraph]] = {}
        for graph in graphs:
            alike.setdefault((graph.own_nodes.digest, graph.ids, graph.spare_nodes), []).append(
                graph
            )
        for members in alike.values():
            first, files = members[0], [graph.file or graph.name for graph in members]
            own = self.packs.table(first.own_nodes)
            try:
                joined = table.join(own.head(len(own) - first.spare_nodes), first.ids)
            except TableError:
                raise
            except InputError as error:
                self.findings.blame(files, error)
                continue
            self.findings.notes += [(file, note) for file in files for note in joined.notes]
            nodes = self.pack.add_table(joined.nodes)
            narrow = np.min_scalar_type(len(joined.nodes))
            rows = None if joined.rows is None else self.pack.add_array(joined.rows.astype(narrow))
            for graph in members:
                graph.nodes, graph.node_rows, graph.node_count = nodes, rows, len(joined.nodes)
            yield joined.column, joined.to
