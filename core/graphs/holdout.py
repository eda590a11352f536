"""Split a selection in two: what a search may see, and what is kept to test its answer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import fft

from blockmotif.core.arrays import Array, Bools, Ints, slices
from blockmotif.core.dataset import Edges
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.holdout import HeldOut

_LEAST_SUBJECTS = 4  # two for the search, and two for a test
_OF_SUBJECTS, _OF_PAIRS = 0.5, 0.2


@dataclass(frozen=True)
class Split:
    seen: Selected
    unseen: Selected
    record: HeldOut


def hold_out(selected: Selected, share: float | None, seed: int) -> Split:
    """The same seed splits the same graphs in the same way, whatever their blocks."""
    subjects = sorted(set(selected.subjects))
    if len(subjects) < _LEAST_SUBJECTS:
        share = share or _OF_PAIRS
        fields = {name: getattr(selected, name) for name in Selected.__dataclass_fields__}
        fields["dataset"] = replace(selected.dataset, files=None)  # its cache is of whole graphs
        seen, unseen = (_SomePairs(**fields, share=share, seed=seed, held=h) for h in (False, True))
        return Split(seen, unseen, HeldOut(unit="pairs", share=share))
    count = min(max(round((share or _OF_SUBJECTS) * len(subjects)), 2), len(subjects) - 1)
    places = np.random.default_rng(seed).permutation(len(subjects))[:count]
    held = [subjects[place] for place in sorted(places)]
    rows = np.isin(selected.subjects, held)
    record = HeldOut(unit="subjects", share=count / len(subjects), subjects=held)
    return Split(_some_graphs(selected, ~rows), _some_graphs(selected, rows), record)


def _some_graphs(selected: Selected, kept: Bools) -> Selected:
    rows = np.flatnonzero(kept).tolist()
    graphs, subjects = [selected.graphs[r] for r in rows], [selected.subjects[r] for r in rows]
    return replace(selected, graphs=graphs, subjects=subjects)


@dataclass(frozen=True, kw_only=True)
class _SomePairs(Selected):
    """Nodes take random places on a ring, and some sums of two places are held out. To a search
    those pairs look random, and yet a convolution counts them without listing them."""

    share: float
    seed: int
    held: bool

    def edges(self, row: int) -> Edges:
        edges = super().edges(row)
        place, counted = self._ring(row)
        return edges.keep(counted.take(np.add(*edges.at_ends(place)), mode="wrap"))

    @cached_property
    def partners(self) -> Array:
        return self._partners(0)

    @cached_property
    def pairs(self) -> Ints:
        source, target = self.blocks.ends
        by_table: dict[str, Ints] = {}
        for row, graph in enumerate(self.graphs):
            if graph.nodes_digest not in by_table:
                ordered = np.zeros((len(self.blocks) + 1, len(self.blocks)), np.int64)
                np.add.at(
                    ordered, self.membership(row), self._partners(row) if row else self.partners
                )
                twice = 1 + (source == target) * (not self.blocks.directed)
                by_table[graph.nodes_digest] = ordered[source, target] // twice
        return np.stack([by_table[graph.nodes_digest] for graph in self.graphs])

    def _ring(self, row: int) -> tuple[Ints, Bools]:
        """Each node's place, and whether the pairs whose places have each sum count."""
        nodes, rng = len(self.membership(row)), np.random.default_rng(self.seed)
        size = fft.next_fast_len(nodes, real=True)
        held = rng.permutation(size) < round(self.share * size)
        return rng.permutation(size)[:nodes], held == self.held

    def _partners(self, row: int) -> Ints:
        membership, (place, counted) = self.membership(row), self._ring(row)
        block_at = np.full(len(counted), -1)
        block_at[place] = membership
        pattern, blocks = fft.rfft(counted), np.arange(len(self.blocks))
        partners = np.empty((len(place), len(blocks)), np.int64)
        for some in slices(len(blocks), len(counted)):
            members = fft.rfft(block_at == blocks[some, None])
            partners[:, some] = fft.irfft(pattern * members.conj(), len(counted))[
                :, place
            ].T.round()
        partners[np.arange(len(place)), membership] -= counted.take(2 * place, mode="wrap")
        partners[membership < 0] = 0
        return partners
