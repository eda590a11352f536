"""Whether subjects' vectors of contrasts have a mean of zero: repeated-measures ANOVA.

Arrays have shape (subjects, contrasts, groups), and a subject who has nothing to compare is zero.
"""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats, ratio
from blockmotif.core.stats.family import Statistic
from blockmotif.core.stats.linear import LinearModel, unexplained
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.rearrangement import TOLERANCE, Rearranged
from blockmotif.core.stats.tails import log_f_sf

_HALVINGS = 30
_UNEVEN = 6  # three times what rotations give


def mean_model(subjects: int, covariates: Floats) -> LinearModel:
    """For the mean at the average covariates."""
    zeros = np.zeros(subjects)
    centred = covariates - covariates.mean(axis=0)
    return LinearModel(
        zeros[:, None] + 1, centred, np.arange(subjects), zeros, zeros.astype(int), True
    )


def rotation_test(vectors: Floats, subjects: Floats, model: LinearModel) -> LocalTests:
    """`vectors` each sum to zero, and `subjects` counts those that each group has.

    Normal vectors of mean zero stay so when the subjects are mixed by any rotation (Langsrud 2005).
    So the squared length of their sum is compared with u'Au, for their Gram matrix A and a random
    unit vector u. With one dimension this is Student's test. It needs no estimate of the
    covariance, unlike Huynh and Feldt's correction, which gives `log_p_asymptotic` and rejects too
    often where a few subjects vary mostly in one direction.
    """
    vectors, df = _adjusted(vectors, model), vectors.shape[1] - 1
    count = np.maximum(subjects - model.z.shape[1], 1)
    mean = ratio(vectors.sum(axis=0), subjects)
    residuals = (vectors - mean) * (vectors.any(axis=1, keepdims=True) | (subjects == len(vectors)))
    signal, total = subjects * (mean**2).sum(axis=0), np.einsum("scg,scg->g", vectors, vectors)
    noise = total - signal
    constant = noise < 1e-12 * signal
    f = np.where(constant, np.inf, ratio(signal * (count - 1), noise))
    seen = ratio(noise**2, (inner_products(residuals) ** 2).sum(axis=(1, 2)))
    directions = (count * seen - 2) / np.maximum(count - 1 - seen, 1e-9)
    directions = np.where(count > 2, np.clip(directions, 1, df), 1)
    asymptotic = np.where(constant, np.nan, log_f_sf(f, directions, directions * (count - 1)))
    rotated = np.where(constant, -np.inf, _log_rotation_p(vectors, signal, count))
    tests = LocalTests.of(f, rotated, Reference.ROTATION, log_p_asymptotic=asymptotic)
    # Counts can happen to agree exactly along their mean, which rotations would take for proof.
    tests = tests.at_least(log_f_sf(f, df, df * (count - 1)), Reference.F)
    signs_agree = np.where(constant, (1 - subjects) * np.log(2), np.nan)
    return tests.at_least(signs_agree, Reference.PERMUTATION).only(count > 1)


def flip_statistic(vectors: Floats, model: LinearModel) -> Statistic:
    """The squared length of the flipped sum, as the F of one contrast that is as extreme.

    Wilson and Hilferty's cube root puts groups of any number of directions on that one scale.
    """
    vectors = _adjusted(vectors, model)
    dimensions = vectors.shape[1] - 1
    if dimensions == 1:
        vectors = vectors[:, :1]
    elif vectors.shape[1] > len(vectors):  # only the subjects' inner products matter
        vectors = np.asarray(np.linalg.qr(vectors.T, mode="r")).T
    vectors = ratio(vectors, np.sqrt(np.einsum("scg,scg->g", vectors, vectors)))
    spread: Array = np.ones(1, np.float32)
    if dimensions > 1:
        own = ((vectors**2).sum(axis=1) ** 2).sum(axis=0)
        directions = ratio(1 - own, (inner_products(vectors) ** 2).sum(axis=(1, 2)) - own)
        spread = np.sqrt(2 / 9 / np.clip(directions, 1, dimensions)).astype(np.float32)
    flat, df = vectors.reshape(len(vectors), -1).astype(np.float32), model.df

    def statistic(draws: Rearranged) -> Array:
        sums = (draws.x[0] @ flat).reshape(-1, *vectors.shape[1:])
        share = np.einsum("dcg,dcg->dg", sums, sums)
        if dimensions == 1:
            return np.asarray(df * share / np.maximum(1 - share, TOLERANCE))
        score = (np.cbrt((df + 1) * share) - 1) / spread + spread
        chi2 = np.maximum(7 / 9 + 2**0.5 / 3 * score, 0) ** 3
        return np.asarray(df * np.expm1(np.minimum(chi2 / max(df - 0.5, 1), 30)))

    return statistic


def _adjusted(vectors: Floats, model: LinearModel) -> Floats:
    if not model.z.size:
        return vectors
    return unexplained(vectors.reshape(len(vectors), -1), model.z).reshape(vectors.shape)


def _log_rotation_p(vectors: Floats, observed: Floats, subjects: Floats) -> Floats:
    matrices = inner_products(vectors)
    if len(vectors) < vectors.shape[1]:
        _even_out(matrices, subjects)
    eigenvalues = np.linalg.eigvalsh(matrices).T
    # A last row brings the number of zero eigenvalues to what the subjects make it.
    weights = np.vstack([eigenvalues, np.zeros(len(observed))]) - observed
    counts = np.vstack([np.ones_like(eigenvalues), subjects - len(eigenvalues)])
    weights = ratio(weights, np.abs(weights).max(axis=0))
    # Equally long vectors at right angles look the same from every side.
    varies = (counts * weights**2).sum(axis=0) > 1e-12
    varies &= observed > 1e-9 * eigenvalues[-1]
    log_p = np.zeros(len(observed))
    log_p[varies] = _log_positive(weights[:, varies], counts[:, varies])
    return log_p


def inner_products(vectors: Floats) -> Floats:
    """A matrix for each group: between its subjects or between its cells, whichever are fewer."""
    rows = vectors.transpose((2, 0, 1) if len(vectors) < vectors.shape[1] else (2, 1, 0))
    rows = np.ascontiguousarray(rows)
    return np.asarray(rows @ rows.transpose(0, 2, 1))


def _even_out(grams: Floats, subjects: Floats) -> None:
    """Over many cells, a subject that is merely noisier would pass for a shared direction.

    Draw the squared lengths together where they vary far more than the inner products do.
    """
    lengths = np.einsum("gss->gs", grams)
    excess = (lengths - ratio(lengths.sum(axis=1), subjects)[:, None]) * (lengths > 0)
    between = ratio((grams**2).sum(axis=(1, 2)) - (lengths**2).sum(axis=1), subjects - 1)
    kept = np.sqrt(np.clip(ratio(_UNEVEN * between, (excess**2).sum(axis=1)), 0, 1))
    lengths -= (1 - kept[:, None]) * excess


def _log_positive(weights: Floats, counts: Floats) -> Floats:
    """The chance that a weighted sum of chi-squares is positive, by saddlepoint (Kuonen 1999)."""
    low, high = 1 / np.minimum(weights.min(axis=0), -1e-14), 1 / weights.max(axis=0).clip(1e-14)
    for _ in range(_HALVINGS):
        point = (low + high) / 2
        terms = weights / (1 - point * weights)
        past = (counts * terms).sum(axis=0) > 0
        low, high = np.where(past, low, point), np.where(past, point, high)
    deviance = (counts * np.log1p(-point * weights)).sum(axis=0)
    signed_root = np.sign(point) * np.sqrt(np.abs(deviance))
    wald = point * np.sqrt(np.abs((counts * terms**2).sum(axis=0)) / 2)
    central = np.minimum(np.abs(signed_root), np.abs(wald)) < 1e-3
    correction = np.log(np.where(central, 1, np.abs(ratio(wald, signed_root))))
    return np.asarray(special.log_ndtr(-signed_root - ratio(correction, signed_root)))
