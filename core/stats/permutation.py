"""The equal-tailed permutation test of each response's studentised statistic, for skew and ties.

The draws are fixed and the data are put in a standard order first, so that a p-value depends only
on the values and the design, and not on a seed, on the order of subjects or on which side is which.
"""

from weakref import WeakKeyDictionary, proxy

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, slices
from blockmotif.core.stats.linear import ROUNDING, LinearModel, unexplained
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.rearrangement import TOLERANCE, Rearranged, Rearrangements

_DRAWS, _FEWEST_DRAWS = 4096, 512
_DRAWN_ROWS = 8_000_000  # fewer draws for thousands of subjects, where t itself is right
_COUNTED, _TAIL = 10, 0.025  # Knijnenburg et al. (2009): with under ten draws beyond, fit the tail

_shuffles: WeakKeyDictionary[LinearModel, Rearrangements] = WeakKeyDictionary()
_draws: WeakKeyDictionary[LinearModel, Rearranged] = WeakKeyDictionary()


def permutation_test(values: Floats, model: LinearModel, discrete: Bools) -> LocalTests:
    """p = 2 x the share of rearrangements whose t lies as far out on the data's side.

    Where few draws reach that far, the tail is extrapolated. The rearrangements that the design
    cannot tell from the observed one are not counted, so that a small study is not held at its
    resolution. If only those reach the data, p is 0 and another test has to decide. But `discrete`
    values do land there by chance, and for them they count.
    """
    shuffles = _shuffles.setdefault(model, Rearrangements(proxy(model)))
    complete = shuffles.log_count <= np.log(_DRAWS) + ROUNDING
    if model not in _draws:
        _draws[model] = shuffles.others() if complete else _random_draws(shuffles)
    draws, one_sided = _draws[model], not shuffles.two_sided
    tests = LocalTests.untested(values.shape[1])
    for some in slices(values.shape[1], max(draws.x.shape[1], len(values)), 2_000_000):
        rows = model.rows_of(values[:, some])
        rows = unexplained(rows, model.z)
        if model.terms == 1:
            rows *= _standard_signs(rows, model)
        observed = shuffles.observed.statistics(shuffles.residuals(rows), signed=one_sided)[0]
        rows = rows if complete else _in_order(rows, shuffles)
        null = draws.statistics(shuffles.residuals(rows), signed=one_sided)
        if one_sided:
            null *= np.sign(observed)
            observed = np.abs(observed)
        reached = (null >= observed * (1 - TOLERANCE)).sum(axis=0, dtype=np.int16)
        log_p = np.log((1 + reached) / (1 + len(null)))
        beyond = (reached < _COUNTED) & (not complete)
        if beyond.any():
            log_p[beyond] = _log_tail(observed[beyond], null[:, beyond], 1 + one_sided, model)
        log_p = _at_resolution(log_p, shuffles.log_resolution, discrete[some])
        reference = np.where(beyond, Reference.PERMUTATION_TAIL, Reference.PERMUTATION)
        tests[some] = LocalTests.of(
            observed, np.minimum(log_p + one_sided * np.log(2), 0), reference
        )
    return tests


def _at_resolution(log_share: Floats, log_resolution: float, discrete: Bools) -> Floats:
    unresolved = log_share < log_resolution + np.log(2) - ROUNDING
    others = log_share + np.log1p(-np.exp(np.minimum(log_resolution - log_share, -np.log(2))))
    counted = np.maximum(log_share, log_resolution)
    return np.where(discrete, counted, np.where(unresolved, -np.inf, others))


def _random_draws(shuffles: Rearrangements) -> Rearranged:
    model = shuffles.model
    count = min(max(_DRAWN_ROWS // model.x.size, _FEWEST_DRAWS), _DRAWS)
    return shuffles.at_random(count, np.random.default_rng(0))


def _standard_signs(rows: Floats, model: LinearModel) -> Floats:
    """Those that make each column's skew positive, or if it has none its statistic."""
    squares = rows * rows
    skew = np.einsum("ij,ij->j", squares, rows)
    skewed = np.abs(skew) > ROUNDING * squares.sum(axis=0) ** 1.5
    return np.where(np.where(skewed, skew, model.x[:, 0] @ rows) < 0, -1.0, 1.0)


def _in_order(rows: Floats, shuffles: Rearrangements) -> Floats:
    """Sort each column among the rows that the nuisance cannot tell apart."""
    model = shuffles.model
    if len(model.groups) < len(rows):
        return rows
    if not model.z.size:  # signs are about to be flipped, so they tell nothing
        rows = np.abs(rows)
    ordered = rows.copy()
    if len(shuffles.like_rows) < len(rows):
        for places in (each for each in shuffles.like_rows if len(each) > 1):
            ordered[places] = np.sort(rows[places], axis=0)
    return ordered


def _log_tail(observed: Array, null: Array, power: int, model: LinearModel) -> Floats:
    """An exponential tail above the most extreme draws (Weissman 1978; Winkler et al. 2016).

    It is fitted to log(1 + qF/df), on which scale the F distribution's own tail is exponential.
    """
    count = int(_TAIL * len(null))
    top = np.partition(np.ascontiguousarray(null.T), -count - 1, axis=1)[:, -count - 1 :]
    ratio = model.terms / model.design_df
    top = np.log1p(ratio * np.maximum(top, 0, dtype=float) ** power)
    start, scale = top[:, 0], np.maximum(top[:, 1:].mean(axis=1) - top[:, 0], ROUNDING)
    excess = np.log1p(ratio * observed.astype(float) ** power) - start
    return np.asarray(np.log((count + 1) / (len(null) + 1)) - excess / scale)
