"""Put the subjects of both sides on side a's scale, so that the null is "equal means"."""

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats
from blockmotif.schema.errors import InputError


def ratio_of(level_a: float, level_b: float) -> float:
    if level_a == level_b == 0:
        return 1.0  # there is nothing to test
    if level_a <= 0 or level_b <= 0:
        raise InputError(
            f"Side {'a' if level_a <= 0 else 'b'} has no edges, or no positive total weight, to "
            'estimate a scale from. Give `scale` as a number, or "none".'
        )
    return float(level_a / level_b)


def rescale(
    means: Floats, pairs: list[Array], in_a: Bools, scale: str | float, *, for_log: bool
) -> float:
    """Change `means` (subjects by cells) in place, and return the scale c.

    An estimated scale also takes out each subject's own overall level. That allows for the
    estimate's error, and keeps subjects who are denser everywhere from hiding a local difference.
    """
    if scale not in ("fit", "density"):
        c = 1.0 if scale == "none" else float(scale)
        means[~in_a] *= c
        return c
    levels = _common_levels(means, pairs) if scale == "fit" else _overall_levels(means, pairs)
    if for_log and levels.any():
        ratio_of(levels[in_a].min(), levels[~in_a].min())
        means /= levels[:, None]
        typical_a, typical_b = (np.exp(np.log(levels[side]).mean()) for side in (in_a, ~in_a))
        means *= typical_a
        return ratio_of(typical_a, typical_b)
    c = ratio_of(levels[in_a].mean(), levels[~in_a].mean())
    if levels.any():
        for side in (in_a, ~in_a):
            # The delta method. Dividing by each level would bias the noisier side.
            excess = levels[side] / levels[side].mean() - 1
            means[side] -= np.outer(excess, mean_of_present(means[side]))
    means[~in_a] *= c
    return c


def mean_of_present(values: Floats) -> Floats:
    """Over subjects; NaN where none has the cell."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(values.sum(axis=0, where=present) / present.sum(axis=0))


def _common_levels(means: Floats, pairs: list[Array]) -> Floats:
    """Every subject's cells with the same weights, so that block sizes cannot matter."""
    common = ~np.isnan(means).any(axis=0)
    if not common.any():
        raise InputError(
            'No cell has pairs in every subject, so no scale can be fitted. Use `scale: "density"`.'
        )
    n, m = (side.mean(axis=0)[common] for side in pairs)
    return np.asarray(means[:, common] @ (n * m / (n + m)))


def _overall_levels(means: Floats, pairs: list[Array]) -> Floats:
    weights = np.concatenate(pairs)
    return np.asarray(np.nansum(means * weights, axis=1) / np.maximum(weights.sum(axis=1), 1))
