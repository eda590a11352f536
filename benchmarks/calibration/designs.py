"""Settings for the default test of cohorts: each design, on values of each shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product, starmap

import numpy as np

from benchmarks.calibration.judge import TEXTBOOK, Setting
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import Design, linear_test

SHAPES = ["signed", "skewed", "zero-heavy", "binary"]
DESIGNS = [
    "two cohorts",
    "unequal cohorts",
    "three unequal cohorts",
    "confounder",
    "slope",
    "skewed predictor",
    "interaction",
    "twins",
    "twins across cohorts",
    "sessions",
    "missing sessions",
    "few shared subjects",
]


def shaped(shape: str, normal: Floats, effect: Floats | float = 0) -> Floats:
    """Values of that shape from standard normal ones, which keep their dependence."""
    normal = normal + effect
    if shape == "signed":
        return normal
    if shape == "binary":
        return (normal > 0.5) * 1.0
    return np.exp(normal) * (normal > 0.25 if shape == "zero-heavy" else 1)


@dataclass(frozen=True)
class Cohort:
    """The textbook's test is the robust t or F alone: for two cohorts, Welch's."""

    design: str
    shape: str
    subjects: int
    replicates = 6_000

    @property
    def methods(self) -> dict[str, bool]:
        return {f"default, {self.design}": True}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        design = self._design(rng)
        rows, clusters = len(design.tested), design.clusters
        normal = rng.normal(size=(rows, replicates))
        if clusters.max() + 1 < rows:  # half of the variance is shared
            normal = (normal + rng.normal(size=(rows, replicates))[clusters]) / np.sqrt(2)
        direction = design.tested[:, -1:]
        spread = np.linalg.norm(direction - direction.mean())
        values = shaped(self.shape, normal, planted * 3.3 * (direction - direction.mean()) / spread)
        if self.design == "confounder":
            values = values + design.nuisance[:, 1:] * (self.shape != "binary")
        found = linear_test(
            values, design, ratios=self.shape != "binary", discrete=self.shape in SHAPES[2:]
        )
        return {methods[0]: found.tests.log_p, methods[0] + TEXTBOOK: found.tests.log_p_asymptotic}

    def _design(self, rng: np.random.Generator) -> Design:
        count, name = self.subjects, self.design
        place, number = np.arange(count), rng.normal(size=count)
        halves, fifth = place % 2, place < count // 5
        if name == "three unequal cohorts":
            return Design.of(
                np.searchsorted([count // 7, count // 2.5], place, "right"), factor=True
            )
        if name in ("slope", "skewed predictor"):
            return Design.of(number if name == "slope" else np.exp(number))
        if name == "interaction":
            return Design.of(number * halves, np.column_stack([number, halves]))
        if name == "confounder":
            return Design.of(fifth, np.exp(number / 2) + fifth, factor=True)
        if name.startswith("twins"):  # and a third have no twin
            family = np.where(place < 2 * count // 3, place // 2, place)
            group = rng.permutation(place % 4 == 0) if "across" in name else family % 4 == 0
            return Design.of(group, factor=True, clusters=family)
        if "cohorts" in name:
            return Design.of(halves if name == "two cohorts" else fifth, factor=True)
        sessions = 2 if name == "few shared subjects" else 3
        subject, session = np.divmod(np.arange(count * sessions), sessions)
        kept = rng.random(len(subject)) < (0.75 if name == "missing sessions" else 1)
        if name == "few shared subjects":
            kept = (subject < count // 5) | (session == (subject % 4 == 0))
        return Design.of(session[kept], factor=True, subjects=subject[kept])


def settings(full: bool) -> Iterator[Setting]:
    sizes = [20, 30, 50, 100, 300] if full else [20, 50]
    yield from starmap(Cohort, product(DESIGNS, SHAPES, sizes))
