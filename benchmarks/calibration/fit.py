"""The goodness-of-fit tests, on graphs drawn from the model that each one tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from benchmarks.calibration.grid import share_of
from benchmarks.planted import random_matrix
from blockmotif.core.arrays import Floats
from blockmotif.core.models.goodness import fit_tests

_METHODS = ["fit of the SBM", "fit of the degree-corrected SBM"]


@dataclass(frozen=True)
class Setting:
    """Each block's test is a replicate. Planted, the halves of a block have other partners."""

    nodes: int
    density: float
    spread: float
    directed: bool
    blocks: int = 8
    replicates: int = 400

    @property
    def methods(self) -> dict[str, bool]:
        return dict(zip(_METHODS, [self.spread == 0, True], strict=True))

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        drawn = np.hstack([self._draw(planted, rng) for _ in range(replicates // self.blocks + 1)])
        return {name: drawn[_METHODS.index(name)] for name in methods}

    def _draw(self, planted: bool, rng: np.random.Generator) -> Floats:
        block = np.arange(self.blocks).repeat(self.nodes)
        propensity = rng.lognormal(0, self.spread, len(block)).clip(max=np.exp(2 * self.spread))
        rates = random_matrix(self.blocks, self.density, self.directed, rng)
        chance = rates.clip(max=0.98 / propensity.max() ** 2)[np.ix_(block, block)]
        if planted:
            chance *= 1 + 0.5 * np.outer((-1) ** np.arange(len(block)), (-1) ** block)
        present = rng.random(chance.shape) < chance * np.outer(propensity, propensity)
        present = np.triu(present, 1) + self.directed * np.tril(present, -1)
        tests = fit_tests(
            coo_array(present, dtype=float), block, self.blocks, directed=self.directed
        )
        return np.array([each.log_p for each in tests])


def settings(full: bool) -> Iterator[Setting]:
    axes = [5, 20, 80], [0.005, 0.04, 0.3], [0, 0.6], [False, True]
    return (Setting(*point) for point in share_of(full, 5, *axes))
