"""Each subject's departures from a model's ties, to compare between the sides."""

import numpy as np

from blockmotif.core.analyses.two_sample.comparison import first_reason
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.models.ties import Model


def contrasts(values: Floats, model: Model) -> Floats:
    """Each cell less the mean of the others in its group; NaN for a subject who lacks any."""
    gaps = values - over_others(values, model)
    gaps[np.abs(gaps) < 1e-12 * np.abs(values)] = 0  # equal cells must not differ by rounding
    return gaps


def over_others(values: Floats, model: Model, power: int = 1) -> Floats:
    """The sum over a group's other cells, over their number to this power. NaN for lone cells."""
    cells, starts = model.cells_by_group()
    group = model.group[cells]
    others = np.bincount(group)[group] - 1
    own = values[:, cells]
    sums = np.add.reduceat(own, starts, axis=1)[:, group] - own
    result = np.full_like(values, np.nan)
    result[:, cells] = sums / np.where(others > 0, others, np.nan) ** power
    return result


def status_of_contrasts(model: Model) -> Array:
    """Of two tied cells, the second's contrast is only the first's with its sign changed."""
    cells, starts = model.cells_by_group()
    sizes = np.diff(starts, append=len(cells))
    alone, second = np.zeros((2, len(model.group)), bool)
    alone[cells[starts[sizes == 1]]] = second[cells[starts[sizes == 2] + 1]] = True
    return first_reason({"no_pairs": model.group < 0, "not_tied": alone, "second_of_pair": second})
