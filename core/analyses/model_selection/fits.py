"""Models of any resolution as partitions of the finest cells, and their BICs (Eq. 7)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from blockmotif.core.arrays import Array, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.model import ModelSpec

_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Partition:
    group: Ints
    """For each of the finest cells, or -1 where no graph has pairs."""
    blocks: int

    @cached_property
    def parameters(self) -> int:
        return int(self.group.max()) + 1

    @cached_property
    def _members(self) -> csr_array:
        cells = np.flatnonzero(self.group >= 0)
        entries = (np.ones(len(cells), np.int64), (self.group[cells], cells))
        return csr_array(entries, shape=(self.parameters, len(self.group)))

    def sum(self, values: Array) -> Array:
        """From rows of cells to rows of groups."""
        return np.asarray(self._members @ values.T).T


@dataclass(frozen=True)
class Fit:
    """Arrays with an entry for each row of counts."""

    log_likelihood: Floats
    parameters: Ints
    bic: Floats


@dataclass(frozen=True)
class Observed:
    """Counts, by row and finest cell, that each row's own probabilities are fitted to."""

    blocks: Blocks
    levels: Sequence[str]
    edges: Array
    pairs: Array
    penalty: Floats
    """What one parameter costs in each row."""

    @classmethod
    def of(cls, blocks: Blocks, levels: Sequence[str], edges: Ints, pairs: Ints) -> "Observed":
        return cls(blocks, levels, edges, pairs, np.log(np.maximum(pairs.sum(axis=1), 1)))

    @cached_property
    def _usable(self) -> Array:
        return np.asarray(self.pairs.any(axis=0))

    def sbm(self) -> Partition:
        return Partition(np.where(self._usable, self._usable.cumsum() - 1, -1), len(self.blocks))

    def erdos_renyi(self) -> Partition:
        return Partition(np.where(self._usable, 0, -1), 1)

    def partition(self, spec: ModelSpec) -> Partition:
        blocks, cell = self._cells_under(spec.levels)
        usable = np.bincount(cell[self._usable], minlength=blocks.cell_count) > 0
        group = compile_model(spec, blocks, usable).group[cell]
        return Partition(np.where(self._usable, group, -1), len(blocks))

    def fit(self, partition: Partition) -> Fit:
        step = max(_VALUES_AT_ONCE // self.blocks.cell_count, 1)
        likelihoods, parameters = [], []
        for rows in (slice(start, start + step) for start in range(0, len(self.edges), step)):
            pairs = partition.sum(self.pairs[rows])
            likelihoods.append(log_likelihood(partition.sum(self.edges[rows]), pairs))
            parameters.append(np.count_nonzero(pairs, axis=1))
        likelihood, number = np.concatenate(likelihoods), np.concatenate(parameters)
        return Fit(likelihood, number, number * self.penalty - 2 * likelihood)

    def _cells_under(self, levels: Sequence[str]) -> tuple[Blocks, Ints]:
        if list(levels) == list(self.levels):
            return self.blocks, np.arange(self.blocks.cell_count)
        places = [self.levels.index(level) for level in levels]
        paths = [tuple(path[place] for place in places) for path in self.blocks.paths]
        blocks = Blocks.in_order(paths, directed=self.blocks.directed)
        block = np.array([blocks.index[path] for path in paths])
        source, target = self.blocks.ends
        return blocks, blocks.cell_of[block[source], block[target]]


def log_likelihood(edges: Array, pairs: Array) -> Floats:
    """At its maximum, with a probability for each entry of the last axis."""
    density = np.minimum(ratio(edges, pairs), 1)
    return np.asarray(
        (xlogy(edges, density) + pairs * xlogy(1 - density, 1 - density)).sum(axis=-1)
    )
