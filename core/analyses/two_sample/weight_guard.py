"""Guard tests of weights where one side's cell has fewer pairs, and so fewer edges to average.

Such a side is noisier, and often empty. Its log mean is also lower, though its mean is not.
"""

import numpy as np

from blockmotif.core.analyses.two_sample.linear import Fit, fit_cells
from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.scaling import mean_of_present
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import log_t_p, null_densities

UNLIKE = 1.25  # the ratio of the edges that a subject expects on the two sides
FEW_EDGES = 30
BIAS = 0.1  # standard errors


def weight_guard(sample: Sample) -> Floats:
    """Log p-values of the mean weights themselves, and NaN for cells that need no guard."""
    log_p = np.full(sample.values.shape[1], np.nan)
    if sample.measure == "density" or sample.contrasts:
        return log_p
    fewer, more = np.sort(_expected_edges(sample), axis=0)
    needed = (more > UNLIKE * fewer) & ((fewer < FEW_EDGES) | sample.lone_side)
    means = sample.values
    if sample.measure == "log_mean_weight":
        error = fit_cells(sample.responses(sample.values), sample.design).error
        needed |= 1 / fewer - 1 / more > BIAS * error + 1e-9
        means = np.exp(means) * (np.concatenate([sample.a.edges, sample.b.edges]) > 0)
    if needed.any():
        fit = fit_cells(sample.responses(means), sample.design)
        by_pairs = log_p_by_pairs(sample, fit, means, sample.independent_pairs)
        log_p[needed] = np.fmax(log_t_p(fit.estimate / fit.error, fit.df), by_pairs)[needed]
    return log_p


def _expected_edges(sample: Sample) -> Floats:
    """For a subject of each side. A scale may come from heavier edges, or from more of them."""
    x, n, y, m = sample.totals
    edge_ratio = np.clip(x * m / (y * n), min(sample.scale, 1), max(sample.scale, 1))
    a, b = null_densities(*sample.totals, scale=edge_ratio)
    return np.stack([a * n / sample.size_a, b * m / len(sample.b.subjects)])


def log_p_by_pairs(sample: Sample, fit: Fit, means: Floats, pairs: Floats) -> Floats:
    """The t-test of a fit to `means`, as if all their noise fell as one over the pairs."""
    pooled = np.nansum(pairs * means, axis=0) / pairs.sum(axis=0)
    noise = np.nansum(pairs * (means - pooled) ** 2, axis=0) / ((pairs > 0).sum(axis=0) - 1)
    inverse = np.split(np.where(pairs > 0, 1 / pairs, np.nan), [sample.size_a])
    variance = noise * sum(mean_of_present(x) / np.isfinite(x).sum(axis=0) for x in inverse)
    return log_t_p(fit.estimate / np.sqrt(variance), fit.pooled_df)
