"""From graphs and their attributes to the rows and the design of a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.ordering import natural_order
from blockmotif.core.stats import Design
from blockmotif.core.stats.linear import orthonormal
from blockmotif.schema.cohort import CohortSpec
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.notes import Note, note
from blockmotif.schema.terms import Attribute, name_subjects, read_clusters, read_terms

_MOST_RELATIVES = 100  # rows of a row's own cluster, on average; permuting costs their square


class _Graph(NamedTuple):
    name: str
    attributes: dict[str, str]


@dataclass(frozen=True)
class Variable:
    """A predictor or covariate, with a value for each row."""

    name: str
    values: Array
    """Numbers, or places in `levels`."""
    levels: list[str] | None = None

    @property
    def columns(self) -> Floats:
        if self.levels:
            return np.asarray(self.values[:, None] == np.arange(1, len(self.levels)), float)
        return np.asarray(self.values - self.values.mean())[:, None]

    def take(self, rows: Ints | Bools) -> "Variable":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Study:
    """A row is the sum of one subject's scans on one side that agree in every term."""

    sides: Sequence[Counts]
    subjects: Ints
    clusters: Ints
    predictors: Sequence[Variable] = ()
    covariates: Sequence[Variable] = ()
    equal_variances: bool = False

    @cached_property
    def side(self) -> Ints:
        return np.repeat(np.arange(len(self.sides)), [len(each.names) for each in self.sides])

    @cached_property
    def adjusted_for(self) -> Floats:
        """To ask whether groups change alike, the change itself has to be adjusted too."""
        own = np.hstack([np.empty((len(self.side), 0)), *(x.columns for x in self.covariates)])
        if len(self.predictors) < 2:
            return own
        changing = [
            x for x in self.predictors if Design.of(x.columns, subjects=self.subjects).within
        ]
        return np.hstack([own, *(_products(x.columns, own) for x in changing)])

    @cached_property
    def design(self) -> Design:
        """One predictor is tested itself, and of two only their interaction."""
        first, *second = self.predictors
        design = Design.of(
            first.columns,
            self.adjusted_for,
            subjects=self.subjects,
            clusters=self.clusters,
            equal_variances=self.equal_variances,
        )
        if not second:
            levels = first.values.astype(int) if first.levels else None
            return replace(design, levels=levels, variance_groups=levels)
        a, b = first.columns, second[0].columns
        factors = [each.values for each in self.predictors if each.levels]
        return replace(
            design,
            tested=_products(a, b),
            nuisance=np.hstack([design.nuisance, a, b]),
            variance_groups=np.unique(factors or [self.side], axis=1, return_inverse=True)[
                1
            ].ravel(),
        )

    def take(self, rows: Ints | Bools) -> "Study":
        """Of a study with one side."""
        (counts,) = self.sides
        return replace(
            self,
            sides=[counts.take(np.arange(len(self.side))[rows])],
            subjects=self.subjects[rows],
            clusters=self.clusters[rows],
            predictors=[each.take(rows) for each in self.predictors],
            covariates=[each.take(rows) for each in self.covariates],
        )

    @property
    def notes(self) -> list[Note]:
        subjects, clusters = (int(each.max()) + 1 for each in (self.subjects, self.clusters))
        levels = {each.name: each.levels and len(each.levels) for each in self.covariates}
        found = [note("covariates", categories=levels)] if levels else []
        if clusters < subjects:
            found.append(note("clusters", clusters=clusters, subjects=subjects))
        return found


def study_of(
    spec: CohortSpec,
    sides: Sequence[Counts],
    predictors: Sequence[str] = (),
    *,
    shared_subjects: bool = True,
) -> Study:
    """The sides have a row for each graph. Without `shared_subjects`, equal names on different
    sides are different people."""
    graphs = [list(map(_Graph, side.names, side.attributes)) for side in sides]  # type: ignore[arg-type]
    subjects = name_subjects([side.subjects for side in sides], shared_subjects)
    tested, covariates = read_terms(spec, graphs, subjects, predictors)
    clusters = read_clusters(spec.cluster, graphs, subjects) if spec.cluster else subjects
    terms = (each.numbers or each.values for each in [*tested, *covariates])
    keys = list(zip(subjects, *terms, strict=True))
    bounds = list(pairwise(accumulate((len(side.names) for side in sides), initial=0)))
    first = np.array([row for a, b in bounds for row in _first_rows(keys, range(a, b))])
    return Study(
        sides=[side.merged(keys[a:b]) for side, (a, b) in zip(sides, bounds, strict=True)],
        subjects=np.unique(subjects, return_inverse=True)[1][first],
        clusters=np.unique(clusters, return_inverse=True)[1][first],
        predictors=[_variable(each).take(first) for each in tested],
        covariates=[_variable(each).take(first) for each in covariates],
        equal_variances=getattr(spec, "variances", None) == "equal",
    )


def require_estimable(study: Study, tested_name: str) -> None:
    """Refuse a design that cannot be fitted, by the name of the term at fault."""
    rows = len(study.side)
    if (sizes := np.bincount(study.clusters)) @ sizes > _MOST_RELATIVES * rows:
        raise LimitError(
            f"A cluster has {sizes.max():,} scans, and the limit is about {_MOST_RELATIVES}. A "
            "cluster is a family or a litter; to adjust for sites, list them in `covariates`."
        )
    tested = own = np.ones((rows, 1))
    if study.predictors:
        bare = replace(study, covariates=()).design
        tested = np.hstack([bare.nuisance, bare.tested])
        if _rank(tested) < tested.shape[1] or rows <= tested.shape[1]:
            raise InputError(
                f"There are too few subjects to estimate {tested_name}. An interaction needs "
                "every combination of its predictors' levels, and more subjects than combinations."
            )
    for done, covariate in enumerate(study.covariates):
        earlier = quote_some(each.name for each in study.covariates[:done])
        own, tested = (np.hstack([each, covariate.columns]) for each in (own, tested))
        if rows <= tested.shape[1]:
            cause = f"leaves too few subjects: {rows:,}, for {tested.shape[1]:,} coefficients"
        elif _rank(own) < own.shape[1]:
            cause = f"is collinear with {earlier}"
        elif _rank(tested) < tested.shape[1]:
            cause = f"is confounded with {tested_name}" + (f", given {earlier}" if done else "")
        else:
            continue
        raise InputError(f"The covariate {covariate.name!r} {cause}; leave it out.")
    if study.predictors and not study.design.model().estimable:
        raise InputError(
            f"There are too few independent subjects or clusters to judge {tested_name}: each of "
            "its levels needs two, and the covariates must leave some of its variation."
        )


def _products(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[:, :, None] * b[:, None]).reshape(len(a), a.shape[1] * b.shape[1])


def _rank(matrix: Floats) -> int:
    return int(orthonormal(matrix).shape[1])


def _first_rows(keys: Sequence[object], rows: range) -> list[int]:
    first: dict[object, int] = {}
    for row in rows:
        first.setdefault(keys[row], row)
    return list(first.values())


def _variable(attribute: Attribute) -> Variable:
    if attribute.numbers:
        return Variable(attribute.name, np.array(attribute.numbers))
    levels = sorted(set(attribute.values), key=natural_order)
    place = {level: index for index, level in enumerate(levels)}
    return Variable(attribute.name, np.array([place[each] for each in attribute.values]), levels)
