"""Measure a setting's rejection rates, and decide whether a method exceeds its level.

Among thousands of settings some look bad by chance. So a first run only raises suspicions, and
a larger run on fresh draws decides, with Bonferroni's correction over the suspicions.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.stats import binom

from blockmotif.core.analyses.simulation.population import stream
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import is_rejected

ALLOWED = {0.05: 0.06, 0.001: 0.002}
"""The highest true rejection rate that counts as holding each level."""
FALSE_ALARM = 0.01
"""The most often that a whole run fails although every method holds its level."""
TEXTBOOK = " (textbook)"
"""Added to a method's name, it names the p-values of the test that the method improves on."""
_SUSPICIOUS, _CONFIRMING_RUNS, _POWER_SHARE = 0.1, 10, 8


class Setting(Protocol):
    """Its repr names it in reports and seeds its draws."""

    @property
    def methods(self) -> dict[str, bool]:
        """Those that can run here, and whether the setting meets each one's null."""

    @property
    def replicates(self) -> int: ...

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        """Independent replicates for each method; NaN where it declined to test."""


@dataclass(frozen=True)
class Tally:
    tested: int
    rejected: dict[float, int]

    @classmethod
    def of(cls, log_p: Floats) -> "Tally":
        rejected = {alpha: int(is_rejected(log_p, alpha).sum()) for alpha in ALLOWED}
        return cls(int((~np.isnan(log_p)).sum()), rejected)

    def rate(self, alpha: float) -> float:
        return self.rejected[alpha] / max(self.tested, 1)

    @property
    def surprise(self) -> float:
        """A p-value against the claim that both levels hold."""
        tails = (binom.sf(self.rejected[a] - 1, self.tested, most) for a, most in ALLOWED.items())
        return float(len(ALLOWED) * min(tails))


@dataclass(frozen=True)
class Row:
    method: str
    setting: Setting
    meets_null: bool
    null: Tally
    """From the confirming run, if there was one."""
    suspected: bool
    power: float
    textbook_power: float | None


def measure(setting: Setting, methods: Sequence[str], seed: int, effort: float) -> list[Row]:
    rng = stream(seed, zlib.crc32(repr(setting).encode()))
    runs, replicates = int(np.ceil(effort)), int(setting.replicates * min(effort, 1)) + 1

    def tallies(some: Sequence[str], runs: int) -> dict[str, Tally]:
        drawn = [setting.log_p(some, replicates, False, rng) for _ in range(runs)]
        return {name: Tally.of(np.concatenate([each[name] for each in drawn])) for name in some}

    null = tallies(methods, runs)
    suspects = [m for m in methods if setting.methods[m] and null[m].surprise < _SUSPICIOUS]
    if suspects:
        null |= tallies(suspects, runs * _CONFIRMING_RUNS)
    planted = setting.log_p(methods, replicates // _POWER_SHARE + 1, True, rng)
    power = {name: float(is_rejected(planted[name], 0.05).mean()) for name in planted}
    return [
        Row(
            m,
            setting,
            setting.methods[m],
            null[m],
            m in suspects,
            power[m],
            power.get(m + TEXTBOOK),
        )
        for m in methods
    ]


def failures(rows: Sequence[Row]) -> list[Row]:
    suspected = [row for row in rows if row.suspected]
    return [row for row in suspected if row.null.surprise < FALSE_ALARM / len(suspected)]
