"""Whether vectors have a mean of zero, whatever their covariance (Langsrud 2005).

Normal vectors of mean zero stay so when the subjects are mixed by any rotation. So the squared
length of their sum is compared with u'Au, for their Gram matrix A and a random unit vector u. With
one dimension this is Student's test. Unlike a correction of the degrees of freedom, it needs no
estimate of the covariance, which few subjects cannot give.
"""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Floats, ratio

_HALVINGS = 30
_UNEVEN = 6  # three times what rotations give


def log_rotation_p(vectors: Floats, subjects: Floats) -> Floats:
    """`vectors` has shape (rows, cells, groups); rows beyond each group's `subjects` are zero."""
    matrices = inner_products(vectors)
    if len(vectors) < vectors.shape[1]:
        _even_out(matrices, subjects)
    observed = ratio((vectors.sum(axis=0) ** 2).sum(axis=0), subjects)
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
