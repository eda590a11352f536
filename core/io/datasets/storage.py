"""The stored form of a dataset: one manifest, and packs of arrays and tables that it points into.

A pack is written once and never changes. Arrays are raw and aligned, so they can be memory-mapped;
tables are Arrow IPC. Later releases must go on reading every version of the manifest.
"""

import hashlib
import io
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO, Literal

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Dataset, Edges, Graph
from blockmotif.core.files import Files, scratch_file
from blockmotif.core.io.readers.raw import NodeIds
from blockmotif.schema.base import Record
from blockmotif.schema.reading import Join, Reading

MANIFEST = "dataset.json"
ALIGNMENT = 64
PACK_BYTES = 2**26  # mapped pages count as memory, so a large cohort takes several packs
_SHOWN = 10


@dataclass(slots=True)  # a cohort has hundreds of thousands
class Blob:
    pack: str
    offset: int
    size: int
    dtype: str
    digest: str


class StoredTable(Record):
    """A node or subjects table as it was uploaded, kept for the graphs that may be added."""

    name: str
    content: Blob


class StoredGraph(Record):
    name: str
    file: str = ""
    read_as: str
    attributes: dict[str, str] = {}
    own_attributes: dict[str, str] | None = None
    """Those that its file gave, once a subjects table has added others."""
    layer: int | None = None
    source: Blob
    target: Blob
    weight: Blob
    weight_name: str | None = None
    weight_range: tuple[float, float] | None = None
    mutual: bool = False
    """Whether each edge stands for both directions in a directed dataset."""
    own_nodes: Blob
    """The nodes that the file gave, which `source` and `target` number."""
    ids: NodeIds = "listed"
    spare_nodes: int = 0
    nodes: Blob
    """The nodes with their labels."""
    node_count: int
    node_rows: Blob | None = None
    loops: int = 0
    repeats: int = 0
    zeros: int = 0

    def stated_attributes(self) -> dict[str, str]:
        return self.attributes if self.own_attributes is None else self.own_attributes

    def edge_count(self, directed: bool) -> int:
        stored = self.source.size // np.dtype(self.source.dtype).itemsize
        return stored * (2 if directed and self.mutual else 1)

    def edges_digest(self, directed: bool) -> str:
        blobs = [self.source, self.target, self.weight, self.node_rows]
        return digest_of([blob and blob.digest for blob in blobs], directed and self.mutual)


class Manifest(Record):
    version: Literal[1] = 1
    digest: str
    directed: bool
    directed_reason: str
    name: str | None = None
    graphs: list[StoredGraph]
    options: dict[str, object] = {}
    node_table: StoredTable | None = None
    subjects_table: StoredTable | None = None
    joins: list[Join] = []

    def reading(self) -> Reading:
        files = list(dict.fromkeys(graph.file for graph in self.graphs if graph.file))
        return Reading(
            name=self.name,
            files=files[:_SHOWN],
            file_count=len(files),
            read_as=list(dict.fromkeys(graph.read_as for graph in self.graphs))[:_SHOWN],
            weights=sorted({g.weight_name for g in self.graphs if g.weight_name})[:_SHOWN],
            direction=self.directed_reason,
            joins=self.joins,
        )

    def blobs(self) -> Iterator[Blob]:
        yield from (table.content for table in (self.node_table, self.subjects_table) if table)
        for g in self.graphs:
            yield from filter(
                None, (g.source, g.target, g.weight, g.own_nodes, g.nodes, g.node_rows)
            )


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


class Pack:
    """Gathers many arrays in one file, so that they cost one write to durable storage."""

    def __init__(self, files: Files) -> None:
        self._files, self._key = files, ""
        self._file: IO[bytes] | None = None
        self._draft = ExitStack()
        self._written: dict[str, Blob] = {}
        self._last_table: tuple[pl.DataFrame, Blob] | None = None

    def add_array(self, array: Array) -> Blob:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        hasher = hashlib.sha256(array.dtype.str.encode())
        hasher.update(array.data)
        digest = hasher.hexdigest()
        if digest not in self._written:
            file = self._file or self._start()
            file.write(bytes(-file.tell() % ALIGNMENT))
            self._written[digest] = Blob(
                pack=self._key,
                offset=file.tell(),
                size=array.nbytes,
                dtype=array.dtype.str,
                digest=digest,
            )
            file.write(array.data)
            if file.tell() > PACK_BYTES:
                self.store()
        return self._written[digest]

    def add_bytes(self, content: bytes) -> Blob:
        return self.add_array(np.frombuffer(content, np.uint8))

    def add_table(self, table: pl.DataFrame) -> Blob:
        if not (self._last_table and self._last_table[0] is table):
            # Gathered afresh and at the oldest level, equal tables give equal bytes and digests.
            buffer, level = io.BytesIO(), pl.CompatLevel.oldest()
            whole = table[np.arange(len(table))] if table.width > 1 else table
            whole.rechunk().write_ipc(buffer, compression="lz4", compat_level=level)
            self._last_table = table, self.add_bytes(buffer.getvalue())
        return self._last_table[1]

    def _start(self) -> IO[bytes]:
        self._key = f"packs/{uuid.uuid4().hex}"  # so that a stale attempt overwrites nothing
        self._path = self._draft.enter_context(scratch_file())
        self._file = self._draft.enter_context(self._path.open("wb"))
        return self._file

    def store(self) -> None:
        if self._file:
            self._file.close()
            self._files.put(self._key, self._path)
        self.close()

    def close(self) -> None:
        self._file = None
        self._draft.close()


@contextmanager
def writing_pack(files: Files) -> Iterator[Pack]:
    with closing(Pack(files)) as pack:
        yield pack
        pack.store()


class Packs:
    """Reads blobs. The last few stay at hand, since a job comes back to the same ones."""

    def __init__(self, files: Files, elsewhere: Mapping[str, Files] | None = None) -> None:
        @lru_cache(4)
        def mapped(key: str) -> Array:
            return np.asarray(np.memmap((elsewhere or {}).get(key, files).path(key), mode="r"))

        self._mapped = mapped
        self._decoded = lru_cache(2)(
            lambda key, start, size: pl.read_ipc(mapped(key)[start : start + size].tobytes())
        )

    def array(self, blob: Blob) -> Array:
        if not blob.size:
            return np.empty(0, blob.dtype)
        return self._mapped(blob.pack)[blob.offset : blob.offset + blob.size].view(blob.dtype)

    def table(self, blob: Blob) -> pl.DataFrame:
        return self._decoded(blob.pack, blob.offset, blob.size).clone()

    def scan(self, blob: Blob) -> pl.LazyFrame:
        return pl.scan_ipc(self.array(blob).tobytes())


def load_manifest(files: Files) -> Manifest:
    return Manifest.model_validate_json(files.path(MANIFEST).read_bytes())


def open_dataset(files: Files) -> Dataset:
    manifest, packs = load_manifest(files), Packs(files)
    graphs = [
        Graph(
            name=stored.name,
            attributes=stored.attributes,
            edge_count=stored.edge_count(manifest.directed),
            nodes_digest=stored.nodes.digest,
            edges_digest=stored.edges_digest(manifest.directed),
            scan_nodes=partial(packs.scan, stored.nodes),
            load_edges=partial(_load_edges, packs, stored, manifest.directed),
            stored_range=stored.weight_range,
        )
        for stored in manifest.graphs
    ]
    return Dataset(graphs, manifest.directed, manifest.digest, files, manifest.reading())


def _load_edges(packs: Packs, stored: StoredGraph, directed: bool) -> Edges:
    blobs = stored.source, stored.target, stored.weight
    source, target, weight = (packs.array(blob) for blob in blobs)
    if directed and stored.mutual:
        source, target = np.concatenate([source, target]), np.concatenate([target, source])
        weight = np.tile(weight, 2)
    node_rows = packs.array(stored.node_rows) if stored.node_rows else None
    return Edges(source, target, weight, node_rows)
