"""Guard contrasts where a tied cell rests on few edges, and on fewer on one side.

A region that is smaller in patients makes their contrasts noisier and skewed. It also lowers the
log of its cells' means, which would pass for an asymmetry.
"""

import numpy as np

from blockmotif.core.analyses.two_sample.asymmetry import contrasts, over_others
from blockmotif.core.analyses.two_sample.linear import fit_cells
from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.scaling import mean_of_present
from blockmotif.core.analyses.two_sample.weight_guard import BIAS, FEW_EDGES, UNLIKE, log_p_by_pairs
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.graphs.measures import measure_of
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import log_t_p


def contrast_guard(sample: Sample, model: Model) -> Floats:
    """Log p-values from contrasts of means, never of logs. NaN for cells that need no guard."""
    on_logs = sample.measure == "log_mean_weight"
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = sample.independent_pairs
        if on_logs:
            pairs = pairs * _relative_densities(sample, model)
        unlike = _has_unlike_cell(sample, pairs, model)
        needed = (unlike | _logs_are_biased(sample, model)) if on_logs else unlike
        if not needed.any():
            return np.full(len(needed), np.nan)
        values = _relative_contrasts(sample, model) if on_logs else sample.values
        fit = fit_cells(sample.responses(values), sample.design)
        # One cell with this many pairs would be as noisy as the contrast.
        effective = np.nan_to_num(1 / (1 / pairs + over_others(1 / pairs, model, power=2)))
        by_pairs = log_p_by_pairs(sample, fit, values, effective)
        plain = log_t_p(fit.estimate / fit.error, fit.df)
    return np.fmax(np.where(needed, plain, np.nan), np.where(unlike, by_pairs, np.nan))


def _has_unlike_cell(sample: Sample, pairs: Floats, model: Model) -> Bools:
    """Whether some cell of the group expects few edges, and fewer on one side."""
    fewer, more = np.sort([side.mean(axis=0) for side in np.split(pairs, [sample.size_a])], axis=0)
    few_edges = sample.rarer_density * fewer < FEW_EDGES
    unlike = (more > UNLIKE * fewer) & (few_edges | sample.lone_side)
    return np.asarray(unlike | (over_others(unlike[None].astype(float), model)[0] > 0))


def _logs_are_biased(sample: Sample, model: Model) -> Bools:
    """A log mean runs low by about one over its edges. Does that differ between the sides?"""
    x, _, y, _ = sample.totals
    inverse = np.stack([sample.size_a / (x + 0.5), len(sample.b.subjects) / (y + 0.5)])
    error = fit_cells(sample.responses(sample.values), sample.design).error
    return np.asarray(np.abs(np.subtract(*contrasts(inverse, model))) > BIAS * error + 1e-9)


def _relative_densities(sample: Sample, model: Model) -> Floats:
    """For each subject, its side's. Logs ignore that a side is sparser, but are noisier there."""
    x, n, y, m = sample.totals
    levels = _group_level(sample, np.stack([(x + 0.5) / n, (y + 0.5) / m]), model)
    sizes = [sample.size_a, len(sample.b.subjects)]
    return np.repeat(levels / np.average(levels, axis=0, weights=sizes), sizes, axis=0)


def _relative_contrasts(sample: Sample, model: Model) -> Floats:
    """Over their side's level, since contrasts of logs ignore that one side is heavier."""
    sides = [measure_of(side, "mean_weight") for side in (sample.a, sample.b)]
    levels = _group_level(sample, np.stack([mean_of_present(side) for side in sides]), model)
    divisors = np.where(levels > 0, levels, 1)
    return np.concatenate([contrasts(x, model) / d for x, d in zip(sides, divisors, strict=True)])


def _group_level(sample: Sample, means: Floats, model: Model) -> Floats:
    """A sum over each cell's group, for each side. A cell that is small on either counts little."""
    weighted = means * np.minimum(sample.totals.pairs_a, sample.totals.pairs_b)
    return weighted + over_others(weighted, model, power=0)
