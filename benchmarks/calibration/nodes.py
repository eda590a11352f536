"""Settings for node permutation, on graphs whose nodes differ in degree.

A graph holds many replicates, each a cell with blocks of its own, so that they are independent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np
import polars as pl

from benchmarks.calibration import grid
from benchmarks.calibration.judge import Setting
from blockmotif.core.analyses.motif_test.local import local_tests
from blockmotif.core.analyses.node_permutation import Shuffling, permute_copies, permute_sides
from blockmotif.core.analyses.two_sample.analysis import compare
from blockmotif.core.analyses.two_sample.comparison import Options
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.context import LocalContext
from blockmotif.core.dataset import Dataset, Edges
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import align, select
from blockmotif.core.io.datasets import GeneratedGraph, open_dataset, store_graphs
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.selection import Selection

_PER_GRAPH = 50


@dataclass(frozen=True)
class Degrees:
    nodes: tuple[int, int]
    """In each block of the left side and of the right."""
    density: float
    spread: float
    """Of the logs of the nodes' propensities."""
    cell: str
    design: str
    replicates = 400

    @property
    def methods(self) -> dict[str, bool]:
        return {f"node_permutation, {self.design}": True}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        graphs = [self._dataset(planted, rng) for _ in range(0, replicates, _PER_GRAPH)]
        found = np.concatenate([self._test(dataset, rng) for dataset in graphs])
        tested = found[~np.isnan(found)]
        untested = np.full(len(graphs) * _PER_GRAPH - len(tested), np.nan)
        return {methods[0]: np.concatenate([tested, untested])}

    def _test(self, dataset: Dataset, rng: np.random.Generator) -> Floats:
        context, pair_by = LocalContext(), "partner" if self.design == "pair_by" else None
        how = Shuffling(999, int(rng.integers(2**32)), 0.05, "none", pair_by)
        if self.design == "copies":
            spec = ModelSpec(levels=["side", "block"], repeat=["side"], between="free")
            selected = select(dataset, Selection(dataset="-"), spec.levels)
            model = compile_model(spec, selected.blocks)
            (edges,) = local_tests(count(selected, context), model, ["wilks_aggregated"]).values()
            return permute_copies(selected, model, edges.log_p, how, context).log_p
        sides = (Selection(dataset="-", nodes={"side": [side]}) for side in "LR")
        a, b = align(*(select(dataset, side, ["block"]) for side in sides))
        exact = compare(count(a, context), count(b, context), Options(test="fisher"))
        return permute_sides(a, b, exact.log_p, how, context).log_p

    def _dataset(self, planted: bool, rng: np.random.Generator) -> Dataset:
        ends = 1 if self.cell == "within" else 2
        variance = 4 / ends * np.expm1(self.spread**2) / self.nodes[0]
        variance += 2 / ends / (self.density * self.nodes[0] ** 2)
        effect = planted * grid.visible_effect(variance, 2, 1)
        left, right = (grid.log_normal(self.spread, (_PER_GRAPH, ends, n), rng) for n in self.nodes)
        if self.design == "pair_by":
            right = left
        edges = np.hstack(
            [self._edges(left, 1 + effect, rng), self._edges(right, 1, rng) + left.size]
        )
        tables = []
        for side, size in zip("LR", self.nodes, strict=True):
            node = np.arange(_PER_GRAPH * ends * size)
            tables.append(pl.DataFrame({"side": side, "block": node // size, "partner": node}))
        nodes = pl.concat(tables).with_row_index("id").cast(pl.String)
        graph, context = (
            GeneratedGraph("g", nodes, Edges(*edges, np.ones(edges.shape[1]))),
            LocalContext(),
        )
        store_graphs(lambda _: graph, 1, context, directed=False, edges_each=1)
        return open_dataset(context.output_files)

    def _edges(self, propensity: Floats, factor: float, rng: np.random.Generator) -> Ints:
        _, ends, size = propensity.shape
        chance = self.density * factor * propensity[:, 0, :, None] * propensity[:, -1, None, :]
        replicate, row, column = np.nonzero(rng.random(chance.shape) < chance)
        edges = np.stack([row, column + (ends - 1) * size]) + replicate * ends * size
        return edges[:, edges[0] < edges[1]]


def settings(full: bool) -> Iterator[Setting]:
    rest = ([0.03, 0.2], [0.0, 0.8], ["within", "between"])
    sizes = [(4, 4), (12, 12), (5, 25), (15, 45)]
    yield from starmap(Degrees, grid.share_of(full, 3, sizes, *rest, ["sides", "copies"]))
    yield from starmap(Degrees, grid.share_of(full, 3, [(6, 6), (25, 25)], *rest, ["pair_by"]))
