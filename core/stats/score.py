"""The score test for values whose variances are known up to a factor, as those of counts are."""

import numpy as np

from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.stats.design import Design
from blockmotif.core.stats.linear import orthonormal, unexplained
from blockmotif.core.stats.tails import log_chi2_sf


def quasi_score_test(
    values: Floats,
    variances: Floats,
    design: Design,
    *,
    dispersion: Floats | float = 0,
    estimate: Bools | bool = True,
) -> Floats:
    """Log p-values of (X'y)^2 / (phi sum x^2 v). In the columns to `estimate`, phi comes from the
    residuals under the null (Breslow 1990), and is no less than `dispersion`.

    A group that rests on few edges often comes out low and quiet at once. The robust t believes
    that quiet; this test does not. For two groups of densities it is the usual test of
    proportions.
    """
    model, filled = design.common_model(values)
    variances = np.where(np.isnan(values), 0, variances)
    basis = orthonormal(design.nuisance)
    df = np.maximum((variances > 0).sum(axis=0) - basis.shape[1], 1)
    seen = ratio(unexplained(filled, basis) ** 2, variances).sum(axis=0) / df
    weights = model.x if model.whiten is None else model.whiten.T @ model.x
    noise = np.maximum(seen * estimate, dispersion) * ((weights**2).mean(axis=1) @ variances)
    return log_chi2_sf(ratio(((weights.T @ filled) ** 2).sum(axis=0), noise), model.terms)
