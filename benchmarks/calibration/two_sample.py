"""Settings for the two-sample tests. Replicates are laid out as cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from benchmarks.calibration import grid
from benchmarks.calibration.judge import TEXTBOOK, Setting
from benchmarks.calibration.sides import compared
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts

VARIANTS: dict[str, dict[str, Any]] = {
    "cohorts": {},
    "paired sides": {"paired": True},
    "covariates": {"covariates": ["age", "sex"]},
    "asymmetry": {},
    "scale 1.5": {"scale": 1.5},
    "mean_weight": {"measure": "mean_weight"},
    "log_mean_weight": {"measure": "log_mean_weight"},
    "asymmetry of mean_weight": {"measure": "mean_weight"},
    "asymmetry of log_mean_weight": {"measure": "log_mean_weight"},
}
_ASYMMETRIES = [variant for variant in VARIANTS if "asymmetry" in variant]
_ONE_SMALL_CELL = {"first small": [1, 10], "second small": [10, 1]}
"""Side a's pairs in its two tied cells, where side b has ten in both."""


@dataclass(frozen=True)
class Graphs:
    """One graph a side."""

    size: tuple[int, float]
    pairs_ratio: int
    scale: float
    replicates = 6_000

    @property
    def methods(self) -> dict[str, bool]:
        dense = self.size[1] >= 5  # below which a job's summary warns against the approximations
        return {"fisher": True, "score": dense, "chi2": dense}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        pairs, expected = self.size
        effect = planted * grid.visible_effect(1 / expected - 1 / pairs, 2, 1)
        b = np.full((1, replicates, 1), expected / pairs)
        sides = (
            grid.draw_counts(np.array([pairs]), b * self.scale * (1 + effect), rng),
            grid.draw_counts(np.array([pairs * self.pairs_ratio]), b, rng),
        )
        return {m: compared(*sides, m, scale=self.scale).tests.log_p for m in methods}


@dataclass(frozen=True)
class Cohorts:
    """Here `1:10` gives side b ten times the pairs, and `uneven` puts noise on side a alone."""

    subjects: tuple[int, int]
    size: tuple[int, float]
    balance: str
    noise: str
    variant: str

    @property
    def methods(self) -> dict[str, bool]:
        (pairs, expected), uneven = self.size, self.noise == "uneven"
        if self.subjects[0] == 1:
            return {"t, one against many": not uneven}
        met = not (uneven and "log_mean_weight" in self.variant)
        if self.variant in ("scale 1.5", *_ASYMMETRIES) and self.noise != "none":
            met &= expected / pairs < 0.2  # or clipping at 1 would break the null
        # Permutation needs subjects that vary alike, or else two large groups of one size.
        alike = self.balance in ("equal", "ragged") and not (uneven or self.variant == "scale 1.5")
        shuffles = alike or self.subjects[0] == self.subjects[1] >= 20
        return {f"t, {self.variant}": met, f"permutation, {self.variant}": met and shuffles}

    @property
    def replicates(self) -> int:
        return min(100_000 // sum(self.subjects), 3_000)

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        pairs, expected = self.size
        variance = 1 / expected - 1 / pairs + {"cell": 0.1, "uneven": 0.02}.get(self.noise, 0)
        effect = planted * grid.visible_effect(
            variance * np.mean(np.reciprocal(self.subjects, dtype=float)), 2, 1
        )
        a, b = self._side(0, replicates, effect, rng), self._side(1, replicates, 0, rng)
        fields = {
            "correction": "none",
            "model": grid.groups_of(2, replicates) if self.variant in _ASYMMETRIES else None,
            "permutations": 1999,
            "seed": int(rng.integers(2**32)),
            **VARIANTS[self.variant],
        }
        found = {}
        for method in methods:
            tests = compared(a, b, method.split(",")[0], **fields).tests[:: self._cells]
            found |= {method: tests.log_p, method + TEXTBOOK: tests.log_p_asymptotic}
        return found

    @property
    def _cells(self) -> int:
        return 2 if self.variant in _ASYMMETRIES else 1

    def _side(self, side: int, replicates: int, effect: float, rng: np.random.Generator) -> Counts:
        (pairs, expected), rows = self.size, self.subjects[side]
        shape = (rows, replicates, self._cells)
        means = expected / pairs * np.array([1 + effect, 1.2][: self._cells])
        noise = "none" if self.noise == "uneven" and side == 1 else self.noise
        probabilities = means * grid.draw_noise(noise, shape, rng)
        # Side a is older by a standard deviation, and age raises every probability.
        age, sex = rng.normal(0.5 - side, 1, rows).clip(-3, 3), np.arange(rows) % 2
        if self.variant == "covariates":
            probabilities += expected / pairs * (0.1 * age + 0.1 * sex)[:, None, None]
        if self.variant == "scale 1.5" and side == 0:
            probabilities *= 1.5
        sizes = grid.draw_pairs(pairs, self.balance.replace("1:10", "equal"), shape, rng)
        if side == 0:
            sizes *= _ONE_SMALL_CELL.get(self.balance, 1)
        elif self.balance in ("1:10", *_ONE_SMALL_CELL):
            sizes *= 10
        counts = grid.draw_counts(sizes, probabilities, rng)
        attributes = [{"age": str(a), "sex": "FM"[s]} for a, s in zip(age, sex, strict=True)]
        weighted = grid.with_weights(counts, rng) if "weight" in self.variant else counts
        return replace(weighted, attributes=attributes)


def settings(full: bool) -> Iterator[Setting]:
    some = partial(grid.share_of, full)
    yield from starmap(Graphs, some(1, grid.SIZES, [1, 10], [1.0, 1.5]))
    rest = (grid.SIZES, grid.BALANCES, ["none", "cell", "uneven"])
    small, sides = [(2, 2), (3, 3)], [(5, 5), (4, 20), (20, 4), (20, 20), (57, 57)]
    yield from starmap(Cohorts, some(7, [*small, *sides, (200, 200)], *rest, ["cohorts"]))
    yield from starmap(Cohorts, some(7, [(1, 5), (1, 20), (1, 200)], *rest, ["cohorts"]))
    yield from starmap(Cohorts, some(7, [(3, 3), (8, 8), (57, 57)], *rest, ["paired sides"]))
    yield from starmap(Cohorts, some(13, sides, *rest, list(VARIANTS)[2:]))
    one_small = (grid.SIZES, list(_ONE_SMALL_CELL), ["none", "cell"])
    yield from starmap(Cohorts, some(7, sides, *one_small, _ASYMMETRIES))
