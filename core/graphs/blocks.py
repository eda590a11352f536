"""Blocks, the cells between them, and the counts in those cells."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.graphs.sliced import by_rows
from blockmotif.core.ordering import natural_order

BlockPath = tuple[str, ...]
PATH_SEPARATOR = " / "


@dataclass(frozen=True)
class Blocks:
    """Cells run row by row: over the whole matrix if directed, else over its upper triangle."""

    paths: tuple[BlockPath, ...]
    directed: bool

    @classmethod
    def in_order(cls, paths: Iterable[BlockPath], *, directed: bool) -> "Blocks":
        ordered = sorted(set(paths), key=lambda path: [natural_order(label) for label in path])
        return cls(tuple(ordered), directed)

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def cell_count(self) -> int:
        return len(self) ** 2 if self.directed else len(self) * (len(self) + 1) // 2

    @cached_property
    def index(self) -> dict[BlockPath, int]:
        return {path: block for block, path in enumerate(self.paths)}

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The two blocks of each cell."""
        if self.directed:
            return np.divmod(np.arange(self.cell_count), len(self))
        source, target = np.triu_indices(len(self))
        return source, target

    @cached_property
    def cell_of(self) -> Ints:
        """The cell from one block to another, as a matrix; symmetric if undirected."""
        source, target = self.ends
        cells = np.empty((len(self), len(self)), np.int64)
        cells[target, source] = cells[source, target] = np.arange(self.cell_count)
        return cells

    def pairs(self, sizes: Ints) -> Ints:
        """The node pairs in each cell, from block sizes along the last axis."""
        source, target = self.ends
        pairs = sizes[..., source] * sizes[..., target]
        pairs[..., source == target] = sizes * (sizes - 1) // (1 if self.directed else 2)
        return pairs

    def cell_paths(self) -> list[tuple[BlockPath, BlockPath]]:
        source, target = self.ends
        return [
            (self.paths[a], self.paths[b])
            for a, b in zip(source.tolist(), target.tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Counts:
    """Arrays with a row for each graph and a column for each cell. Treat them as read-only.

    From `count(..., sliced=True)` each may be a `Sliced`."""

    blocks: Blocks
    names: Sequence[str]
    subjects: Sequence[str]
    attributes: Sequence[Mapping[str, str]]
    edges: Ints
    pairs: Ints
    """A broadcast view of one row, where all graphs have the same block sizes. `edges` may be one
    too."""
    weights: Floats | None = None
    """The sum of the edges' weights, if it was asked for."""
    scans: Ints | None = None
    """How many graphs each row sums, once some are merged."""

    def take(self, rows: Ints) -> "Counts":
        def picked(values: Array) -> Array:
            if isinstance(values, np.ndarray) and not values.strides[0]:
                return np.broadcast_to(values[0], (len(rows), values.shape[1]))
            return by_rows(values, lambda some: some[rows])

        return Counts(
            blocks=self.blocks,
            names=[self.names[row] for row in rows],
            subjects=[self.subjects[row] for row in rows],
            attributes=[self.attributes[row] for row in rows],
            edges=picked(self.edges),
            pairs=picked(self.pairs),
            weights=None if self.weights is None else picked(self.weights),
            scans=None if self.scans is None else self.scans[rows],
        )

    def by_subject(self) -> "Counts":
        return self.merged(self.subjects)

    def merged(self, keys: Sequence[Hashable]) -> "Counts":
        """Sum the scans of one subject that have equal keys, with the attributes they agree on."""
        scans: dict[Hashable, list[int]] = {}
        for row, key in enumerate(keys):
            scans.setdefault(key, []).append(row)
        if len(scans) == len(self.subjects):
            return self
        order, sizes = np.concatenate(list(scans.values())), list(map(len, scans.values()))
        starts = np.cumsum(sizes) - sizes

        def summed(values: Array) -> Array:
            if isinstance(values, np.ndarray) and not values.strides[0] and len(set(sizes)) == 1:
                return np.broadcast_to(values[0] * sizes[0], (len(scans), values.shape[1]))
            return by_rows(values, lambda some: np.add.reduceat(some[order], starts))

        def shared(rows: list[int]) -> dict[str, str]:
            first, *others = (self.attributes[row] for row in rows)
            return {k: v for k, v in first.items() if all(o.get(k) == v for o in others)}

        return Counts(
            blocks=self.blocks,
            names=[(self.names if len(x) == 1 else self.subjects)[x[0]] for x in scans.values()],
            subjects=[self.subjects[rows[0]] for rows in scans.values()],
            attributes=[shared(rows) for rows in scans.values()],
            edges=summed(self.edges),
            pairs=summed(self.pairs),
            weights=None if self.weights is None else summed(self.weights),
            scans=np.array(sizes),
        )
