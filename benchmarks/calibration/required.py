"""The level and power that the default test of two cohorts must reach, beside Welch's test."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.calibration import grid
from benchmarks.calibration.judge import Tally
from benchmarks.calibration.sides import Unrelated, compared
from blockmotif.core.analyses.simulation.population import cohort_counts
from blockmotif.core.graphs.blocks import Counts

Side = Callable[[tuple[int, int], np.random.Generator], Counts]


def weights(draw: Callable[[tuple[int, int], np.random.Generator], np.ndarray]) -> Side:
    def side(shape: tuple[int, int], rng: np.random.Generator) -> Counts:
        values = draw(shape, rng)
        return replace(
            cohort_counts(Unrelated(shape[1]), (values != 0) * 1, np.ones(shape[1], int)),
            weights=values,
        )

    return side


def log_normal(mean: float = 1, spread: float = 1, zeros: float = 0) -> Side:
    return weights(
        lambda shape, rng: mean * grid.log_normal(spread, shape, rng) * (rng.random(shape) >= zeros)
    )


def normal(mean: float, spread: float) -> Side:
    return weights(lambda shape, rng: rng.normal(mean, spread, shape))


def binomial(pairs: int, density: float) -> Side:
    return lambda shape, rng: cohort_counts(
        Unrelated(shape[1]), rng.binomial(pairs, density, shape), np.full(shape[1], pairs)
    )


@dataclass(frozen=True)
class Case:
    """With neither bound on the rate at 0.05, the test must hold its level."""

    name: str
    subjects: tuple[int, int]
    a: Side
    b: Side
    at_least: float | None = None
    at_most: float | None = None

    def measure(self, replicates: int, rng: np.random.Generator) -> tuple[Tally, Tally]:
        """The default's rejections, and Welch's."""
        a, b = (
            side((n, replicates), rng)
            for side, n in zip((self.a, self.b), self.subjects, strict=True)
        )
        tests = compared(a, b, measure="density" if a.weights is None else "mean_weight").tests
        return Tally.of(tests.log_p), Tally.of(tests.log_p_asymptotic)

    def met_by(self, tally: Tally) -> bool:
        if self.at_least or self.at_most:
            return (self.at_least or 0) <= tally.rate(0.05) <= (self.at_most or 1)
        return tally.surprise > 0.01


CASES = [
    Case("Null: log-normal", (20, 60), log_normal(), log_normal()),
    Case("Null: log-normal with 60% zeros", (10, 40), log_normal(zeros=0.6), log_normal(zeros=0.6)),
    Case("Null: one-node blocks at 0.3", (10, 40), binomial(1, 0.3), binomial(1, 0.3)),
    Case("Null: the smaller side three times as noisy", (10, 40), normal(0, 3), normal(0, 1)),
    Case(
        "Null: pairs 1 to 10, half an edge expected",
        (20, 20),
        binomial(100, 0.005),
        binomial(1000, 0.005),
    ),
    Case(
        "Equal means, log-sd 0.8 and 0.2",
        (10, 40),
        log_normal(1, 0.8),
        log_normal(1, 0.2),
        at_most=0.1,
    ),
    Case(
        "Signed: 0.05 (sd 0.2) against 0.2 (sd 0.15)",
        (30, 30),
        normal(0.05, 0.2),
        normal(0.2, 0.15),
        0.85,
    ),
    Case("Log-normal, tripled", (20, 60), log_normal(3), log_normal(), 0.88),
    Case("With 60% zeros, eightfold", (10, 40), log_normal(8, 1, 0.6), log_normal(zeros=0.6), 0.53),
    Case("One-node blocks, 0.3 against 0.9", (10, 40), binomial(1, 0.3), binomial(1, 0.9), 0.88),
    Case(
        "The larger side three times as noisy, shift 1.5",
        (10, 40),
        normal(1.5, 1),
        normal(0, 3),
        0.6,
    ),
]


def table(replicates: int, seed: int) -> tuple[str, list[str]]:
    """In Markdown, and the cases that fall short."""
    lines = [
        "| Setting, and subjects a side | Welch | Default | At 0.001 | Required |",
        "|---|--:|--:|--:|---|",
    ]
    failed = []
    for index, case in enumerate(CASES):
        own, welch = case.measure(replicates, np.random.default_rng([seed, index]))
        bound = (
            f"{case.at_most} or less"
            if case.at_most
            else f"{case.at_least} or more"
            if case.at_least
            else "level"
        )
        rates = f"{welch.rate(0.05):.3f} | {own.rate(0.05):.3f} | {own.rate(0.001):.4f}"
        lines.append(
            f"| {case.name}, {case.subjects[0]} and {case.subjects[1]} | {rates} | {bound} |"
        )
        failed += [] if case.met_by(own) else [case.name]
    return "\n".join(lines), failed
