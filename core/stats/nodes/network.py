"""A graph with groups of cells to compare, and its sums of squares over edges and over nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array

from blockmotif.core.arrays import Array, Bools, Floats, Ints, ratio, slices

_CHUNK = 65_536


@dataclass(frozen=True)
class Network:
    """Two graphs stand as one, with no edges between them."""

    adjacency: coo_array
    """Without loops. An undirected edge stands once, in either order."""
    block: Ints
    """Each node's block."""
    source: Ints
    """This and `target` are the blocks of each cell, which has at least one pair of nodes."""
    target: Ints
    group: Ints
    """Each cell's group, from 0. The null is that the cells of a group have one mean."""
    directed: bool
    kind: Ints
    """For each block: the first of those that are copies of it."""
    pair: Ints | None = None
    """For each node: a number from 0 that it shares with one node in each copy of its block, or
    -1 if it has no homologues."""
    binary: bool = True
    """Whether edges are only present or absent, and so cannot vary in a complete cell."""
    partners: tuple[csr_array, csr_array] | None = None
    """Where only some pairs count: the `count_by_node` of those."""

    @cached_property
    def signed(self) -> bool:
        return bool(self.adjacency.data.min(initial=0) < 0 < self.adjacency.data.max(initial=0))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.block, minlength=len(self.kind))

    @cached_property
    def pairs(self) -> Floats:
        if self.partners is not None:
            return np.asarray(self._by_node(self.partners).sum(axis=0) / 2)
        inside = self.source == self.target
        ordered = self.sizes[self.source] * (self.sizes[self.target] - inside)
        return np.asarray(ordered / (1 if self.directed else 1 + inside))

    @cached_property
    def shares(self) -> Floats:
        """Each cell's share of its group's pairs."""
        return np.asarray(self.pairs / self.by_group(self.pairs)[self.group])

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self._sums[0] / self.pairs)

    @cached_property
    def variances(self) -> Floats:
        """Among the pairs of each cell, where a pair without an edge counts as 0."""
        squares = self._sums[1] - self.pairs * self.means**2
        return ratio(np.maximum(squares, 0), self.pairs - 1)

    @cached_property
    def by_node(self) -> csr_array:
        """The total of each node's edges in each cell, in shape (nodes, cells). Where nodes differ
        in their pairs, it is net of what those lead one to expect."""
        sums = count_by_node(self.adjacency, self.block, len(self.kind), directed=self.directed)
        if self.partners is None:
            return self._by_node(sums)
        return csr_array(self._by_node(sums) - self._by_node(self.partners) * self.means)

    def by_group(self, of_cells: Array) -> Floats:
        return np.asarray(np.bincount(self.group, of_cells), float)

    def node_variances(self) -> Floats:
        """The variance of each cell's total, judged by the nodes at its source and its target."""
        found = _variance_of_total(self.by_node, self.block, self.sizes)
        return np.array([found[end, np.arange(len(end))] for end in (self.source, self.target)])

    def node_covariances(self, coefficients: Floats) -> csr_array:
        """What shared and homologous nodes add to the variance of each group's weighted sum of
        cell totals, in shape (kinds, groups)."""
        unit, stratum, sizes = self._units
        by_unit = indicator(unit, len(stratum)) @ self.by_node
        found = self._covariances(by_unit, stratum, sizes, coefficients)
        return indicator(np.tile(self.kind, 2), len(self.kind)) @ found

    def edge_covariances(self, coefficients: Floats) -> Floats:
        """The same for homologous edges, for each group."""
        if self.pair is None:
            return np.zeros(self.group.max() + 1)
        unit, stratum, sizes = self._units
        matched = (self.pair >= 0)[np.array(self.adjacency.coords)].all(axis=0)
        ends = unit[np.array(self.adjacency.coords)[:, matched]]
        ends = ends if self.directed else np.sort(ends, axis=0)
        dyads, dyad = np.unique(ends[0] * len(stratum) + ends[1], return_inverse=True)
        first, second = stratum[np.array(np.divmod(dyads, len(stratum)))]
        strata, dyad_stratum = np.unique(first * len(sizes) + second, return_inverse=True)
        first, second = np.divmod(strata, len(sizes))
        dyad_sizes = sizes[first] * (sizes[second] - (first == second))
        dyad_sizes = dyad_sizes / (1 if self.directed else 1 + (first == second))
        cell, shape = self._cells_of(matched), (len(dyads), len(self.group))
        by_dyad = _matrix(self.adjacency.data[matched].astype(float), dyad, cell, shape)
        found = self._covariances(by_dyad, dyad_stratum, dyad_sizes, coefficients)
        return np.asarray(found.sum(axis=0))

    @cached_property
    def _units(self) -> tuple[Ints, Ints, Ints]:
        """Homologues are one unit. Each node's unit, each unit's stratum and each stratum's size:
        a stratum holds the single nodes of a block, or the homologues of a kind."""
        nodes = len(self.block)
        pair = np.full(nodes, -1) if self.pair is None else self.pair
        stratum = np.where(pair < 0, self.block, len(self.kind) + self.kind[self.block])
        key = stratum * nodes + np.where(pair < 0, np.arange(nodes), pair)
        keys, unit = np.unique(key, return_inverse=True)
        return unit, keys // nodes, np.bincount(keys // nodes, minlength=2 * len(self.kind))

    def _covariances(
        self, by_unit: csr_array, stratum: Ints, sizes: Array, coefficients: Floats
    ) -> csr_array:
        """The variance of a sum, less the variances of its terms."""
        sums = indicator(self.group, self.group.max() + 1, coefficients).T
        whole = _variance_of_total(by_unit @ sums, stratum, sizes)
        return whole - _variance_of_total(by_unit, stratum, sizes) @ (sums * sums)

    @cached_property
    def _cell_of(self) -> Array:
        cell_of = np.full((len(self.kind),) * 2, -1, np.int32)
        cell_of[self.source, self.target] = np.arange(len(self.group))
        return cell_of if self.directed else np.maximum(cell_of, cell_of.T)

    def _cells_of(self, edges: Bools | slice) -> Array:
        source, target = (self.block.take(end[edges]) for end in self.adjacency.coords)
        return np.asarray(self._cell_of.take(source * len(self.kind) + target))

    @cached_property
    def _sums(self) -> Floats:
        """Of each cell's values, and of their squares."""
        sums = np.zeros((2, len(self.group) + 1))
        for edges in _chunks(self.adjacency, sums.shape[1]):
            cells, values = self._cells_of(edges) + 1, self.adjacency.data[edges].astype(float)
            sums += [np.bincount(cells, each, sums.shape[1]) for each in (values, values**2)]
        return sums[:, 1:]

    def _by_node(self, sums: tuple[csr_array, csr_array]) -> csr_array:
        entries = []
        for counts, cell_of in zip(
            sums[: 1 + self.directed], [self._cell_of, self._cell_of.T], strict=False
        ):
            node, other = (listed := counts.tocoo()).coords
            entries.append((listed.data, node, cell_of[self.block[node], other]))
        total, node, cell = map(np.concatenate, zip(*entries, strict=True))
        return _matrix(total, node, cell, (len(self.block), len(self.group)))


def count_by_node(
    matrix: coo_array, membership: Array, blocks: int, *, directed: bool
) -> tuple[csr_array, csr_array]:
    """What each node sends to each block, and what it receives: sparse, in shape (nodes, blocks).

    If undirected, the two are one, and count every edge of the node.
    """
    block, shape = membership.astype(np.int64), (len(membership), blocks)
    size, sums = shape[0] * blocks, []
    for node, other in (matrix.coords, matrix.coords[::-1]):
        if size > matrix.nnz:
            sums.append(csr_array((matrix.data.astype(float), (node, block.take(other))), shape))
            continue
        dense = np.zeros(size)  # it spares a sort, and takes no more memory than the edges
        for edges in _chunks(matrix, size):
            places = node[edges].astype(np.int64) * blocks + block.take(other[edges])
            dense += np.bincount(places, matrix.data[edges], size)
        sums.append(csr_array(dense.reshape(shape)))
    sent, received = sums
    return (sent, received) if directed else (sent + received,) * 2


def _chunks(matrix: coo_array, bins: int) -> Iterator[slice]:
    """Runs of edges that keep working arrays small, but outnumber the bins that they fill."""
    return slices(matrix.nnz, 1, max(_CHUNK, bins))


def _variance_of_total(values: csr_array, stratum: Ints, sizes: Array) -> csr_array:
    """n times the sample variance of each column in each stratum. Rows not given are zeros."""
    members, n = indicator(stratum, len(sizes)), sizes[:, None]
    sums, squares = members @ values, members @ (values * values)
    return csr_array((squares * n - sums * sums) * ratio(1, n - 1.0))


def indicator(labels: Ints, count: int, values: Floats | None = None) -> csr_array:
    values = np.ones(len(labels)) if values is None else values
    return _matrix(values, labels, np.arange(len(labels)), (count, len(labels)))


def _matrix(values: Floats, rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """Entries at one place add up, and those in column -1 are left out."""
    kept = columns >= 0
    return csr_array((values[kept], (rows[kept], columns[kept])), shape=shape)
