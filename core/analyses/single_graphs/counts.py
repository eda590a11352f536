"""One graph against another from their counts alone, with the edge as the unit."""

from dataclasses import replace

import numpy as np
from scipy import special

from blockmotif.core import stats
from blockmotif.core.analyses.columns import first_reason
from blockmotif.core.analyses.comparison import Comparison, ratio_of, skipped_cells
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.stats import LocalTests
from blockmotif.schema.notes import note

_TESTS = {"fisher": stats.fisher_test, "score": stats.score_test, "chi2": stats.chi2_test}
_FEW = 5  # expected edges, under which a normal approximation is not to be trusted (Cochran 1954)


def compare_counts(
    a: Counts,
    b: Counts,
    *,
    test: str = "fisher",
    scale: str | float = "none",
    skip_empty: str = "both",
    alpha: float = 0.05,
) -> Comparison:
    """The sides have the same cells, and one row each."""
    table = np.array([a.edges[0], a.pairs[0], b.edges[0], b.pairs[0]], float)
    skipped, c = skipped_cells(table[::2], table[1::2], skip_empty), fit_scale(table, scale)
    tested, shared = ~np.any(list(skipped.values()), axis=0), table[1::2].all(axis=0)
    tests = LocalTests.untested(len(tested))
    tests[tested] = _TESTS[test](*table[:, tested], scale=c)
    x, n, y, m = common = table[:, shared]
    null = stats.null_densities(x, n, y, m, scale=c)
    if scale == "fit":
        variance = stats.score_variance(x, n, y, m, scale=c)
        tests[shared] = allow_for_fit(tests[shared], common[1::2], null[1], variance)
    sides = np.full((3, 2, len(tested)), np.nan)
    sides[..., shared] = stats.wilson_interval(common[::2], common[1::2], alpha=alpha)
    ratio, difference = compare_intervals(sides, c, tests.log_p, alpha)
    sparse = (np.minimum(null, 1 - null) * [n, m] < _FEW).any(axis=0) & tested[shared]
    doubtful = test != "fisher" and sparse.any()
    notes = [note("sparse_cells", cells=int(sparse.sum()), test=test)] if doubtful else []
    density, totals = LocalTests.untested(1), table.sum(axis=1, keepdims=True)
    if totals[::2].any() and totals[1::2].all():  # an estimated scale would leave nothing to test
        density = _TESTS[test](*totals, scale=stated(scale))
    with np.errstate(invalid="ignore"):
        means = table[::2] / table[1::2]
    return Comparison(tests, first_reason(skipped), c, means, ratio, difference, density, notes)


def stated(scale: str | float) -> float:
    return 1.0 if isinstance(scale, str) else float(scale)


def fit_scale(table: Floats, scale: str | float) -> float:
    """`table` has each side's totals, of edges or of weights, and its pairs."""
    if scale == "fit":  # Mantel and Haenszel's common ratio
        x, n, y, m = table[:, table[1::2].all(axis=0)]
        return ratio_of(np.sum(x * m / (n + m)), np.sum(y * n / (n + m)))
    if scale == "density":
        x, n, y, m = table.sum(axis=1)
        return ratio_of(x * m, y * n)
    return stated(scale)


def allow_for_fit(tests: LocalTests, pairs: Floats, level: Floats, variance: Floats) -> LocalTests:
    """Weaken the tests whose gap, of this `variance`, the fitted scale makes noisier.

    Fitting draws most gaps towards zero. But a nearly complete cell has so little noise of its
    own that the scale's error would pass for a finding.
    """
    if not tests.tested.any():
        return tests
    weight, variance = 1 / (1 / pairs).sum(axis=0), np.maximum(variance, 1e-200)
    share = level / (weight @ level)
    inflation = 1 - 2 * weight * share + share**2 * (weight**2 @ variance) / variance
    z = special.ndtri_exp(tests.log_p - np.log(2)) / np.sqrt(np.maximum(inflation, 1))
    return replace(tests, log_p=np.where(inflation > 1, stats.log_normal_p(z), tests.log_p))


def compare_intervals(sides: Floats, scale: float, log_p: Floats, alpha: float) -> Floats:
    """The ratio and the scaled difference, from intervals in shape (3, sides, cells)."""
    a, b = sides.swapaxes(0, 1)
    ratio, difference = stats.ratio_interval(a, b), stats.difference_interval(a, scale * b)
    return np.array(
        [
            stats.consistent_interval(ratio, log_p, null=scale, alpha=alpha, log=True),
            stats.consistent_interval(difference, log_p, alpha=alpha),
        ]
    )
