"""Where cells lie in the matrix of blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Ints
from blockmotif.core.graphs.blocks import Blocks

Paths = Sequence[list[str]] | pl.Series

MOST_DOTS = 500
"""Along a side of a matrix. With more blocks, a dot stands for several cells."""
_JOINT = "\0"  # which no label holds


@dataclass(frozen=True)
class Grid:
    """Where each of a list of cells lies in the matrix."""

    blocks: Blocks
    rows: Ints
    columns: Ints
    labels: Mapping[str, str] = field(default_factory=dict)
    """Other names for some labels."""
    levels: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        sources: Paths,
        targets: Paths,
        directed: bool,
        labels: Mapping[str, str] | None = None,
        levels: Sequence[str] = (),
    ) -> Self:
        ends = [
            pl.Series(end, dtype=pl.List(pl.String)).list.join(_JOINT) for end in (sources, targets)
        ]
        paths = (tuple(key.split(_JOINT)) for end in ends for key in end.unique())
        blocks = Blocks.in_order(paths, directed=directed)
        keys = pl.Enum([_JOINT.join(path) for path in blocks.paths])
        rows, columns = (end.cast(keys).to_physical().to_numpy().astype(np.int64) for end in ends)
        return cls(blocks, rows, columns, labels or {}, levels)

    def label(self, text: str) -> str:
        return self.labels.get(text, text)

    def spread(self, values: Array, blank: object) -> Array:
        """An undirected cell shows on both sides of the diagonal."""
        size = len(self.blocks)
        matrix = np.full((size, size, *values.shape[1:]), blank, values.dtype)
        matrix[self.rows, self.columns] = values
        if not self.blocks.directed:
            matrix[self.columns, self.rows] = values
        return matrix
