"""Settings for the family-wise error of the corrections that permute, and for their power."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, starmap

import numpy as np

from benchmarks.calibration.designs import SHAPES, shaped
from benchmarks.calibration.judge import TEXTBOOK, Setting
from benchmarks.calibration.sides import compared
from blockmotif.core.analyses.simulation.population import cohort_counts
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.stats import decide

REGIONS = Blocks(tuple((str(region),) for region in range(24)), directed=False)
_IN_SUBNETWORK = 8


@dataclass(frozen=True)
class Connectomes:
    """Regions vary between subjects, so cells that share one are correlated, and age confounds.
    The planted subnetwork is weak in each of its 28 cells. The textbook's correction is Holm's."""

    subjects: tuple[int, int]
    shape: str
    replicates = 240

    @property
    def methods(self) -> dict[str, bool]:
        return {f"family, {name}": True for name in ("components", "tfnbs", "max_statistic")}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        corrections = [*(method.split(", ")[1] for method in methods), "holm"]
        *own, holm = np.transpose(
            [self._overall(corrections, planted, rng) for _ in range(replicates)]
        )
        return dict(zip(methods, own, strict=True)) | {name + TEXTBOOK: holm for name in methods}

    def _overall(
        self, corrections: Sequence[str], planted: bool, rng: np.random.Generator
    ) -> list[float]:
        source, target = REGIONS.ends
        shift = 2 * planted * np.sqrt(np.sum(np.reciprocal(self.subjects, dtype=float)))
        pairs, sides = (source != target) * 1, []
        for side, count in enumerate(self.subjects):
            age, regions = (
                rng.normal(side / 2, 1, count),
                rng.normal(0, 0.25, (count, len(REGIONS))),
            )
            normal = (
                rng.normal(0, 0.93, (count, len(source))) + regions[:, source] + regions[:, target]
            )
            values = shaped(self.shape, normal, shift * side * (target < _IN_SUBNETWORK))
            values = (values + 0.3 * age[:, None] * (self.shape == "signed")) * pairs
            counts = cohort_counts(REGIONS, (values != 0) * 1, pairs)
            sides.append(replace(counts, weights=values, attributes=[{"age": str(x)} for x in age]))
        fields = {"measure": "mean_weight", "covariates": ["age"], "permutations": 199}
        found = [
            compared(*sides, correction=each, seed=int(rng.integers(2**32)), **fields)
            for each in corrections
        ]
        return [
            float(decide(each.tests, correction=correction, resampled=each.resampled).log_p_overall)
            for each, correction in zip(found, corrections, strict=True)
        ]


def settings(full: bool) -> Iterator[Setting]:
    yield from starmap(Connectomes, product([(15, 35), (25, 25)][: 1 + full], SHAPES[:3]))
