"""From blocks to their hierarchy and motifs, as labels by which copies line up."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Ints
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.hierarchy import find_hierarchy
from blockmotif.core.discovery.motifs import find_copies
from blockmotif.core.discovery.state import State

Path = tuple[int, ...]


@dataclass(frozen=True)
class Structure:
    labels: Ints
    """By block and level, coarse to fine. Only what lines up shares a label."""
    motifs: list[list[Path]]
    """Each copy's group, then its labels."""


def find_structure(state: State, *, copies: bool = True) -> Structure:
    cells, network = Cells.of(state), state.network
    parents = _hierarchies(cells, state.family)
    kind, unit = np.zeros(len(state), np.int64), np.arange(len(state))
    labels: list[Ints] = []
    kinds: list[Ints] = []
    for parent in parents:
        unrelated = np.arange(parent.max() + 1), np.argsort(np.argsort(parent, kind="stable"))
        kind, label = find_copies(cells, parent, kind) if copies else unrelated
        labels.insert(0, label[unit])
        cells, unit = cells.between(parent), parent[unit]
        kinds.insert(0, kind[unit])
    table = np.column_stack(labels)
    homes = [np.full(len(state), g) for g in range(network.groups)] if network.tied else [unit]
    motifs: dict[tuple[int, int], set[Path]] = {}
    for home in homes:
        for block, path in enumerate(np.column_stack([home, table]).tolist()):
            for depth, each in enumerate(kinds):
                motifs.setdefault((depth, each[block]), set()).add(tuple(path[: depth + 1]))
    # In tied groups, a metablock that repeats only with its group is no motif of its own.
    return Structure(
        table,
        [
            sorted(paths)
            for (depth, _), paths in sorted(motifs.items())
            if len(paths) > (len(homes) if depth else 1)
        ],
    )


def _hierarchies(cells: Cells, family: Ints) -> list[Ints]:
    """Parents level by level, up to the families. A shallow family has lone metablocks on top."""
    members = [np.flatnonzero(family == each) for each in range(family.max() + 1)]
    found = [find_hierarchy(cells[blocks]) for blocks in members]
    parents = []
    for level in range(max(map(len, found)) + 1):
        parent, used = np.empty(sum(map(len, members)), np.int64), 0
        for index, levels in enumerate(found):
            parent[members[index]] = used + (levels[level] if level < len(levels) else 0)
            members[index] = np.unique(parent[members[index]])
            used += len(members[index])
        parents.append(parent)
    return parents
