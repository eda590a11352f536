"""From subjects' attributes to the design of the linear model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.two_sample.linear import Design
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.schema.attributes import find_attribute
from blockmotif.schema.errors import InputError, quote_some

_MISSING = {"", "n/a", "na", "nan", "null"}


@dataclass(frozen=True)
class Covariate:
    name: str
    columns: Floats
    """A row for each subject of side a, then of side b."""
    reading: str
    """How its values were taken, for the summary."""


def read_covariate(name: str, sides: Sequence[Counts], *, categorical: bool) -> Covariate:
    values = [value for side in sides for value in _values(name, side)]
    levels = sorted(set(values))
    words = [level for level in levels if not _is_number(level)]
    if not words and not categorical:
        numbers = np.array([[float(value)] for value in values])
        spread = np.ptp(numbers) or 1
        return Covariate(name, (numbers - numbers.mean()) / spread, "as a number")
    if len(words) < len(levels) / 2 and not categorical:
        raise InputError(
            f"The covariate {name!r} has mostly numbers, but also {quote_some(words)}. Correct "
            "those values, or list it in `categorical`."
        )
    if len(levels) > len(values) / 2 + 1:
        raise InputError(
            f"The covariate {name!r} has {len(levels):,} categories for {len(values):,} subjects, "
            "too many to adjust for. Merge some, or write numbers with a decimal point."
        )
    indicators = np.array(values)[:, None] == np.array(levels[1:] or levels)
    return Covariate(name, indicators.astype(float), f"as {len(levels)} categories")


def unpaired_design(
    size_a: int, size_b: int, covariates: Sequence[Covariate], *, unequal: bool
) -> Design:
    in_a = np.repeat([[1.0], [0.0]], [size_a, size_b], axis=0)
    named = [(each.name, each.columns) for each in covariates]
    return _checked([np.ones_like(in_a)], named, in_a, unequal=unequal)


def paired_design(subjects: int, covariates: Sequence[Covariate]) -> Design:
    """For each subject's difference, on which only a covariate's own difference bears."""
    changes = [
        (each.name, each.columns[:subjects] - each.columns[subjects:]) for each in covariates
    ]
    for name, change in changes:
        if not change.any():
            raise InputError(
                f"Each subject has one {name!r} on both sides, so pairing already adjusts for it; "
                "leave it out of `covariates`. To ask whether a left-right difference depends on "
                "it, compare the groups of subjects under a `model`."
            )
    changes = [(name, change[:, change.any(axis=0)]) for name, change in changes]
    return _checked([np.empty((subjects, 0))], changes, np.ones((subjects, 1)), unequal=False)


def _checked(
    columns: list[Floats], covariates: list[tuple[str, Floats]], tested: Floats, *, unequal: bool
) -> Design:
    for done, (name, more) in enumerate(covariates):
        earlier = quote_some(name for name, _ in covariates[:done])
        if not _independent(columns[0], more):
            raise InputError(
                f"The covariate {name!r} does not vary between subjects; leave it out."
            )
        if len(tested) <= sum(each.shape[1] for each in [*columns, more, tested]):
            raise InputError(
                f"{len(tested)} subjects are too few to adjust for {name!r}"
                f"{f' as well as {earlier}' if earlier else ''}. Use fewer covariates."
            )
        if not _independent(*columns, more):
            raise InputError(
                f"The covariate {name!r} is collinear with {earlier}: it follows from them, "
                "wholly or in part. Leave one of them out."
            )
        columns = [*columns, more]
        if not _independent(*columns, tested):
            raise InputError(
                f"The covariate {name!r}{f' (with {earlier})' if earlier else ''} tells which "
                "side a subject is on, so the two are confounded and no data can separate their "
                "effects. Leave it out, or select subjects who overlap in it."
            )
    return Design(np.hstack([*columns, tested]), unequal)


def _independent(*columns: Floats) -> bool:
    matrix = np.hstack(columns)
    return bool(np.linalg.matrix_rank(matrix, rtol=1e-7) == matrix.shape[1])


def _values(name: str, side: Counts) -> list[str]:
    available = dict.fromkeys(key for attributes in side.attributes for key in attributes)
    known = name.casefold() in map(str.casefold, available)
    key = find_attribute(name, available, "subject") if known else name
    values = [attributes.get(key, "") for attributes in side.attributes]
    rows = zip(side.subjects, values, strict=True)
    if lacking := [subject for subject, value in rows if value.casefold() in _MISSING]:
        raise InputError(
            f"The covariate {name!r} is missing for {quote_some(lacking)}, or differs between "
            "one subject's scans. Fill it in in the subjects table, or narrow `graphs`."
        )
    return values


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
