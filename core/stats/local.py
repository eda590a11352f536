"""The one record of a local test, and the one rule that decides a family of them."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blockmotif.core.arrays import Array, Bools, Floats
from blockmotif.core.stats.families import adjust, combine, is_rejected


class Reference(IntEnum):
    """The distribution that a p-value comes from."""

    T = 0
    F = auto()
    LOG_RATIO = auto()
    ROTATION = auto()
    PERMUTATION = auto()
    PERMUTATION_TAIL = auto()
    COUNTS = auto()
    EXACT = auto()
    MOMENTS = auto()
    FISHER = auto()
    SCORE = auto()
    CHI2 = auto()
    NODE = auto()
    NODE_PERMUTATION = auto()

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class LocalTests:
    """An entry for each cell or group. P-values are uncorrected natural logs, NaN if untested."""

    statistic: Floats
    log_p: Floats
    log_p_asymptotic: Floats
    """The textbook's p-value for the statistic."""
    reference: Array
    """The `Reference` of `log_p`."""

    @classmethod
    def of(
        cls,
        statistic: ArrayLike,
        log_p: ArrayLike,
        reference: ArrayLike,
        *,
        log_p_asymptotic: ArrayLike = np.nan,
    ) -> "LocalTests":
        """Arguments broadcast."""
        *numbers, codes = np.broadcast_arrays(statistic, log_p, log_p_asymptotic, reference)
        own_statistic, own_log_p, asymptotic = (np.array(each, float) for each in numbers)
        return cls(own_statistic, own_log_p, asymptotic, codes.astype(np.int8))

    @classmethod
    def untested(cls, *shape: int) -> "LocalTests":
        return cls.of(np.full(shape, np.nan), np.nan, 0)

    @property
    def tested(self) -> Bools:
        return np.asarray(~np.isnan(self.log_p))

    def __getitem__(self, where: Any) -> "LocalTests":
        return LocalTests(*(getattr(self, field.name)[where] for field in fields(self)))

    def __setitem__(self, where: Any, other: "LocalTests") -> None:
        for field in fields(self):
            getattr(self, field.name)[where] = getattr(other, field.name)

    def only(self, kept: Bools) -> "LocalTests":
        """The others become untested."""
        numbers = np.where(kept, [self.statistic, self.log_p, self.log_p_asymptotic], np.nan)
        return LocalTests(numbers[0], numbers[1], numbers[2], self.reference)

    def at_least(self, log_p: Floats, reference: ArrayLike) -> "LocalTests":
        """The larger p-value, which holds its level if either test does. NaN changes nothing."""
        larger = log_p > self.log_p + 1e-9
        codes = np.where(larger, reference, self.reference).astype(np.int8)
        return replace(self, log_p=np.where(larger, log_p, self.log_p), reference=codes)


@dataclass(frozen=True)
class Decision:
    """A family of tests, corrected. The family is the last axis."""

    tests: LocalTests
    log_p_adjusted: Floats
    rejected: Bools
    log_p_overall: Floats
    """For the null that every test's null is true; NaN if none was tested."""
    rejected_overall: Bools


def decide(
    tests: LocalTests,
    *,
    alpha: float = 0.05,
    correction: str = "holm",
    combination: str | None = None,
    resampled: Floats | None = None,
) -> Decision:
    """The overall p-value is the least adjusted one, so it rejects just when some test does.

    The exceptions are a `combination`, and the correction `none`, under which the least p-value
    would be no test at all: there the overall p-value is still Bonferroni's.

    `resampled` holds the log adjusted p-values of a correction that takes permutations. Tests that
    have none get Holm's, which controls the same error.
    """
    if correction not in RESAMPLED_CORRECTIONS:
        adjusted = adjust(tests.log_p, correction)
    elif resampled is None:
        adjusted = adjust(tests.log_p, "holm")
    else:
        adjusted = np.where(tests.tested, resampled, np.nan)
    if combination:
        overall = combine(tests.log_p, combination)
    else:
        valid = adjust(tests.log_p, "bonferroni") if correction == "none" else adjusted
        overall = np.fmin.reduce(valid, axis=-1, initial=np.nan)
    return Decision(
        tests, adjusted, is_rejected(adjusted, alpha), overall, is_rejected(overall, alpha)
    )


RESAMPLED_CORRECTIONS = ("max_statistic", "components", "tfnbs")
