"""A design, and the linear model that it gives for the rows that have a value."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from blockmotif.core.arrays import Array, Bools, Floats, Ints, alike
from blockmotif.core.stats.linear import ROUNDING, LinearModel, orthonormal, unexplained

_VARIANCE_RATIOS = 4.0 ** np.arange(7)  # the weights need only be roughly right
_MOST_ROUNDS = 200
_MOST_SHARED = 400  # rows times terms; the permutations of so many take 20 MB


@dataclass(frozen=True, eq=False)
class Design:
    """value = nuisance x anything + tested x coefficients + error; the null is that these are 0.

    Every array has a row for each observation. Make one with `Design.of`.
    """

    tested: Floats
    nuisance: Floats
    subjects: Ints
    clusters: Ints
    levels: Ints | None
    """For a factor, each row's level."""
    variance_groups: Ints | None
    equal_variances: bool
    _models: dict[int, LinearModel] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        predictor: ArrayLike,
        covariates: ArrayLike | None = None,
        *,
        factor: bool = False,
        subjects: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        equal_variances: bool = False,
    ) -> "Design":
        """`predictor` is one or more columns of numbers, or as a `factor` a column of labels.

        An intercept is added to the `covariates`. Rows with equal `subjects` are repeated
        measures, and rows with equal `clusters` may depend on each other in any way.
        """
        levels = _codes(predictor) if factor else None
        given = np.asarray(predictor, float) if levels is None else indicators(levels)
        rows = len(given)
        adjusted_for = [] if covariates is None else [np.asarray(covariates, float)]
        subjects = np.arange(rows) if subjects is None else _codes(subjects)
        return cls(
            tested=given[:, None] if given.ndim == 1 else given,
            nuisance=np.column_stack([np.ones(rows), *adjusted_for]),
            subjects=subjects,
            clusters=subjects if clusters is None else _codes(clusters),
            levels=levels,
            variance_groups=levels,
            equal_variances=equal_variances,
        )

    def shared(self) -> "Design":
        """An equal design from a recent call, if there is one. Its models and permutations cost
        more to make than to use, and a power study meets the same few again and again."""
        arrays = [getattr(self, each.name) for each in fields(self) if each.init]
        if self.tested.size > _MOST_SHARED:
            return self
        key = tuple((np.shape(each), np.asarray(each, float).tobytes()) for each in arrays)
        return _recent(key).setdefault("design", self)

    def take(self, rows: Bools | Ints) -> "Design":
        return replace(
            self,
            tested=self.tested[rows],
            nuisance=self.nuisance[rows],
            subjects=_codes(self.subjects[rows]),
            clusters=_codes(self.clusters[rows]),
            levels=None if self.levels is None else self.levels[rows],
            variance_groups=None if self.variance_groups is None else self.variance_groups[rows],
        )

    @cached_property
    def within(self) -> bool:
        """Whether a tested term varies within some subject."""
        first = np.unique(self.subjects, return_index=True)[1]
        return bool((self.tested != self.tested[first[self.subjects]]).any())

    def models(self, values: Floats) -> Iterator[tuple[Ints, "Design", LinearModel, Floats]]:
        """Sort the columns of `values` by the model that each needs. NaN is a missing value.

        Yields columns, the design of the rows that they have, its model, and those rows' values.
        """
        for columns, design, present in self._by_missing_rows(values):
            for ratio, some in alike(design.variance_ratios(present)):
                if (model := design.model(ratio)).estimable:
                    whole = len(some) == len(columns)
                    yield columns[some], design, model, present if whole else present[:, some]

    def common_model(self, values: Floats) -> tuple[LinearModel, Floats]:
        """One model for all columns, and the values with their gaps filled as it expects."""
        ratios = self.variance_ratios(fill_gaps(values))
        model = self.model(int(np.median(ratios)) if len(ratios) else 0)
        return model, fill_gaps(values, model)

    def model(self, ratio: int = 0) -> LinearModel:
        """`ratio` is one of `variance_ratios`."""
        if ratio not in self._models:
            self._models[ratio] = self._mixed_model(ratio) if self.within else self._plain_model()
        return self._models[ratio]

    def variance_ratios(self, values: Floats) -> Ints:
        """Each column's mean square between subjects over that within, as a place on a grid."""
        if not self.within or self._balanced:
            return np.zeros(values.shape[1], np.int64)
        mean_squares, matrix = [], np.hstack([self.nuisance, self.tested])
        for stratum in self._strata:
            basis = orthonormal(_applied(stratum, matrix))
            df = stratum.shape[0] - basis.shape[1]
            if df < 1:
                return np.zeros(values.shape[1], np.int64)
            mean_squares.append((unexplained(stratum @ values, basis) ** 2).sum(axis=0) / df)
        within, between = mean_squares
        halfway = np.sqrt(_VARIANCE_RATIOS[1:] * _VARIANCE_RATIOS[:-1])
        return np.asarray((between > halfway[:, None] * within).sum(axis=0))

    def _by_missing_rows(self, values: Floats) -> Iterator[tuple[Ints, "Design", Floats]]:
        if not np.isnan(values).any():
            yield np.arange(values.shape[1]), self, values
            return
        if self.clusters.max() + 1 == len(values):
            # Rows that the design cannot tell apart may trade places, which leaves fewer patterns.
            values = values.copy()
            for _, rows in alike(_codes(np.hstack([self.nuisance, self.tested]))):
                values[rows] = np.sort(values[rows], axis=0)
        present = ~np.isnan(values)
        for _, columns in alike(_codes(np.packbits(present, axis=0).T)):
            if (rows := present[:, columns[0]]).sum() > 1:
                yield columns, self if rows.all() else self.take(rows), values[:, columns][rows]

    def _plain_model(self) -> LinearModel:
        independent = self.clusters.max() + 1 == len(self.clusters)
        return LinearModel(
            tested=self.tested,
            nuisance=self.nuisance,
            clusters=self.clusters,
            intercept=np.ones(len(self.tested)),
            groups=self._cluster_groups,
            pooled=self.equal_variances and independent,
        )

    def _mixed_model(self, ratio: int) -> LinearModel:
        """Generalised least squares with a random intercept for each subject.

        Contrasts within subjects count in full. Subjects' means, which are noisier, count for less
        (Yates 1940), and not at all if the design is balanced, as they then tell nothing.
        """
        whiten, means = self._strata
        nuisance = _applied(whiten, self.nuisance)
        if not self._balanced:
            sizes = np.bincount(self.subjects)
            between = (_VARIANCE_RATIOS[ratio] - 1) / sizes.mean()
            weights = sparse.diags_array(1 / np.sqrt(1 + sizes * between))
            whiten = sparse.vstack([whiten, weights @ means], format="csr")
            nuisance = linalg.block_diag(nuisance, weights @ self._nuisance_of_means)
        clusters = self.clusters[whiten.indices[whiten.indptr[:-1]]]
        kept, clusters = np.unique(clusters, return_inverse=True)
        intercept = whiten.sum(axis=1)
        unrelated = self.clusters.max() == self.subjects.max()
        return LinearModel(
            tested=whiten @ self.tested,
            nuisance=nuisance,
            clusters=clusters,
            intercept=intercept * (np.abs(intercept) > ROUNDING),
            groups=self._cluster_groups[kept],
            pooled=self.equal_variances and self._balanced and unrelated,
            whiten=whiten,
        )

    @cached_property
    def _strata(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Orthonormal rows: Helmert's contrasts within each subject, and the subjects' means."""
        order, sizes = np.lexsort([*self.tested.T, self.subjects]), np.bincount(self.subjects)
        contrasts = []
        for size, members in alike(sizes):
            rows = order[((np.cumsum(sizes) - sizes)[members, None] + np.arange(size)).ravel()]
            each = sparse.kron(sparse.eye_array(len(members)), helmert(size), format="csr")
            contrasts.append(each @ sparse.eye_array(len(order), format="csr")[rows])
        entries = (self.subjects, np.arange(len(order)))
        means = sparse.csr_array((1 / np.sqrt(sizes[self.subjects]), entries))
        return sparse.vstack(contrasts, format="csr"), means

    @cached_property
    def _nuisance_of_means(self) -> Floats:
        """Between subjects, covariates have slopes of their own (Mundlak 1978). And those who come
        less often may differ from the rest, so each number of visits has its own intercept."""
        visits = _codes(np.bincount(self.subjects))[self.subjects]
        return _applied(self._strata[1], np.hstack([self.nuisance, indicators(visits)]))

    @cached_property
    def _balanced(self) -> bool:
        left = unexplained(self._strata[1] @ self.tested, orthonormal(self._nuisance_of_means))
        return bool(np.abs(left).max() <= ROUNDING * np.abs(self.tested).max())

    @cached_property
    def _cluster_groups(self) -> Ints:
        """For each cluster; those with rows in several groups make one more."""
        groups, of_rows = np.full(self.clusters.max() + 1, -1), self.variance_groups
        if of_rows is not None:
            groups[self.clusters] = of_rows
            groups[self.clusters[groups[self.clusters] != of_rows]] = -1
        return groups


@lru_cache(maxsize=12)
def _recent(key: Hashable) -> dict[str, Design]:
    return {}


def mean_of_present(values: Floats) -> Floats:
    """Over rows; NaN where none has a value."""
    means: Floats = values.sum(axis=0) / max(len(values), 1)
    if (gaps := np.isnan(means)).any():
        with np.errstate(invalid="ignore"):
            some = values[:, gaps]
            means[gaps] = np.nansum(some, axis=0) / (~np.isnan(some)).sum(axis=0)
    return means


def fill_gaps(values: Floats, model: LinearModel | None = None) -> Floats:
    """With each column's mean or, given a model, so that the null leaves no residual there and is
    fitted by the other rows alone (Healy and Westmacott 1956)."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    filled = np.where(gaps, np.nan_to_num(mean_of_present(values)), values)
    moving = np.flatnonzero(gaps.any(axis=0))
    for _ in range(_MOST_ROUNDS):
        if model is None or not len(moving):
            break
        residuals = unexplained(model.rows_of(filled[:, moving]), model.z)
        step = (residuals if model.whiten is None else model.whiten.T @ residuals) * gaps[:, moving]
        filled[:, moving] -= step
        moving = moving[(step**2).sum(axis=0) > 1e-8 * (residuals**2).sum(axis=0)]
    return filled


def _applied(rows: sparse.csr_array, columns: Floats) -> Floats:
    """What the rows cancel is exactly zero."""
    product = rows @ columns
    left = np.linalg.norm(product, axis=0) > ROUNDING * np.linalg.norm(columns, axis=0)
    return np.asarray(product * left)


def indicators(codes: Ints) -> Floats:
    """A column for each level but the first."""
    return np.asarray(codes[:, None] == np.arange(1, codes.max() + 1), float)


def helmert(size: int) -> Floats:
    """Orthonormal rows that each sum to zero."""
    count = np.arange(1, size)[:, None]
    rows = (np.arange(size) < count) - count * (np.arange(size) == count)
    return np.asarray(rows / np.sqrt(count * (count + 1)))


def _codes(labels: ArrayLike | Array) -> Ints:
    return np.unique(labels, axis=0, return_inverse=True)[1].ravel()
