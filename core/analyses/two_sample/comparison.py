"""What every test of two sides takes and returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats
from blockmotif.core.models.ties import Model
from blockmotif.schema.analysis import Correction, Measure

TESTED = "tested"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The job's fields of the same names, with every default decided."""

    test: str
    scale: str | float = "none"
    skip_empty: str = "both"
    alpha: float = 0.05
    correction: Correction = "holm"
    combine: str = "tippett"
    paired: bool = False
    measure: Measure = "density"
    variances: str = "unequal"
    covariates: Sequence[str] = ()
    categorical: Sequence[str] = ()
    model: Model | None = None
    permutations: int = 9999
    seed: int = 0
    progress: Callable[[float], None] = lambda fraction: None


@dataclass(frozen=True)
class Comparison:
    """P-values are natural logs, uncorrected, and NaN where a cell was not tested."""

    scale: float
    status: Array
    log_p: Floats
    reference: Array
    statistic: Floats
    log_p_asymptotic: Floats
    means: Floats
    """Two rows: side a and side b."""
    ratio: Floats
    """Three rows: the estimate and the ends of its interval."""
    difference: Floats
    log_p_max: Floats | None = None
    """Adjusted by the maximum statistic, for the tests that permute."""
    notes: list[str] = field(default_factory=list)


def first_reason(reasons: Mapping[str, Bools], otherwise: Array | str = TESTED) -> Array:
    """The name of the first condition that each cell meets."""
    labels = [np.array(name, object) for name in reasons]
    return np.select(list(reasons.values()), labels, np.asarray(otherwise, object))


def status_of_counts(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, skip_empty: str
) -> Array:
    return first_reason(
        {
            "no_pairs": (pairs_a == 0) & (pairs_b == 0),
            "only_in_a": pairs_b == 0,
            "only_in_b": pairs_a == 0,
            "no_edges": (edges_a == 0) & (edges_b == 0),
            "no_edges_on_one_side": ((edges_a == 0) | (edges_b == 0)) & (skip_empty == "either"),
        }
    )
