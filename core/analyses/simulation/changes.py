"""Plant departures from a model, and say which groups they untie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.simulation.population import Population, Truth
from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.models.motifs import Tree
from blockmotif.core.models.ties import Model
from blockmotif.schema.errors import InputError
from blockmotif.schema.model import TiedCell


@dataclass(frozen=True)
class Changes:
    corrupted: int = 0
    effect: float | None = None
    """Relative; None draws a changed cell anew."""
    cells: Ints | None = None
    """The cells to change, in place of `corrupted` random ones."""
    ties_only: bool = True
    """Change one cell in each of some groups of tied cells, rather than any cells."""


def named_cells(cells: Sequence[TiedCell] | None, model: Model) -> Ints | None:
    if cells is None:
        return None
    tree = Tree(model.blocks)
    ends = (np.ix_(tree.members(cell.from_), tree.members(cell.to)) for cell in cells)
    named = np.unique(np.concatenate([model.blocks.cell_of[each].ravel() for each in ends]))
    if (model.group[named] < 0).all():
        raise InputError("No cell in `cells` has any pairs of nodes; name cells that do.")
    usable: Ints = named[model.group[named] >= 0]
    return usable


def draw_truth(population: Population, changes: Changes, rng: np.random.Generator) -> Truth:
    original = population.draw_original(rng)
    cells = changes.cells
    if cells is None:
        cells = random_cells(population.model, original, changes, rng)
    planted = original.copy()
    if changes.effect is None:
        planted[cells] = population.draw_anew(len(cells), rng)
    else:
        planted[cells] *= 1 + changes.effect
    if planted.max() > 1:
        raise InputError(
            f"An effect of {changes.effect:g} raises a probability in `cells` to "
            f"{planted.max():.3g}. Use a smaller or negative effect, or lower probabilities."
        )
    return population.truth(original, planted, rng)


def random_cells(
    model: Model, original: Floats, changes: Changes, rng: np.random.Generator
) -> Ints:
    eligible = model.group >= 0
    if changes.ties_only:
        eligible &= np.bincount(model.group[eligible])[model.group] > 1
    if changes.effect is not None:
        eligible &= (original > 0) & (original * (1 + changes.effect) <= 1)
    cells = rng.permutation(np.flatnonzero(eligible))
    if changes.ties_only:
        cells = cells[np.unique(model.group[cells], return_index=True)[1]]
    if len(cells) < changes.corrupted:
        places = "groups of tied cells" if changes.ties_only else "cells"
        room = "" if changes.effect is None else " that can take this effect"
        raise InputError(
            f"corrupted is {changes.corrupted:,}, but the model has {len(cells):,} {places}{room}. "
            "Corrupt fewer, or name the cells to change in `cells`."
        )
    return rng.choice(cells, changes.corrupted, replace=False)


def untied_groups(model: Model, probabilities: Floats) -> Bools:
    cells, starts = model.cells_by_group()
    highest = np.maximum.reduceat(probabilities[cells], starts)
    untied: Bools = highest > np.minimum.reduceat(probabilities[cells], starts)
    return untied
