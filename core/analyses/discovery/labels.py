"""What was found, as node attributes and a model that names them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count

import polars as pl

from blockmotif.core.discovery.state import State
from blockmotif.core.discovery.structure import Structure
from blockmotif.core.graphs.blocks import BlockPath
from blockmotif.schema.model import ModelSpec


@dataclass(frozen=True)
class Labeller:
    within: Sequence[str]
    groups: Sequence[BlockPath]
    structure: Structure
    taken: Collection[str]
    """The attributes that the nodes already have."""

    @property
    def levels(self) -> list[str]:
        above = range(self.structure.labels.shape[1] - 1, 1, -1)
        names = [*(f"metablock_{height}" for height in above), "metablock", "block"]
        taken = {name.casefold() for name in self.taken}
        prefixes = ("found" + str(number) * (number > 1) for number in count(1))
        prefix = next(each for each in prefixes if taken.isdisjoint(f"{each}_{n}" for n in names))
        found = names[-self.structure.labels.shape[1] :]
        return [*self.within, *(f"{prefix}_{name}" for name in found)]

    def table(self, state: State) -> pl.DataFrame:
        """A row for each node."""
        known = [
            pl.Series(each).gather(state.network.group) for each in zip(*self.groups, strict=True)
        ]
        found = [
            pl.Series(each[state.block] + 1).cast(pl.String) for each in self.structure.labels.T
        ]
        return pl.DataFrame(dict(zip(self.levels, known + found, strict=True)))

    def model(self, paths: Collection[BlockPath]) -> ModelSpec:
        """Only the insides of copies are tied. A tied block can lose all its nodes in one group,
        so copies are kept only where they share a label among the `paths` that have nodes."""
        motifs = []
        for copies in self.structure.motifs:
            named = [(*self.groups[group], *(str(n + 1) for n in rest)) for group, *rest in copies]
            depth = len(named[0])
            below = {copy: {p[depth:] for p in paths if p[:depth] == copy} for copy in named}
            shared = [c for c in named if any(below[c] & below[o] for o in named if o != c)]
            motifs += [list(map(list, shared))] if shared else []
        numbered = {f"motif_{number}": copies for number, copies in enumerate(motifs, 1)}
        return ModelSpec(levels=self.levels, motifs=numbered, between="free")
