"""Reading the uploaded graph files, in parts that can run on any worker."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from blockmotif.core.context import Context
from blockmotif.core.io.datasets.naming import bids_attributes, graph_name
from blockmotif.core.io.datasets.storage import Pack, StoredGraph, StoredTable, writing_pack
from blockmotif.core.io.readers import archives
from blockmotif.core.io.readers.graphs import read_graphs
from blockmotif.core.io.readers.raw import RawGraph, require_size
from blockmotif.core.io.readers.simplify import Listing, simplify
from blockmotif.schema.base import Record
from blockmotif.schema.datasets import DatasetOptions, UploadedFile
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.folders import TableRole, role_of

STAGE = "reading files"
PART_BYTES = 32 * 2**20


class ReadGraph(Record):
    stored: StoredGraph
    listing: Listing
    declared_directed: bool | None
    is_matrix: bool


class Findings(Record):
    """What a part found."""

    graphs: list[ReadGraph] = []
    tables: list[tuple[TableRole, StoredTable]] = []
    notes: list[tuple[str, str]] = []
    faults: list[tuple[str, str]] = []
    expanded_bytes: int = 0

    @contextmanager
    def blaming(self, file: str) -> Iterator[None]:
        """Go on after a bad file, so that one error can list them all. A limit ends the work."""
        try:
            yield
        except LimitError as error:
            raise LimitError(f"{file}: {error}") from None
        except InputError as error:
            self.faults.append((file, str(error)))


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


def plan_parts(files: Sequence[UploadedFile], context: Context) -> list[list[Source]]:
    """Every worker repeats this, so it opens only the files that are named as zips."""
    require_few_graphs(len(files), context)
    sources, budget = [], budget_of(context)
    for file in files:
        sizes = _member_sizes(file, context) if file.name.lower().endswith(".zip") else []
        budget.spend(sum(sizes))
        members = [Source(file, size, index) for index, size in enumerate(sizes)]
        is_compressed = file.name.lower().endswith(("gz", ".bz2", ".xz"))
        sources += members or [Source(file, file.size * (4 if is_compressed else 1))]
    parts: list[list[Source]] = []
    room = 0
    for source in sources:
        if source.size > room or not parts:
            parts.append([])
            room = PART_BYTES
        parts[-1].append(source)
        room -= source.size
    return parts


def _member_sizes(file: UploadedFile, context: Context) -> list[int]:
    path = context.output_files.path(file.key)
    try:
        return archives.zip_sizes(path) if archives.is_archive(path, file.name) == "zip" else []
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
        kind = archives.is_archive(path, file.name)
        if kind is None:
            self._read_file(path, file.name, file.name)
            return
        if kind == "zip":
            members = archives.zip_members(path, indices or range(len(archives.zip_sizes(path))))
        else:
            members = archives.tar_members(path, self.budget)
        for name, opener in members:
            self._read_member(name, opener, f"{file.name}/{name}")

    def _read_member(self, name: str, opener: archives.Opener, file: str) -> None:
        role = role_of(name)
        if role == "document":
            self.findings.notes.append((file, "It is no graph file, and was skipped."))
        elif role != "junk":
            with self.findings.blaming(file), archives.expanded(opener, self.budget) as path:
                if role == "graph":
                    self._read_file(path, name, file)
                else:
                    content = self.pack.add_bytes(path.read_bytes())
                    self.findings.tables.append((role, StoredTable(name=file, content=content)))

    def _read_file(self, path: Path, name: str, file: str) -> None:
        with archives.decompressed(path, self.budget) as (plain, kind):
            for raw in read_graphs(plain, kind, self.options, self.context.limits):
                self.findings.graphs.append(self._store(raw, name, file))
                self.findings.notes += [(file, note) for note in raw.notes]
                require_few_graphs(
                    len(self.findings.graphs) + len(self.findings.faults), self.context
                )

    def _store(self, raw: RawGraph, path: str, file: str) -> ReadGraph:
        simple = simplify(raw, self.options.directed)
        require_size(self.context.limits, nodes=len(raw.nodes), edges=len(simple.edges))
        if not len(simple.edges):
            self.findings.notes.append((file, "A graph in it has no edges."))
        name = graph_name(path, with_folders=self.options.graph_names == "path")
        nodes = self.pack.add_table(raw.nodes)
        stored = StoredGraph(
            name=name if raw.layer is None else f"{name}_{raw.layer}",
            file=file,
            read_as=raw.read_as,
            attributes=bids_attributes(path),
            source=self.pack.add_array(simple.edges.source),
            target=self.pack.add_array(simple.edges.target),
            weight=self.pack.add_array(simple.edges.weight),
            weight_range=simple.edges.weight_range(),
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
        )
