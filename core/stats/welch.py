"""Degrees of freedom for two means whose variances may differ."""

import numpy as np

from blockmotif.core.arrays import Floats

# Welch's degrees of freedom run high just when a small side's variance comes out low. These caps,
# by that side's own df, keep the size under twice nominal at 0.001 for any ratio of variances.
_OWN_DF, _MOST_DF = [1, 2, 3, 4, 5, 6, 7], [1, 2, 4, 5.5, 8, 12, 30]


def capped_welch_df(df: Floats, least_df: Floats) -> Floats:
    """`least_df` is what the worse-known side alone gives."""
    most = np.interp(least_df - 1e-9, _OWN_DF, _MOST_DF, right=np.inf)
    return np.asarray(np.minimum(df, most))
