"""Read a linear model's terms from graphs' attributes. It needs no edges, so runs at submission."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from blockmotif.schema.attributes import MISSING, HasAttributes, as_number, graph_values
from blockmotif.schema.cohort import CohortSpec
from blockmotif.schema.errors import InputError, quote_some

_MOST_LEVELS = 50

# Whole numbers are labels if there are few, each shared. Categories are the safe reading of a
# covariate, whereas a predictor read so would answer another question than its slope.
_FEW = {"covariate": 10, "predictor": 4}
_SHARED_BY = 3
_NAMES_OF_LABELS = re.compile(r"(site|scanner|batch|cent(er|re))([_ .-]?(id|code|no))?", re.I)


@dataclass(frozen=True)
class Attribute:
    name: str
    values: list[str]
    """One for each graph."""
    numbers: list[float] | None
    """None for a factor."""


def read_terms(
    spec: CohortSpec,
    sides: Sequence[Sequence[HasAttributes]],
    subjects: Sequence[str],
    predictors: Sequence[str] = (),
) -> tuple[list[Attribute], list[Attribute]]:
    """The predictors and the covariates, over the graphs of each side in turn."""
    if spec.cluster:
        read_clusters(spec.cluster, sides, subjects)
    found = [_read(name, "predictor", spec, sides, subjects) for name in predictors]
    for each in found:
        _require_spread(each, subjects)
    return found, [_read(name, "covariate", spec, sides, subjects) for name in spec.covariates]


def name_subjects(sides: Sequence[Sequence[str]], shared: bool) -> list[str]:
    """Unless they are `shared`, equal names on two sides are different people."""
    clash = not shared and not set(sides[0]).isdisjoint(sides[-1])
    return [
        f"{x} ({side})" if clash else x for side, of in zip("ab", sides, strict=False) for x in of
    ]


def read_clusters(
    name: str, sides: Sequence[Sequence[HasAttributes]], subjects: Sequence[str]
) -> list[str]:
    """Each graph's cluster. A subject who has none is related to nobody."""
    named: dict[str, str] = {}
    for subject, value in zip(subjects, _values(name, sides), strict=True):
        if value and named.setdefault(subject, value) != value:
            raise InputError(
                f"The subject {subject!r} has the {name} {named[subject]!r} and also {value!r}. "
                "A cluster is a set of whole subjects, such as a family; correct the table."
            )
    clusters = [f"in {named[each]}" if each in named else f"of {each}" for each in subjects]
    if len(set(clusters)) < 3:
        raise InputError(
            f"The cluster {name!r} leaves {len(set(clusters))} independent units, too few to show "
            "how they vary. To adjust for a few sites, list them in `covariates`."
        )
    return clusters


def _values(name: str, sides: Sequence[Sequence[HasAttributes]]) -> list[str]:
    values = (value or "" for graphs in sides for value in graph_values(graphs, name))
    return ["" if value.casefold() in MISSING else value for value in values]


def _read(
    name: str,
    role: str,
    spec: CohortSpec,
    sides: Sequence[Sequence[HasAttributes]],
    subjects: Sequence[str],
) -> Attribute:
    values = _values(name, sides)
    if lacking := dict.fromkeys(s for s, value in zip(subjects, values, strict=True) if not value):
        raise InputError(
            f"The {role} {name!r} is missing for {quote_some(lacking)}. Fill it in in the subjects "
            "table, or leave them out with `graphs`."
        )
    number = {value: as_number(value) for value in sorted(set(values))}
    words = [value for value in number if math.isnan(number[value])]
    distinct = len(number) if words else len(set(number.values()))
    if distinct == 1:
        raise InputError(f"The {role} {name!r} is {values[0]!r} for everyone, so it does not vary.")
    if (
        words
        and name not in spec.categorical
        and (name in spec.numeric or len(words) < distinct / 2)
    ):
        raise InputError(
            f"The {role} {name!r} has numbers, but also {quote_some(words)}. Correct those values, "
            "or list it in `categorical`."
        )
    cases = len(set(zip(subjects, values, strict=True)))
    if not words:
        few = distinct <= _FEW[role] and cases >= _SHARED_BY * distinct
        labels = all(map(float.is_integer, number.values())) and (
            few or _NAMES_OF_LABELS.fullmatch(name)
        )
        if name in spec.numeric or not (labels or name in spec.categorical):
            return Attribute(name, values, [number[value] for value in values])
        spelt = {amount: value for value, amount in number.items()}  # 1 and 1.0 are one label
        values = [spelt[number[value]] for value in values]
    if distinct > cases / 2 + 1:
        raise InputError(
            f"The {role} {name!r} has {distinct:,} categories for {cases:,} subjects, too many to "
            "estimate. Merge some, or write numbers with a decimal point."
        )
    return Attribute(name, values, None)


def _require_spread(predictor: Attribute, subjects: Sequence[str]) -> None:
    cases = set(zip(predictor.numbers or predictor.values, subjects, strict=True))
    sizes = Counter(value for value, _ in cases)
    if predictor.numbers and len(sizes) > 2:
        return
    if alone := sorted(str(level) for level, size in sizes.items() if size == 1):
        raise InputError(
            f"Only one subject has the {predictor.name} {quote_some(alone)}, and one subject shows "
            "no spread. Leave that level out with `graphs`, or merge it with another."
        )
    if len(sizes) > _MOST_LEVELS:
        raise InputError(
            f"The predictor {predictor.name!r} has {len(sizes):,} levels, and the limit is "
            f"{_MOST_LEVELS}. Merge some, or select fewer with `graphs`."
        )
