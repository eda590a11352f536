"""Applying a dataset's node table and subjects table to its graphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from blockmotif.core.context import Context
from blockmotif.core.io.datasets.label_tables import Table, read_table_grid, table_of
from blockmotif.core.io.datasets.naming import named_graph
from blockmotif.core.io.datasets.nodes import NodeTable, TableError
from blockmotif.core.io.datasets.parts import Findings
from blockmotif.core.io.datasets.storage import (
    Blob,
    Pack,
    Packs,
    StoredGraph,
    StoredTable,
)
from blockmotif.core.io.datasets.subjects import add_attributes
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.values import trimmed
from blockmotif.schema.datasets import DatasetOptions, UploadedFile
from blockmotif.schema.errors import InputError
from blockmotif.schema.folders import TableRole

Graphs = Sequence[StoredGraph]


@dataclass
class Labeller:
    earlier: Graphs
    """Those of the dataset that is extended. A new table may leave them out."""
    added: Graphs
    options: DatasetOptions
    context: Context
    pack: Pack
    findings: Findings

    def apply(
        self, role: TableRole, upload: UploadedFile | None, inherited: StoredTable | None
    ) -> StoredTable | None:
        """A new table applies to every graph, and the extended dataset's to the added ones."""
        label: Callable[[Grid, Graphs], list[str]] = {
            "nodes": self._label_nodes,
            "subjects": self._label_subjects,
        }[role]
        files, new = self.context.output_files, self._new_table(role, upload)
        stored, graphs = (new, [*self.earlier, *self.added]) if new else (inherited, self.added)
        if stored and (graphs or new):
            self.context.progress(f"reading {role}", 0)
            if upload:
                content = files.path(upload.key).read_bytes()
            else:
                content = Packs(files).array(stored.content).tobytes()
            with self.findings.blaming(stored.name):
                notes = label(read_table_grid(content, self.options, self.context), graphs)
                self.findings.notes += [(stored.name, note) for note in notes]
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

    def _label_subjects(self, grid: Grid, graphs: Graphs) -> list[str]:
        table = table_of(grid, grid.top if grid.width == 1 else None)
        return table.notes + add_attributes(graphs, table, {graph.name for graph in self.earlier})

    def _label_nodes(self, grid: Grid, graphs: Graphs) -> list[str]:
        table = table_of(grid, self.options.node_columns)
        for rows, members in self._tables_by_graph(table, graphs):
            self._join(NodeTable(rows, self.options), members)
        return table.notes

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

    def _join(self, table: NodeTable, graphs: Graphs) -> None:
        """Graphs with the same nodes are joined once, and a shared table is stored once."""
        alike: dict[object, list[StoredGraph]] = {}
        for graph in graphs:
            alike.setdefault((graph.own_nodes.digest, graph.ids, graph.spare_nodes), []).append(
                graph
            )
        packs = Packs(self.context.output_files)
        last: tuple[pl.DataFrame, Blob] | None = None
        for members in alike.values():
            first, files = members[0], [graph.file or graph.name for graph in members]
            own = packs.table(first.own_nodes)
            try:
                joined = table.join(own.head(len(own) - first.spare_nodes), first.ids)
            except TableError:
                raise
            except InputError as error:
                self.findings.faults += [(file, str(error)) for file in files]
                continue
            self.findings.notes += [(file, note) for file in files for note in joined.notes]
            if last is None or last[0] is not joined.nodes:
                last = joined.nodes, self.pack.add_table(joined.nodes)
            narrow = np.min_scalar_type(len(joined.nodes))
            rows = None if joined.rows is None else self.pack.add_array(joined.rows.astype(narrow))
            for graph in members:
                graph.nodes, graph.node_rows, graph.node_count = last[1], rows, len(joined.nodes)
