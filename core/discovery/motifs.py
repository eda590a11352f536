"""Find which metablocks of one level are copies, joining two sets of copies at a time."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from blockmotif.core.arrays import Ints
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.matching import Match, match

_ODDS = 20  # against a chance match among all the pairs of metablocks


@dataclass(frozen=True)
class _Copies:
    """Metablocks laid over each other. A place holds at most one child of each."""

    cells: Cells
    kind: Ints
    """Of each place."""
    children: Ints
    place: Ints
    """Of each child."""


def find_copies(cells: Cells, parent: Ints, kind: Ints) -> tuple[Ints, Ints]:
    """From the children's cells: a kind for each parent, which its copies share, and a label for
    each child, shared by those at the same place. Only children of one kind can line up."""
    families = [np.flatnonzero(parent == each) for each in range(parent.max() + 1)]
    sets = {
        number: _Copies(cells[children], kind[children], children, np.arange(len(children)))
        for number, children in enumerate(families)
    }
    needed = np.log(_ODDS * max(len(sets) * (len(sets) - 1) // 2, 1))
    matches: dict[tuple[int, int], Match] = {}

    def consider(a: int, b: int) -> None:
        one, other = sets[a], sets[b]
        allowed, places = one.kind[:, None] == other.kind, len(one.kind) + len(other.kind)
        # Copies share most of the places that either has.
        if 3 * min(allowed.any(axis=0).sum(), allowed.any(axis=1).sum()) > places:
            found = match(one.cells, other.cells, allowed)
            if 3 * len(found.first) > places and found.evidence > needed:
                matches[a, b] = found

    for a, b in combinations(sets, 2):
        consider(a, b)
    while matches:
        a, b = max(matches, key=lambda two: matches[two].evidence)
        sets[a] = _join(sets[a], sets.pop(b), matches[a, b])
        matches = {two: found for two, found in matches.items() if {a, b}.isdisjoint(two)}
        for other in sorted(sets.keys() - {a}):
            consider(min(a, other), max(a, other))
    kinds, labels, used = np.empty(len(families), np.int64), np.empty_like(parent), 0
    for number, copies in enumerate(sets.values()):
        kinds[parent[copies.children]], labels[copies.children] = number, used + copies.place
        used += len(copies.kind)
    return kinds, labels


def _join(a: _Copies, b: _Copies, found: Match) -> _Copies:
    extra = np.setdiff1d(np.arange(len(b.kind)), found.second)
    place = np.empty(len(b.kind), np.int64)
    place[found.second], place[extra] = found.first, len(a.kind) + np.arange(len(extra))
    kind = np.concatenate([a.kind, b.kind[extra]])
    one, other = a.cells.summed(np.arange(len(a.kind)), len(kind)), b.cells.summed(place, len(kind))
    cells = Cells(one.edges + other.edges, one.pairs + other.pairs, one.directed)
    children = np.concatenate([a.children, b.children])
    return _Copies(cells, kind, children, np.concatenate([a.place, place[b.place]]))
