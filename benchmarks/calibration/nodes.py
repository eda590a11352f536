"""Settings for single graphs whose nodes differ in degree.

A graph holds many replicates, each with blocks of its own, so that they are independent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product, starmap

import numpy as np
from scipy.sparse import coo_array

from benchmarks.calibration import grid
from benchmarks.calibration.judge import TEXTBOOK, Setting
from blockmotif.core.analyses.cohorts.family import Options
from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.analyses.motif_test.nodes import Nodes
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from blockmotif.core.analyses.simulation.population import cohort_counts
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import LocalTests, Network, decide, fisher_test

_PER_GRAPH = 100
_TOLERANCE = 0.2

_DESIGNS: dict[str, tuple[int, int, list[list[tuple[int, int]]]]] = {
    "within": (2, 1, [[(0, 0), (1, 1)]]),
    "between": (2, 2, [[(0, 1), (2, 3)]]),
    "pair_by": (2, 2, [[(0, 1), (2, 3)]]),
    "three copies": (3, 2, [[(0, 1), (2, 3), (4, 5)]]),
    "flat": (2, 3, [list(product(range(3), range(3, 6)))]),
    "overall": (
        2,
        3,
        [[(a, b), (a + 3, b + 3)] for a, b in combinations_with_replacement(range(3), 2)],
    ),
}
"""A replicate's copies, the blocks in each, and the cells of each of its groups."""


@dataclass(frozen=True)
class Degrees:
    nodes: tuple[int, int]
    """In each block of the first copy, and of the others."""
    density: float
    spread: float
    """Of the logs of the nodes' propensities."""
    design: str
    values: str = "present"
    replicates = 2000

    @property
    def methods(self) -> dict[str, bool]:
        if self.values != "present":
            return {f"node, {self.values} weights": True}
        if self.design == "overall":
            return {"overall, node": True}
        degrees = "uneven degrees" if self.spread else "even degrees"
        if self.design not in ("within", "between"):
            shuffled = {} if self.design == "flat" else {f"node_permutation, {self.design}": True}
            return {f"node, {self.design}": True, **shuffled}
        tests = {"node": True, "node_permutation": True, "fisher": not self.spread}
        return {f"{name}, {degrees}": met for name, met in tests.items()}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        variance = (
            2 * np.expm1(self.spread**2) / self.nodes[0] + 1 / self.density / self.nodes[0] ** 2
        )
        variance *= 2 if self.design == "within" else 1
        factor = 1 + planted * grid.visible_effect(variance, 2, 1)
        graphs = [self.draw(factor, rng) for _ in range(0, replicates, _PER_GRAPH)]
        tests = {name: name for name in methods}
        if planted and "node, even degrees" in methods:
            tests["node, even degrees" + TEXTBOOK] = "fisher"
        return {
            name: np.concatenate([_test(x, each) for each in graphs]) for name, x in tests.items()
        }

    def draw(self, factor: float, rng: np.random.Generator) -> Methods:
        """`factor` multiplies the first cell of each group."""
        copies, kinds, groups = _DESIGNS[self.design]
        sizes = np.repeat([self.nodes[0], *[self.nodes[1]] * (copies - 1)], kinds)
        starts, replicate = np.cumsum(sizes) - sizes, np.arange(_PER_GRAPH)[:, None]
        propensity = [grid.log_normal(self.spread, (_PER_GRAPH, n), rng) for n in sizes]
        if self.design == "pair_by":
            propensity = propensity[:kinds] * copies
        entries = []
        for place, (a, b) in (each for cells in groups for each in enumerate(cells)):
            level = propensity[a][:, :, None] * propensity[b][:, None] * (1 if place else factor)
            matrix = self._values(level, rng)
            which, row, column = np.nonzero(np.triu(matrix, 1) if a == b else matrix)
            first = which * sizes.sum()
            entries.append(
                (matrix[which, row, column], first + starts[a] + row, first + starts[b] + column)
            )
        values, *ends = map(np.concatenate, zip(*entries, strict=True))
        nodes, cells = _PER_GRAPH * sizes.sum(), np.array(groups).reshape(-1, 2).T
        node = np.arange(nodes)
        network = Network(
            coo_array((values, ends), shape=(nodes, nodes)),
            np.repeat(np.arange(_PER_GRAPH * len(sizes)), np.tile(sizes, _PER_GRAPH)),
            *((end + replicate * len(sizes)).ravel() for end in cells),
            group=np.arange(_PER_GRAPH * len(groups)).repeat(len(groups[0])),
            directed=False,
            kind=(np.arange(len(sizes)) % kinds + replicate * len(sizes)).ravel(),
            pair=node // sizes.sum() * sizes.sum() + node % sizes[:kinds].sum()
            if self.design == "pair_by"
            else None,
            binary=self.values == "present",
        )
        return _methods(network, len(groups[0]), int(rng.integers(2**32)))

    def _values(self, level: Floats, rng: np.random.Generator) -> Floats:
        if self.values == "signed":
            return rng.normal(np.log(level), self.density**-0.5)
        present = rng.random(level.shape) < self.density * level
        return present * (rng.lognormal(0, 1, level.shape) if self.values == "skewed" else 1.0)


class NearTie(Degrees):
    """The true spread lies exactly on the bound."""

    @property
    def methods(self) -> dict[str, bool]:
        return dict.fromkeys(["near-tie of nodes, differs", "near-tie of nodes, equivalent"], True)

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        others = len(_DESIGNS[self.design][2][0]) - 1

        def tails(spread: float) -> Floats:
            factor = (1 + spread * others**0.5) / (1 - spread / others**0.5)
            graphs = (self.draw(factor, rng) for _ in range(0, replicates, _PER_GRAPH))
            return np.hstack([near_ties(each, tolerance=_TOLERANCE) for each in graphs])

        found = [tails(2 * _TOLERANCE)[0], tails(0)[1]] if planted else tails(_TOLERANCE)
        return dict(zip(self.methods, found, strict=True))


def _methods(network: Network, cells: int, seed: int) -> Methods:
    totals = (network.means * network.pairs)[None]
    edges = np.rint(totals).astype(int) if network.binary else network.pairs[None].astype(int)
    model = grid.groups_of(cells, len(network.group) // cells)
    counts = replace(
        cohort_counts(model.blocks, edges, network.pairs[None].astype(int)), weights=totals
    )
    nodes = Nodes(network, np.ones(model.group_count, bool), np.ones(len(network.group), bool))
    sample = replace(
        Sample.of(counts, model, "density" if network.binary else "mean_weight"), nodes=nodes
    )
    return Methods(sample, Options(permutations=999, seed=seed))


def _test(name: str, methods: Methods) -> Floats:
    test, counts = name.split(", ")[0], methods.sample.counts
    if test == "overall":
        log_p = methods.node.tests.log_p.reshape(_PER_GRAPH, -1)
        return decide(LocalTests.of(np.nan, log_p, 0)).log_p_overall
    if test == "fisher":
        (x, y), (n, m) = (each.reshape(-1, 2).T for each in (counts.edges, counts.pairs))
        return np.where(x + y > 0, fisher_test(x, n, y, m).log_p, np.nan)
    return methods[test].tests.log_p


def settings(full: bool) -> Iterator[Setting]:
    equal, rest = [(4, 4), (12, 12), (40, 40)], ([0.03, 0.2], [0.0, 0.3, 0.8])
    sizes = [*equal, (5, 25), (15, 45)]
    others = ["three copies", "flat", "overall"]
    yield from starmap(Degrees, grid.share_of(full, 7, sizes, *rest, ["within", "between"]))
    yield from starmap(Degrees, grid.share_of(full, 7, sizes, *rest, others))
    yield from starmap(Degrees, grid.share_of(full, 5, equal, *rest, ["pair_by"]))
    yield from starmap(
        Degrees,
        grid.share_of(full, 7, sizes, *rest, ["within", "between", "flat"], ["skewed", "signed"]),
    )
    yield from starmap(NearTie, grid.share_of(full, 7, equal, *rest, ["within", "between", "flat"]))
