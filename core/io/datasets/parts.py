"""Reading the uploaded graph files, in parts that can run on any worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from blockmotif.core.context import Context
from blockmotif.core.io.datasets.findings import Findings, ReadGraph
from blockmotif.core.io.datasets.naming import bids_attributes, graph_name
from blockmotif.core.io.datasets.packs import Pack, writing_pack
from blockmotif.core.io.datasets.storage import StoredGraph, StoredTable
from blockmotif.core.io.readers import archives
from blockmotif.core.io.readers.graphs import read_graphs
from blockmotif.core.io.readers.names import session_column, subject_column
from blockmotif.core.io.readers.raw import RawGraph, require_size
from blockmotif.core.io.readers.simplify import filler_of, simplify
from blockmotif.schema.datasets import DatasetOptions, UploadedFile
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.folders import is_chosen, role_of

STAGE = "reading files"
PART_BYTES = 32 * 2**20
_MOST_PARTS = 32  # each opens its zip anew, in a time that grows with the members


@dataclass(frozen=True)
class Source:
    file: UploadedFile
    size: int
    member: int | None = None
    """Its place in a zip, whose members can be read apart."""


def budget_of(context: Context) -> archives.Budget:
    return archives.Budget(context.limits.max_expanded_bytes, context.memory_bytes)


def require_few_graphs(count: int, context: Context) -> None:
    if count > context.limits.max_graphs:
        raise LimitError(
            f"The dataset has more than the limit of {context.limits.max_graphs:,} graphs. "
            "Split it, or ask the operator to raise max_graphs."
        )


def plan_parts(
    files: Sequence[UploadedFile], options: DatasetOptions, context: Context
) -> list[list[Source]]:
    """Every worker repeats this, so it opens only the files that are named as zips."""
    sources, budget, graphs = [], budget_of(context), 0
    for file in files:
        if members := _members(file, context):
            for index, (name, size) in enumerate(members):
                is_graph = role_of(name) == "graph" and not name.endswith("/")
                if not is_graph or is_chosen(name, options.files):
                    sources.append(Source(file, size, index))
                    budget.spend(size)
                    graphs += is_graph
        elif is_chosen(file.name, options.files):
            is_compressed = file.name.lower().endswith(("gz", ".bz2", ".xz"))
            sources.append(Source(file, file.size * (4 if is_compressed else 1)))
            graphs += 1
        require_few_graphs(graphs, context)
    parts: list[list[Source]] = []
    room, most = 0, max(PART_BYTES, budget.spent // _MOST_PARTS)
    for source in sources:
        if source.size > room or not parts:
            parts.append([])
            room = most
        parts[-1].append(source)
        room -= source.size
    return parts


def _members(file: UploadedFile, context: Context) -> list[tuple[str, int]]:
    if not file.name.lower().endswith(".zip"):
        return []
    try:
        return archives.zip_listing(context.output_files.path(file.key))
    except InputError:
        return []  # the part that reads it will say what is wrong


def read_part(sources: Sequence[Source], options: DatasetOptions, context: Context) -> Findings:
    with writing_pack(context.output_files) as pack:
        reader = _Reader(pack, options, context)
        for index, (file, group) in enumerate(groupby(sources, lambda source: source.file)):
            context.progress(STAGE, index / len(sources))
            with reader.findings.blaming(file.name):
                reader.read_upload(file, [s.member for s in group if s.member is not None])
    return reader.findings.model_copy(update={"expanded_bytes": reader.budget.spent})


class _Reader:
    def __init__(self, pack: Pack, options: DatasetOptions, context: Context) -> None:
        self.pack, self.options, self.context = pack, options, context
        self.findings, self.budget = Findings(), budget_of(context)

    def read_upload(self, file: UploadedFile, indices: Sequence[int]) -> None:
        path = self.context.output_files.path(file.key)
        kind = "zip" if indices else archives.is_archive(path, file.name)
        if kind is None:
            self._read_file(path, file.name, file.name)
            return
        if kind == "zip":
            members = archives.zip_members(path, indices)
        else:
            members = archives.tar_members(path, self.budget)
        for name, opener in members:
            self._read_member(name, opener, f"{file.name}/{name}")

    def _read_member(self, name: str, opener: archives.Opener, file: str) -> None:
        role = role_of(name)
        if role == "document":
            self.findings.notes.append((file, "It is no graph file, and was skipped."))
        elif role != "junk" and (role != "graph" or is_chosen(name, self.options.files)):
            with self.findings.blaming(file), archives.expanded(opener, self.budget) as path:
                if role == "graph":
                    self._read_file(path, name, file)
                else:
                    content = self.pack.add_bytes(path.read_bytes())
                    self.findings.tables.append((role, StoredTable(name=file, content=content)))

    def _read_file(self, path: Path, name: str, file: str) -> None:
        stem, named = (
            graph_name(name, with_folders=self.options.graph_names == "path"),
            bids_attributes(name),
        )
        with archives.decompressed(path, self.budget) as (plain, kind):
            for raw in read_graphs(plain, kind, self.options, self.context.limits):
                self.findings.graphs.append(self._store(raw, stem, file, named))
                self.findings.notes += [(file, note) for note in raw.notes]
                require_few_graphs(
                    len(self.findings.graphs) + len(self.findings.faults), self.context
                )

    def _store(self, raw: RawGraph, name: str, file: str, named: dict[str, str]) -> ReadGraph:
        simple = simplify(raw, self.options.directed, self.options.no_edge_value)
        require_size(self.context.limits, nodes=len(raw.nodes), edges=len(simple.edges))
        if not len(simple.edges):
            self.findings.notes.append((file, "A graph in it has no edges."))
        weight_range = simple.edges.weight_range()
        nodes = self.pack.add_table(raw.nodes)
        stored = StoredGraph(
            name=name if raw.label is None else f"{name}_{raw.label}",
            file=file,
            read_as=raw.read_as,
            attributes=named | _with_identity(raw.attributes),
            layer=raw.layer,
            source=self.pack.add_array(simple.edges.source),
            target=self.pack.add_array(simple.edges.target),
            weight=self.pack.add_array(simple.edges.weight),
            weight_name=raw.weight_name,
            weight_range=weight_range,
            mutual=simple.mutual,
            own_nodes=nodes,
            ids=raw.ids,
            spare_nodes=raw.spare_nodes,
            nodes=nodes,
            node_count=len(raw.nodes),
            loops=simple.loops,
            repeats=simple.repeats,
            zeros=simple.zeros,
        )
        return ReadGraph(
            stored=stored,
            listing=simple.listing,
            declared_directed=raw.declared_directed,
            is_matrix=raw.is_matrix,
            is_unnamed=raw.ids == "positions"
            or (raw.ids == "numbered" and raw.nodes[0, 0] in ("0", "1")),
            has_weights=raw.weight is not None,
            filler=filler_of(simple.edges, weight_range[0]),
        )


def _with_identity(attributes: dict[str, str]) -> dict[str, str]:
    """A file's own columns of subjects and sessions count as sub- and ses- in its name do."""
    names = tuple(attributes)
    columns = {"participant_id": subject_column(names), "ses": session_column(names)}
    return {key: attributes[name] for key, name in columns.items() if name} | attributes
