"""Least squares for many responses at once, with a variance that allows rows to differ in spread.

With X the tested columns, made orthonormal and orthogonal to the nuisance, and e the residuals:

    A = X'y        V = sum over clusters g of  p_g p_g',  p_g = X_g' (I - H_gg)^(-1/2) e_g
    F = |A|^2 / trace V

V is the CR2 estimator (Bell and McCaffrey 2002), which for independent rows is HC2. For two groups
F is Welch's t squared, and for more it is Brown and Forsythe's (1974) statistic, with Box's degrees
of freedom in the numerator (Mehrotra 1997).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from blockmotif.core.arrays import Array, Floats, Ints, alike
from blockmotif.core.stats.tails import log_f_sf

ROUNDING = 1e-9


@dataclass(frozen=True)
class Fit:
    """The last axis runs over the responses."""

    coefficients: Floats
    f: Floats
    """Infinite where the residuals are zero, and NaN if the coefficients are too."""
    error: Floats
    """The standard error, if there is one coefficient."""
    df_effect: Floats | float
    df: Floats | float
    """Satterthwaite's, from each group's own variance."""
    safe_df: Floats | float
    """No more than Bell and McCaffrey's, which come from the design alone. Satterthwaite's run
    high just when a small group's variance comes out low (Imbens and Kolesar 2016)."""

    @property
    def statistic(self) -> Floats:
        """t for one coefficient, and otherwise F."""
        if len(self.coefficients) > 1:
            return self.f
        return np.asarray(np.sign(self.coefficients[0]) * np.sqrt(self.f))

    def log_p(self, df: Floats | float) -> Floats:
        return log_f_sf(self.f, self.df_effect, df)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A design's rows after whitening. `Design.model` makes it."""

    tested: Floats
    nuisance: Floats
    clusters: Ints
    intercept: Floats
    """What a constant becomes in each row: 0 in a contrast within a subject."""
    groups: Ints
    """For each cluster: those of one group share a variance."""
    pooled: bool
    """Whether the errors are taken to be independent and of one variance."""
    whiten: sparse.csr_array | None = None

    @cached_property
    def z(self) -> Floats:
        """An orthonormal basis of the nuisance."""
        return orthonormal(self.nuisance)

    @cached_property
    def x(self) -> Floats:
        """An orthonormal basis of what the nuisance leaves of the tested columns."""
        left = unexplained(self.tested, self.z)
        basis = orthonormal(left, np.linalg.norm(self.tested, axis=0))
        return basis * np.where((basis**3).sum(axis=0) < 0, -1, 1)  # the same for swapped sides

    @property
    def terms(self) -> int:
        return int(self.tested.shape[1])

    @property
    def df(self) -> int:
        return len(self.tested) - int(self.z.shape[1]) - self.terms

    @cached_property
    def estimable(self) -> bool:
        if self.df <= 0 or self.x.shape[1] < self.terms or self.clusters.max() == 0:
            return False
        # Rows that depend on each other cannot lend their variance to a lone cluster.
        return self.pooled or len(self.groups) == len(self.clusters) or not self.lone

    @cached_property
    def lone(self) -> bool:
        """Whether a cluster that decides the test is fitted exactly, as a side's only subject is.
        It shows no variance of its own, and has to borrow the others'."""
        return not np.isclose(self._form(slice(None))[0], self.terms)

    @property
    def robust(self) -> bool:
        return not (self.pooled or self.lone)

    @cached_property
    def design_df(self) -> float:
        if not self.robust:
            return float(self.df)
        trace, squared = self._form(slice(None))
        return trace**2 / squared

    def rows_of(self, values: Floats) -> Floats:
        return values if self.whiten is None else np.asarray(self.whiten @ values)

    def fit(self, values: Floats) -> Fit:
        rows = self.rows_of(values)
        projections = self._basis.T @ rows
        residuals = rows - self._basis @ projections
        rounding = 1e-26 * _squares(values)
        scores = projections[-self.terms :]
        scores = scores * (_squares(scores) > rounding)
        df_effect: Floats | float = self.terms
        df: Floats | float = self.df
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.robust:
                variance, df_effect, df = self._sandwich(residuals)
            else:
                variance = self.terms * _squares(residuals) / self.df
            variance *= (variance * len(rows) > rounding) * self._weighting_error
            f = _squares(scores) / variance
        safe_df = np.minimum(df, self.design_df)
        if self.whiten is not None:  # as Greenhouse and Geisser do for repeated measures
            df, safe_df = (each * df_effect / self.terms for each in (df, safe_df))
        inverse = np.linalg.inv(self.x.T @ self.tested)
        error = np.sqrt(variance) * abs(inverse[0, 0])
        return Fit(inverse @ scores, f, error, df_effect, df, safe_df)

    def _sandwich(self, residuals: Floats) -> tuple[Floats, Floats | float, Floats]:
        """The trace of V, and the degrees of freedom of F."""
        parts = [each @ residuals for each in self._scorers]
        members, group_df = self._by_group
        by_group = members @ sum(part**2 for part in parts)
        trace = by_group.sum(axis=0)
        df = np.nan_to_num(1 / ((1 / group_df) @ (by_group / trace) ** 2), nan=self.design_df)
        if self.terms == 1:
            return trace, 1, df
        shares = np.einsum("kgc,lgc->klc", parts, parts) / trace
        return trace, np.nan_to_num(1 / (shares**2).sum(axis=(0, 1)), nan=self.terms), df

    @cached_property
    def _weighting_error(self) -> float:
        """What it adds to the variance that contrasts and subjects' means were weighed by
        estimates: 1 + 4 sum w (1 - w) / df over the two (Meier 1953)."""
        strata = np.array([self.intercept == 0, self.intercept != 0])
        shares = strata @ (self.x**2).mean(axis=1)
        df = strata @ (1 - (self._basis**2).sum(axis=1))
        return float(1 + 4 * np.sum(shares * (1 - shares) / np.maximum(df, 1)))

    @cached_property
    def _basis(self) -> Floats:
        return np.hstack([self.z, self.x])

    @cached_property
    def _adjusted(self) -> Floats:
        """(I - H_gg)^(-1/2) X_g for every cluster g."""
        order, sizes = np.argsort(self.clusters, kind="stable"), np.bincount(self.clusters)
        adjusted = np.empty_like(self.x)
        for size, members in alike(sizes):
            rows = order[(np.cumsum(sizes) - sizes)[members, None] + np.arange(size)]
            if size == 1:
                left, leverage = np.ones((len(rows), 1, 1)), (self._basis[rows] ** 2).sum(axis=2)
            else:
                left, singular, _ = np.linalg.svd(self._basis[rows], full_matrices=False)
                leverage = singular**2
            gain = inverse_root(1 - leverage) - 1
            adjusted[rows] = self.x[rows] + left @ (gain[..., None] * (left.mT @ self.x[rows]))
        return adjusted

    @cached_property
    def _scorers(self) -> list[sparse.csr_array]:
        """For each term, the matrix that takes residuals to the clusters' p_g."""
        places = (self.clusters, np.arange(len(self.clusters)))
        return [sparse.csr_array((column, places)) for column in self._adjusted.T]

    @cached_property
    def _by_group(self) -> tuple[Floats, Floats]:
        members = self.groups == np.unique(self.groups)[:, None]
        trace, squared = np.array([self._form(each) for each in members]).T
        used = trace > ROUNDING
        return members[used] * 1.0, trace[used] ** 2 / squared[used]

    @cached_property
    def _grams(self) -> tuple[Floats, Floats]:
        fitted = np.stack([each @ self._basis for each in self._scorers], axis=1)
        own = np.stack([each @ self._adjusted for each in self._scorers], axis=1)
        return own, fitted

    def _form(self, clusters: Array | slice) -> tuple[float, float]:
        """These clusters' part of trace V is a form y'Gy. Returns trace G and trace G^2."""
        own, fitted = (each[clusters] for each in self._grams)
        shared, flat = fitted @ fitted.mT, fitted.reshape(-1, fitted.shape[-1])
        squared = ((own - shared) ** 2).sum() - (shared**2).sum() + ((flat.T @ flat) ** 2).sum()
        return float(np.einsum("gkk->", own - shared)), float(squared)


def orthonormal(matrix: Floats, sizes: Floats | None = None) -> Floats:
    """A basis of the columns, less what is only rounding beside their `sizes`."""
    sizes = np.linalg.norm(matrix, axis=0) if sizes is None else sizes
    kept = sizes > 0
    left, singular, _ = np.linalg.svd(matrix[:, kept] / sizes[kept], full_matrices=False)
    return np.asarray(left[:, singular > ROUNDING])


def unexplained(values: Floats, basis: Floats) -> Floats:
    return np.asarray(values - basis @ (basis.T @ values))


def inverse_root(values: Array) -> Array:
    """0 where there is nothing to invert."""
    return np.asarray((values > ROUNDING) / np.sqrt(np.maximum(values, ROUNDING)))


def _squares(values: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", values, values))
