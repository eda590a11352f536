"""Settings for the motif tests. Replicates are laid out as the groups of one model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap

import numpy as np

from benchmarks.calibration import grid
from benchmarks.calibration.judge import Setting
from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.methods import Methods, run_methods
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.schema.analysis import Measure

_COUNTS_EACH = 60_000


@dataclass(frozen=True)
class Tie:
    subjects: int
    cells: int
    size: tuple[int, float]
    balance: str
    noise: str

    def counts(self, groups: int, effect: float, rng: np.random.Generator) -> Counts:
        (pairs, expected), shape = self.size, (self.subjects, groups, self.cells)
        means = expected / pairs * (1 + effect * (np.arange(self.cells) < self.cells // 2))
        probabilities = means * grid.draw_noise(self.noise, shape, rng)
        return grid.draw_counts(
            grid.draw_pairs(pairs, self.balance, shape, rng), probabilities, rng
        )

    @property
    def variance(self) -> float:
        """Of a cell's density in one subject, relative to its square."""
        pairs, expected = self.size
        return (
            1 / expected
            - 1 / pairs
            + {"cell": 0.01, "uneven": 0.04 / self.cells}.get(self.noise, 0)
        )

    @property
    def exact(self) -> bool:
        """Whether the tie holds in every subject, and not only on average."""
        return self.noise in ("none", "subject")

    def effect(self, planted: bool) -> float:
        return planted * grid.visible_effect(
            self.variance / self.subjects, self.cells, self.cells - 1
        )

    @property
    def replicates(self) -> int:
        counts = _COUNTS_EACH * (8 if self.cells > 100 else 1)
        return int(np.clip(counts // (self.subjects * self.cells), 5, 5_000))


class Local(Tie):
    @property
    def methods(self) -> dict[str, bool]:
        if self.subjects == 1:
            return {"wilks_aggregated": self.exact}
        return {
            "paired": True,
            "wilks_aggregated": self.exact,
            "wilks_individual": self.exact,
            "anova": True,
            "friedman": self.noise != "uneven",
        }

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        counts = self.counts(replicates, self.effect(planted), rng)
        found = Methods(Sample.of(counts, grid.groups_of(self.cells, replicates)))
        return {method: found[method].tests.log_p for method in methods}


@dataclass(frozen=True)
class Global(Tie):
    """One graph whose model has several groups. Here the replicates are graphs."""

    groups: int

    @property
    def methods(self) -> dict[str, bool]:
        return {"likelihood_ratio": self.exact}

    @property
    def replicates(self) -> int:
        return int(np.clip(3 * _COUNTS_EACH // (self.groups * self.cells), 40, 4_000))

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        cells = self.groups * self.cells
        effect = planted * grid.visible_effect(self.variance, cells, cells - self.groups)
        graphs = Tie(replicates, self.cells, self.size, self.balance, self.noise)
        counts = graphs.counts(self.groups, effect, rng)
        fits = likelihood_ratio(counts, grid.groups_of(self.cells, self.groups))
        return {"likelihood_ratio": fits.graphs.log_p}


@dataclass(frozen=True)
class OtherSubjectTests(Tie):
    measure: Measure

    @property
    def methods(self) -> dict[str, bool]:
        if self.measure == "density":
            return {"permutation": True}
        # Noise on one cell alone leaves the means equal, but not the means of the logs.
        met = self.measure == "mean_weight" or self.noise != "uneven"
        return {f"paired, {self.measure}": met}

    @property
    def replicates(self) -> int:
        return min(super().replicates, 6_000 // self.cells + 20)

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        decisions = run_methods(
            grid.with_weights(self.counts(replicates, self.effect(planted), rng), rng),
            grid.groups_of(self.cells, replicates),
            [method.split(",")[0] for method in methods],
            correction="none",
            measure=self.measure,
            permutations=1999,
            seed=int(rng.integers(2**32)),
        )
        return {m: each.tests.log_p for m, each in zip(methods, decisions.values(), strict=True)}


@dataclass(frozen=True)
class NearTie(Tie):
    """The true spread lies exactly on the bound, which is the worst case for both claims."""

    spread: float
    """Its sign says which way the smaller cells deviate."""
    bound: str

    @property
    def methods(self) -> dict[str, bool]:
        pairs, expected = self.size
        unclipped = self.noise == "none" or expected / pairs < 0.2
        met = unclipped and (self.subjects > 1 or self.noise == "none")
        return {"near-tie, differs": met, "near-tie, equivalent": met}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        if not planted:
            differs, equivalent = self._tails(self.spread, replicates, rng)
        else:
            differs = self._tails(1.5 * self.spread, replicates, rng)[0]
            equivalent = self._tails(0, replicates, rng)[1]
        return {"near-tie, differs": differs, "near-tie, equivalent": equivalent}

    def _tails(self, spread: float, groups: int, rng: np.random.Generator) -> Floats:
        (pairs, expected), shape = self.size, (self.subjects, groups, self.cells)
        sizes, mean = grid.draw_pairs(pairs, self.balance, shape, rng), expected / pairs
        pattern = 1.0 - np.arange(self.cells) % 2
        pattern -= np.average(pattern, weights=sizes)
        pattern /= np.sqrt(np.average(pattern**2, weights=sizes))
        probabilities = mean * (1 + spread * pattern) * grid.draw_noise(self.noise, shape, rng)
        bounds = {"tolerance": abs(self.spread), "epsilon": self.spread**2 * mean}
        counts, model = (
            grid.draw_counts(sizes, probabilities, rng),
            grid.groups_of(self.cells, groups),
        )
        return near_ties(Methods(Sample.of(counts, model)), **{self.bound: bounds[self.bound]})


def settings(full: bool) -> Iterator[Setting]:
    some = partial(grid.share_of, full)
    rest = (grid.SIZES, grid.BALANCES, grid.NOISES)
    yield from starmap(Local, some(7, [1, 2, 3, 5, 20, 57, 200], [2, 3, 10], *rest))
    yield from starmap(Local, some(11, [1, 2, 5, 20], [1225], *rest))
    yield from starmap(Local, some(13, [200], [1225], *rest))
    whole = (grid.SIZES, grid.BALANCES[:2], ["none", "subject"])
    yield from starmap(Global, some(7, [1], [2, 3, 10], *whole, [3, 30, 630]))
    yield from starmap(Global, some(7, [1], [1225], *whole, [2]))
    measures = ["density", "mean_weight", "log_mean_weight"]
    yield from starmap(OtherSubjectTests, some(13, [3, 8, 20, 57], [2, 3, 10], *rest, measures))
    near = (
        grid.SIZES[2:],
        grid.BALANCES[:2],
        grid.NOISES[:3],
        [0.05, -0.2],
        ["tolerance", "epsilon"],
    )
    yield from starmap(NearTie, some(13, [1, 3, 20, 57], [2, 3, 10, 100], *near))
