"""Where cells lie in the matrix of blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from blockmotif.core.arrays import Array, Ints
from blockmotif.core.graphs.blocks import Blocks


@dataclass(frozen=True)
class Grid:
    """Where each of a list of cells lies in the matrix."""

    blocks: Blocks
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, sources: Sequence[list[str]], targets: Sequence[list[str]], directed: bool) -> Self:
        blocks = Blocks.in_order(map(tuple, chain(sources, targets)), directed=directed)
        index = blocks.index
        rows, columns = (
            np.array([index[tuple(path)] for path in end]) for end in (sources, targets)
        )
        return cls(blocks, rows, columns)

    def spread(self, values: Array, blank: object) -> Array:
        """An undirected cell shows on both sides of the diagonal."""
        size = len(self.blocks)
        matrix = np.full((size, size, *values.shape[1:]), blank, values.dtype)
        matrix[self.rows, self.columns] = values
        if not self.blocks.directed:
            matrix[self.columns, self.rows] = values
        return matrix
