"""One-way analysis of variance, for many groups of cells at once."""

import numpy as np

from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.tails import log_f_sf


def anova_test(values: Floats) -> LocalTests:
    """That the cells have one mean, if subjects are independent replicates of equal variance.

    `values` has shape (subjects, cells, groups), and NaN is missing. F is the mean square between
    cells over that within them, as in `scipy.stats.f_oneway`.
    """
    sizes, sums = (~np.isnan(values)).sum(axis=0), np.nansum(values, axis=0)
    cells, count = (sizes > 0).sum(axis=0), sizes.sum(axis=0)
    means, level = ratio(sums, sizes), ratio(sums.sum(axis=0), count)
    between = (sizes * (means - level) ** 2).sum(axis=0)
    between *= between > 1e-24 * count * level**2  # equal means may round apart
    within = np.nansum((values - means) ** 2, axis=(0, 1))
    df, df_error = np.maximum([cells - 1, count - cells], 1)
    f = np.where(within < 1e-22 * between, np.inf, ratio(between * df_error, within * df))
    log_p = log_f_sf(f, df, df_error)
    tests = LocalTests.of(f, log_p, Reference.F, log_p_asymptotic=log_p)
    return tests.only((cells > 1) & (count > cells))
