"""Compile a model to groups: the transitive closure of its ties between cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from blockmotif.core.arrays import Bools, Ints, alike, slices
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.models.motifs import Motif, Tree, find_motifs
from blockmotif.schema.errors import LimitError
from blockmotif.schema.model import ModelSpec, Pairing, Parameters, Unmatched

Ties = Iterator[tuple[Ints, Ints]]
"""Cells with a key for each. Within one such pair of arrays, cells of equal key are tied."""

# Without a bound, a short spec that repeats itself could take any amount of memory.
_LINKS_PER_CELL, _SPARE_LINKS = 8, 5_000_000


@dataclass(frozen=True)
class Model:
    blocks: Blocks
    group: Ints
    """Each cell's group, or -1 for a cell with no pairs. Groups run in order of first cell."""
    within: Bools
    """Whether each group lies inside the copies or the lowest metablocks."""
    motifs: list[Motif]

    @property
    def group_count(self) -> int:
        return len(self.within)

    @property
    def parameters(self) -> Parameters:
        return Parameters(model=self.group_count, sbm=int((self.group >= 0).sum()))

    @property
    def pairing(self) -> list[Pairing]:
        return [each for motif in self.motifs for each in motif.pairing()]

    @property
    def unmatched(self) -> list[Unmatched]:
        return [each for motif in self.motifs for each in motif.unmatched()]

    @property
    def kinds(self) -> Ints:
        """For each block, the first of those that are copies of it through any chain of motifs."""
        kind = np.arange(len(self.blocks))
        for motif in self.motifs:
            for place in range(len(motif.places)):
                joined = kind[motif.blocks[motif.place == place]]
                kind[np.isin(kind, joined)] = joined.min()
        return kind

    def cells_by_group(self) -> tuple[Ints, Ints]:
        """The usable cells sorted by group, and where each group starts among them."""
        cells = np.argsort(self.group, kind="stable")[(self.group < 0).sum() :]
        return cells, np.searchsorted(self.group[cells], np.arange(self.group_count))

    def batches(self, rows: int) -> Iterator[tuple[Ints, Ints]]:
        """Every group of two cells or more, in batches of one size that suit so many rows of
        counts: the groups, and their cells in shape (cells, groups)."""
        cells, starts = self.cells_by_group()
        for size, groups in alike(np.diff(starts, append=len(cells))):
            if size > 1:
                for some in slices(len(groups), size * rows):
                    yield groups[some], cells[starts[groups[some]] + np.arange(size)[:, None]]


def compile_model(spec: ModelSpec, blocks: Blocks, usable: Bools | None = None) -> Model:
    """`usable` marks the cells that have pairs; by default all do."""
    tree = Tree(blocks)
    motifs = find_motifs(spec, tree)
    group = _number_groups(_closure(_ties(spec, motifs, tree), blocks.cell_count), usable)
    within = np.ones(group.max() + 1, bool)
    within[group[(group >= 0) & ~_inside(motifs, tree)]] = False
    return Model(blocks, group, within, motifs)


def _ties(spec: ModelSpec, motifs: list[Motif], tree: Tree) -> Ties:
    yield from _explicit(spec, tree)
    if spec.between in ("flat", "flat_per_pair"):
        yield from _flatten(tree)
    for motif in motifs:
        yield from _copies(motif, tree.blocks)
        if spec.between in ("flat", "mirror"):
            yield from _swaps(motif, tree)


def _copies(motif: Motif, blocks: Blocks) -> Ties:
    """(m+r, m+s) is tied to (m'+r, m'+s)."""
    yield _by_places(motif, blocks, motif.copy[:, None] == motif.copy)


def _flatten(tree: Tree) -> Ties:
    """All cells from one metablock to one of its siblings are tied."""
    source, target = tree.blocks.ends
    for depth in range(1, tree.depth):
        parent, own = tree.ancestors(depth - 1), tree.ancestors(depth)
        cells = np.flatnonzero((parent[source] == parent[target]) & (own[source] != own[target]))
        yield cells, own[source[cells]] * (own.max() + 1) + own[target[cells]]


def _swaps(motif: Motif, tree: Tree) -> Ties:
    """Exchanging two sibling copies changes nothing."""
    for parent in dict.fromkeys(copy[:-1] for copy in motif.copies):
        here = np.array([copy[:-1] == parent for copy in motif.copies])[motif.copy]
        across = here[:, None] & here & (motif.copy[:, None] != motif.copy)
        yield _by_places(motif, tree.blocks, across)
        inner = motif.blocks[here]
        others = np.setdiff1d(tree.members(parent), inner)
        keys = (motif.place[here, None] * len(others) + np.arange(len(others))).ravel()
        yield tree.blocks.cell_of[np.ix_(inner, others)].ravel(), keys
        yield tree.blocks.cell_of.T[np.ix_(inner, others)].ravel(), keys


def _by_places(motif: Motif, blocks: Blocks, which: Bools) -> tuple[Ints, Ints]:
    """Key some cells among a motif's blocks by the places of their two ends."""
    source, target = np.nonzero(which)
    cells = blocks.cell_of[motif.blocks[source], motif.blocks[target]]
    return cells, motif.place[source] * len(motif.places) + motif.place[target]


def _explicit(spec: ModelSpec, tree: Tree) -> Ties:
    for tie in spec.ties:
        first = tree.blocks.cell_of[tree.members(tie[0].from_)[0], tree.members(tie[0].to)[0]]
        for cell in tie:
            ends = np.ix_(tree.members(cell.from_), tree.members(cell.to))
            cells = np.append(tree.blocks.cell_of[ends], first)
            yield cells, np.zeros_like(cells)


def _closure(ties: Ties, cell_count: int) -> Ints:
    """Link every cell to one cell of its key, and label the connected components."""
    links = [np.zeros((2, 0), np.int64)]
    room = _SPARE_LINKS + _LINKS_PER_CELL * cell_count
    for cells, keys in ties:
        if (room := room - len(cells)) < 0:
            raise LimitError(
                "The model ties the same cells over and over. Give each tie once, and list all "
                "copies of a motif together."
            )
        representative = np.empty(keys.max(initial=0) + 1, np.int64)
        representative[keys] = cells
        links.append(np.stack([cells, representative[keys]]))
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(cell_count, cell_count))
    components: Ints = connected_components(graph, directed=False)[1]
    return components


def _number_groups(component: Ints, usable: Bools | None) -> Ints:
    cells = np.arange(len(component)) if usable is None else np.flatnonzero(usable)
    _, first, inverse = np.unique(component[cells], return_index=True, return_inverse=True)
    group = np.full(len(component), -1)
    group[cells] = np.argsort(np.argsort(first))[inverse]
    return group


def _inside(motifs: list[Motif], tree: Tree) -> Bools:
    source, target = tree.blocks.ends
    lowest = tree.ancestors(max(tree.depth - 1, 1))
    inside: Bools = lowest[source] == lowest[target]
    for motif in motifs:
        for cells, _ in _copies(motif, tree.blocks):
            inside[cells] = True
    return inside
