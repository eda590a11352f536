"""One graph against another, with the edge as the unit."""

import numpy as np
from scipy import special

from blockmotif.core import stats
from blockmotif.core.analyses.two_sample.comparison import (
    TESTED,
    Comparison,
    Options,
    status_of_counts,
)
from blockmotif.core.analyses.two_sample.scaling import ratio_of
from blockmotif.core.analyses.two_sample.tables import Tables
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import log_normal_p

_TESTS = {
    "fisher": stats.fisher_test,
    "score": stats.score_test,
    "chi2": stats.chi2_test,
}


def compare_graphs(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, options: Options
) -> Comparison:
    """Each array has an entry for each cell."""
    test, scale = options.test, options.scale
    everything = Tables(*np.array([edges_a, pairs_a, edges_b, pairs_b], float))
    status = status_of_counts(*everything, options.skip_empty)
    tested, shared = status == TESTED, (pairs_a > 0) & (pairs_b > 0)
    common = everything.take(shared)
    c = _scale(everything, common, scale)

    log_p, statistic = np.full((2, len(status)), np.nan)
    found = _TESTS[test](*everything.take(tested), scale=c)
    log_p[tested], statistic[tested] = found.log_p, found.statistic
    if scale == "fit" and tested.any():
        log_p[shared] = _allow_for_fit(log_p[shared], common, c)
    ratio, difference = np.full((2, 3, len(status)), np.nan)
    ratio[:, shared], difference[:, shared] = intervals(common, c, options.alpha)
    with np.errstate(invalid="ignore"):
        means = np.stack([edges_a / pairs_a, edges_b / pairs_b])
    return Comparison(
        scale=c,
        status=status,
        log_p=log_p,
        reference=np.full(len(status), test, object),
        statistic=statistic,
        log_p_asymptotic=np.full(len(status), np.nan),
        means=means,
        ratio=ratio,
        difference=difference,
        notes=[] if test == "fisher" else _sparse_notes(everything.take(tested), c, test),
    )


def intervals(tables: Tables, scale: float, alpha: float) -> tuple[Floats, Floats]:
    a = stats.wilson_interval(tables.edges_a, tables.pairs_a, alpha=alpha)
    b = stats.wilson_interval(tables.edges_b, tables.pairs_b, alpha=alpha)
    return stats.ratio_interval(a, b), stats.difference_interval(a, scale * b)


def _scale(everything: Tables, common: Tables, scale: str | float) -> float:
    if scale == "fit":  # Mantel and Haenszel's common ratio
        x, n, y, m = common
        return ratio_of(np.sum(x * m / (n + m)), np.sum(y * n / (n + m)))
    if scale == "density":
        x, n, y, m = (each.sum() for each in everything)
        return ratio_of(x * m, y * n)
    return 1.0 if scale == "none" else float(scale)


def _allow_for_fit(log_p: Floats, tables: Tables, scale: float) -> Floats:
    """Weaken the tests whose gap the fitted scale makes noisier.

    Fitting draws most gaps towards zero. But a nearly complete cell has so little noise of its
    own that the scale's error would pass for a finding.
    """
    _, n, _, m = tables
    variance = np.maximum(stats.score_variance(*tables, scale=scale), 1e-200)
    weight, density = n * m / (n + m), stats.null_densities(*tables, scale=scale)[1]
    share = density / (weight @ density)
    inflation = 1 - 2 * weight * share + share**2 * (weight**2 @ variance) / variance
    z = special.ndtri_exp(log_p - np.log(2))
    return np.where(inflation > 1, log_normal_p(z / np.sqrt(np.maximum(inflation, 1))), log_p)


def _sparse_notes(tables: Tables, scale: float, test: str) -> list[str]:
    densities = np.array(stats.null_densities(*tables, scale=scale))
    expected = np.minimum(densities, 1 - densities) * [tables.pairs_a, tables.pairs_b]
    if sparse := int((expected < 5).any(axis=0).sum()):
        return [
            f"In {sparse:,} of the cells a side expects under 5 edges or non-edges, where the "
            f"{test} test's p-value is unreliable; `fisher` is exact."
        ]
    return []
