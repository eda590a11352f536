"""Motifs laid over the tree of blocks: which blocks stand at the same place in which copies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Ints
from blockmotif.core.graphs.blocks import BlockPath, Blocks
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.model import ModelSpec, Pairing, Unmatched


class Tree:
    """The blocks under each metablock. The root is the empty path."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        self.depth = len(blocks.paths[0])
        self._members: dict[BlockPath, list[int]] = {}
        for block, path in enumerate(blocks.paths):
            for depth in range(self.depth + 1):
                self._members.setdefault(path[:depth], []).append(block)
        self._children: dict[BlockPath, list[BlockPath]] = {}
        for path in filter(None, self._members):
            self._children.setdefault(path[:-1], []).append(path)

    def members(self, path: Sequence[str]) -> Ints:
        if (found := self._members.get(tuple(path))) is not None:
            return np.array(found)
        parent = tuple(path[:-1])
        while parent not in self._children:
            parent = parent[:-1]
        raise InputError(
            f"No selected node has the labels {list(path)}. A path runs from the first level "
            f"down, as in {quote_some(map(list, self._children[parent]))}."
        )

    def siblings(self, depth: int) -> list[list[BlockPath]]:
        """Each family of metablocks or blocks whose parent lies at this depth."""
        return [family for parent, family in self._children.items() if len(parent) == depth]

    def ancestors(self, depth: int) -> Ints:
        """A number for each block, equal for blocks whose first `depth` labels are."""
        numbers: dict[BlockPath, int] = {}
        return np.array([numbers.setdefault(p[:depth], len(numbers)) for p in self.blocks.paths])


@dataclass(frozen=True)
class Motif:
    """`blocks`, `copy` and `place` have an entry for every block of every copy."""

    name: str
    copies: list[BlockPath]
    places: list[BlockPath]
    """The labels below a copy, by which copies line up."""
    blocks: Ints
    copy: Ints
    place: Ints

    def pairing(self) -> Iterator[Pairing]:
        for place, present in self._presence():
            if len(present) > 1:
                yield Pairing(motif=self.name, blocks=[[*copy, *place] for copy in present])

    def unmatched(self) -> Iterator[Unmatched]:
        for place, present in self._presence():
            if len(present) < len(self.copies):
                missing = [list(copy) for copy in self.copies if copy not in present]
                for copy in present:
                    yield Unmatched(motif=self.name, block=[*copy, *place], missing_from=missing)

    def _presence(self) -> Iterator[tuple[BlockPath, list[BlockPath]]]:
        for index, place in enumerate(self.places):
            yield place, [self.copies[copy] for copy in self.copy[self.place == index]]


def find_motifs(spec: ModelSpec, tree: Tree) -> list[Motif]:
    named = [(name, [tuple(copy) for copy in copies]) for name, copies in spec.motifs.items()]
    for level in spec.repeat or []:
        families = [f for f in tree.siblings(spec.levels.index(level)) if len(f) > 1]
        if not families:
            raise InputError(
                f"repeat names {level!r}, but no selected nodes that agree on the levels above it "
                "differ in it, so there are no copies to compare. Check `levels` and `nodes`."
            )
        named += [("/".join([*family[0][:-1], level]), family) for family in families]
    return [_line_up(name, copies, tree) for name, copies in named]


def _line_up(name: str, copies: list[BlockPath], tree: Tree) -> Motif:
    members = [tree.members(copy) for copy in copies]
    if len({len(copy) for copy in copies}) > 1:
        raise InputError(
            f"The copies of motif {name!r} lie at different levels; give paths of one length."
        )
    below = [[tree.blocks.paths[block][len(copies[0]) :] for block in each] for each in members]
    holders = Counter(place for places in below for place in places)
    for index, places in enumerate(below):
        if all(holders[place] == 1 for place in places):
            other = 1 if index == 0 else 0
            raise InputError(
                f"In motif {name!r}, the copy {list(copies[index])} shares no label with the other "
                f"copies: it has {quote_some(map('/'.join, places), 3)}, and {list(copies[other])} "
                f"has {quote_some(map('/'.join, below[other]), 3)}. Copies line up by the labels "
                "below them. If those name the side, as L_x and R_x do, split them with `derive`; "
                "if this is no copy, leave it out with `nodes` or list the copies in `motifs`."
            )
    numbers = {place: number for number, place in enumerate(holders)}
    return Motif(
        name=name,
        copies=copies,
        places=list(numbers),
        blocks=np.concatenate(members),
        copy=np.repeat(np.arange(len(copies)), [len(each) for each in members]),
        place=np.array([numbers[place] for places in below for place in places]),
    )
