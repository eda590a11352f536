"""One coefficient of a linear model, fitted to every cell at once."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Bools, Floats

_ROUNDING = 1e-10


@dataclass(frozen=True)
class Design:
    """A row for each subject. The last column's coefficient is the one tested."""

    matrix: Floats
    unequal: bool
    """Whether the two groups that the last column marks may differ in variance."""

    def take(self, rows: Bools) -> "Design":
        """Without the nuisance columns that these rows make redundant."""
        nuisance, sizes, _ = np.linalg.svd(self.matrix[rows, :-1], full_matrices=False)
        kept = nuisance[:, sizes > _ROUNDING]
        return Design(np.column_stack([kept, self.matrix[rows, -1]]), self.unequal)

    @property
    def df(self) -> int:
        return int(self.matrix.shape[0] - self.matrix.shape[1])

    @property
    def estimable(self) -> bool:
        return self.df > 0 and np.linalg.matrix_rank(self.matrix) == self.matrix.shape[1]

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal. All columns but the last span the nuisance."""
        return np.asarray(np.linalg.qr(self.matrix).Q)

    @cached_property
    def contrast(self) -> Floats:
        """The coefficient is this sum over subjects."""
        return np.asarray(self.basis[:, -1] / (self.basis[:, -1] @ self.matrix[:, -1]))

    @cached_property
    def slack(self) -> Floats:
        """One less each subject's leverage."""
        return np.asarray(1 - (self.basis**2).sum(axis=1))

    @cached_property
    def robust(self) -> bool:
        """A subject who is fitted exactly, as the only one of a side is, shows no variance."""
        decisive = np.abs(self.contrast) > _ROUNDING
        return self.unequal and bool((self.slack[decisive] > _ROUNDING).all())

    @cached_property
    def variance_weights(self) -> Floats:
        """The coefficient's variance is this sum of squared residuals: HC2, or else classical."""
        if self.robust:
            return self.contrast**2 / np.maximum(self.slack, _ROUNDING)
        return np.full(len(self.matrix), self.contrast @ self.contrast / self.df)

    @cached_property
    def variance_form(self) -> tuple[Floats, Floats]:
        """L and R such that the variance is y'(D + LR')y, with `variance_weights` in D."""
        weighted = self.variance_weights[:, None] * self.basis
        half = self.basis @ (self.basis.T @ weighted) / 2 - weighted
        return np.hstack([self.basis, half]), np.hstack([half, self.basis])


@dataclass(frozen=True)
class Fit:
    """An entry for each cell; NaN where too few subjects have it."""

    estimate: Floats
    error: Floats
    """The standard error. It is exactly 0 where the residuals are only rounding."""
    df: Floats
    least_df: Floats
    """What the worse-known side alone gives; infinite with a pooled variance."""
    pooled_error: Floats
    pooled_df: Floats
    skewness: Floats
    """Of the estimate, were all residuals alike. Equal sides cancel it."""


def fit_cells(values: Floats, design: Design) -> Fit:
    """`values` are subjects by cells. A subject who lacks a cell is left out of that cell."""
    if not np.isnan(values).any():
        return Fit(*_fit(values, design))
    values = _missing_last(values, design)
    missing = np.isnan(values)
    columns = np.full((len(fields(Fit)), values.shape[1]), np.nan)
    patterns: dict[bytes, list[int]] = {}
    for cell, pattern in enumerate(np.packbits(missing, axis=0).T):
        patterns.setdefault(pattern.tobytes(), []).append(cell)
    for cells in patterns.values():
        rows = ~missing[:, cells[0]]
        if rows.sum() > 1 and (some := design.take(rows)).estimable:
            columns[:, cells] = _fit(values[:, cells][rows], some)
    return Fit(*columns)


def _missing_last(values: Floats, design: Design) -> Floats:
    """Subjects with equal rows of the design can trade places, which leaves far fewer patterns."""
    kinds = np.unique(design.matrix, axis=0, return_inverse=True)[1]
    values = values.copy()
    for kind in np.flatnonzero(np.bincount(kinds) > 1):
        values[kinds == kind] = np.sort(values[kinds == kind], axis=0)
    return values


def _fit(values: Floats, design: Design) -> Floats:
    residuals = values - design.basis @ (design.basis.T @ values)
    squares = residuals**2
    noise_floor = 1e-26 * np.einsum("ij,ij->j", values, values)
    squares *= squares.sum(axis=0) > noise_floor
    total = squares.sum(axis=0)
    estimate = design.contrast @ values
    estimate *= estimate**2 > noise_floor * (design.contrast @ design.contrast)
    pooled_df = np.full(len(total), float(design.df))
    df, least_df = _satterthwaite(squares, design) if design.robust else (pooled_df, np.inf)
    cubes = np.einsum("ij,ij->j", squares, residuals)
    lopsidedness = np.sum(design.contrast**3) / np.linalg.norm(design.contrast) ** 3
    return np.stack(
        np.broadcast_arrays(
            estimate,
            np.sqrt(design.variance_weights @ squares),
            np.where(total > 0, df, pooled_df),
            least_df,
            np.sqrt(design.contrast @ design.contrast * total / design.df),
            pooled_df,
            lopsidedness * cubes * np.sqrt(len(values) / np.maximum(total, 1e-100) ** 3),
        )
    )


def _satterthwaite(squares: Floats, design: Design) -> tuple[Floats, float]:
    """Degrees of freedom from each side's own variance. Without covariates they are Welch's.

    With the variance as the form y'Gy and subjects' variances V, df = tr(GV)^2 / tr(GVGV).
    """
    sides = [design.matrix[:, -1] == 1, design.matrix[:, -1] == 0]
    left, right = design.variance_form
    diagonal, low_rank = design.variance_weights, (left * right).sum(axis=1)
    traces = np.array(sides) @ (diagonal + low_rank)
    square_traces = np.diag(np.array(sides) @ (diagonal**2 + 2 * diagonal * low_rank)) + [
        [np.sum(left[i].T @ left[i] * (right[j].T @ right[j])) for j in sides] for i in sides
    ]
    variances = np.array(sides) @ squares / (np.array(sides) @ design.slack)[:, None]
    with np.errstate(invalid="ignore"):
        variances /= variances.sum(axis=0)
    df = (traces @ variances) ** 2 / (variances * (square_traces @ variances)).sum(axis=0)
    return df, float(np.min(traces**2 / np.diag(square_traces)))
