"""The stored form of a dataset: one manifest, and packs of arrays and tables that it points into.

A pack is written once and never changes. Arrays are raw and aligned, so they can be memory-mapped;
tables are Arrow IPC. Later releases must go on reading every version of the manifest.
"""

import hashlib
import io
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Literal

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Dataset, Edges, Graph
from blockmotif.core.files import Files
from blockmotif.core.io.readers.raw import NodeIds
from blockmotif.schema.base import Record
from blockmotif.schema.reading import Join, Reading

MANIFEST = "dataset.json"
_ALIGNMENT = 64
_SHOWN = 10


class Blob(Record):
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
    graphs: list[StoredGraph]
    options: dict[str, object] = {}
    node_table: StoredTable | None = None
    subjects_table: StoredTable | None = None
    joins: list[Join] = []

    def reading(self) -> Reading:
        files = list(dict.fromkeys(graph.file for graph in self.graphs if graph.file))
        return Reading(
            files=files[:_SHOWN],
            file_count=len(files),
            read_as=list(dict.fromkeys(graph.read_as for graph in self.graphs))[:_SHOWN],
            weights=sorted({g.weight_name for g in self.graphs if g.weight_name})[:_SHOWN],
            direction=self.directed_reason,
            joins=self.joins,
        )

    def packs(self) -> set[str]:
        blobs = [t.content for t in (self.node_table, self.subjects_table) if t]
        blobs += [
            b for g in self.graphs for b in (g.source, g.own_nodes, g.nodes, g.node_rows) if b
        ]
        return {blob.pack for blob in blobs}


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


class Pack:
    """Gathers many arrays in one file, so that they cost one write to durable storage."""

    def __init__(self, key: str, file: IO[bytes]) -> None:
        self._key, self._file = key, file
        self._written: dict[str, Blob] = {}

    def add_array(self, array: Array) -> Blob:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        hasher = hashlib.sha256(array.dtype.str.encode())
        hasher.update(array.data)
        digest = hasher.hexdigest()
        if digest not in self._written:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            self._written[digest] = Blob(
                pack=self._key,
                offset=self._file.tell(),
                size=array.nbytes,
                dtype=array.dtype.str,
                digest=digest,
            )
            self._file.write(array.data)
        return self._written[digest]

    def add_bytes(self, content: bytes) -> Blob:
        return self.add_array(np.frombuffer(content, np.uint8))

    def add_table(self, table: pl.DataFrame) -> Blob:
        # At the oldest level equal tables give equal bytes, and so equal digests.
        buffer = io.BytesIO()
        table.rechunk().write_ipc(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
        return self.add_bytes(buffer.getvalue())


@contextmanager
def writing_pack(files: Files) -> Iterator[Pack]:
    key = f"packs/{uuid.uuid4().hex}"  # so that a stale attempt at the same work overwrites nothing
    with tempfile.NamedTemporaryFile(prefix="blockmotif-") as file:
        pack = Pack(key, file)
        yield pack
        file.flush()
        if pack._written:
            files.put(key, Path(file.name))


class Packs:
    """Reads blobs. The last few stay at hand, since a job comes back to the same ones."""

    def __init__(self, files: Files) -> None:
        mapped = lru_cache(4)(lambda key: np.asarray(np.memmap(files.path(key), mode="r")))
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
