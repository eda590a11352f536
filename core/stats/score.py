"""The score test for values whose variances are known up to a factor, as those of counts are."""

import numpy as np

from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats.design import Design
from blockmotif.core.stats.linear import unexplained
from blockmotif.core.stats.tails import log_chi2_sf


def quasi_score_test(
    values: Floats, variances: Floats, design: Design, *, least_dispersion: Floats | float = 0
) -> Floats:
    """Log p-values of (X'e)^2 / (phi sum x^2 v), with the residuals e and their dispersion phi both
    taken under the null (Breslow 1990).

    A group that rests on few edges often comes out low and quiet at once. The robust t believes
    that quiet; this test does not. For two groups of densities it is the usual test of
    proportions, and for paired ones Cochran, Mantel and Haenszel's.
    """
    model, filled = design.common_model(values)
    variances = np.where(np.isnan(values), 0, variances)
    if model.whiten is not None:
        variances = model.whiten.power(2) @ variances
    residuals = unexplained(model.rows_of(filled), model.z)
    df = np.maximum((variances > 0).sum(axis=0) - model.z.shape[1], 1)
    dispersion = np.maximum(ratio(residuals**2, variances).sum(axis=0) / df, least_dispersion)
    noise = dispersion * ((model.x**2).sum(axis=1) @ variances) / model.terms
    return log_chi2_sf(ratio(((model.x.T @ residuals) ** 2).sum(axis=0), noise), model.terms)
