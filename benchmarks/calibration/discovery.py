"""Discovery on planted graphs: the held-out test's level and power, and what is recovered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from benchmarks import planted as graphs
from benchmarks.planted import THREE_MOTIFS, adjusted_rand_index, found_copies, found_parts
from blockmotif.core import run
from blockmotif.core.arrays import Floats
from blockmotif.schema.discovery import DiscoveryResult

METHOD = "discovery, held out"
Rng = np.random.Generator
Shapes = Sequence[tuple[int, int]]
Scores = dict[str, float]


def _discover(graph: graphs.Planted, rng: Rng) -> DiscoveryResult:
    return run(kind="discovery", data=graph.dataset(), seed=int(rng.integers(2**32)), restarts=1)


@dataclass(frozen=True)
class Setting:
    """Planted, one copy has twice the rate in one cell, chosen among those of 300 edges or more."""

    motifs: Shapes
    nodes: int
    mean: float
    spread: float
    directed: bool = False
    replicates: int = 40

    @property
    def methods(self) -> dict[str, bool]:
        return {METHOD: True}

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: Rng
    ) -> dict[str, Floats]:
        return {METHOD: np.array([self.run(rng, planted)["log_p"] for _ in range(replicates)])}

    def run(self, rng: Rng, planted: bool = False) -> Scores:
        rates, metablock, copies = graphs.motif_model(self.motifs, self.mean, rng, self.directed)
        if planted:
            cells = np.argwhere(np.triu(rates[: self.motifs[0][0]], 1) * self.nodes**2 >= 300)
            cells = cells[cells[:, 1] < self.motifs[0][0]]
            source, target = rng.choice(cells) if len(cells) else (0, 1)
            rates[source, target] *= 2
            rates[target, source] *= 1 if self.directed else 2
        graph = graphs.sample(rates, self.nodes, self.spread, rng, self.directed)
        result = _discover(graph, rng)
        p_value = result.test and result.test.overall.log10_p
        log_p = np.nan if p_value is None else p_value * np.log(10)
        parts = found_parts(result)
        return {
            "ARI of blocks": adjusted_rand_index(parts[-1], graph.block),
            "of metablocks": adjusted_rand_index(parts[-2:][0], metablock[graph.block]),
            "just the planted motifs": found_copies(result, metablock[graph.block]) == copies,
            "test rejects": log_p <= np.log(0.05),
            "log_p": log_p,
        }


_SMALL = (5, 2), (4, 3), (6, 1)


def settings(full: bool) -> Iterator[Setting]:
    yield Setting(_SMALL, 80, 0.2, 0.6)
    yield Setting(_SMALL, 80, 0.1, 0.6)  # too sparse to tell every block apart
    yield Setting(_SMALL, 60, 0.1, 0.6, directed=True)
    if full:
        yield from (Setting(_SMALL, 80, 0.2, 0), Setting(THREE_MOTIFS, 200, 0.025, 0.6))


def _three_levels(rng: Rng) -> Scores:
    rates, *above = graphs.three_levels(0.2, rng)
    graph = graphs.sample(rates, 100, 0.6, rng)
    parts = found_parts(_discover(graph, rng))
    truths = [each[graph.block] for each in above] + [graph.block]
    scores = [max(adjusted_rand_index(part, truth) for part in parts) for truth in truths]
    names = "ARI at the top", "in the middle", "of blocks"
    return dict(zip(names, scores, strict=True)) | {"three levels": len(parts) == 3}


def _disassortative(rng: Rng) -> Scores:
    rates = graphs.random_matrix(20, 0.025, False, rng) * (1 - np.eye(20))
    graph = graphs.sample(rates, 150, 0.6, rng)
    parts = found_parts(_discover(graph, rng))
    return {"ARI": adjusted_rand_index(parts[-1], graph.block), "no hierarchy": len(parts) == 1}


def _random(rng: Rng) -> Scores:
    nodes, degree = rng.choice([200, 1000, 3000]), rng.choice([3, 10, 40])
    directed, spread = bool(rng.integers(2)), rng.choice([0.6, 1])
    graph = graphs.sample(np.full((1, 1), degree / nodes), nodes, spread, rng, directed)
    return {"one block": len(_discover(graph, rng).blocks) == 1}


def recovery(seed: int, effort: float, full: bool, wanted: str = "") -> str:
    """Means over runs, as a table in Markdown."""
    large = 20 if full else 3
    three = partial(Setting, THREE_MOTIFS, 200, 0.025)
    cases: dict[str, tuple[Callable[[Rng], Scores], int]] = {
        "Three motifs, 14,000 nodes, equal degrees": (three(0).run, large),
        "Three motifs, spread 0.6": (three(0.6).run, large),
        "Three motifs, spread 0.6, a cell doubled": (partial(three(0.6).run, planted=True), large),
        "Motifs of 6, 9 and 4 blocks": (
            Setting([(6, 2), (9, 3), (4, 2)], 150, 0.1, 0.6).run,
            large,
        ),
        "Three levels, 4,500 nodes": (_three_levels, large),
        "Disassortative, 3,000 nodes": (_disassortative, large),
        "Random, with uneven degrees": (_random, 10 * large),
        "Six unlike metablocks": (Setting([(4, 1), (5, 1)] * 3, 60, 0.25, 0.6).run, 5 * large),
    }
    lines = ["| Planted | Runs | Found |", "|---|--:|---|"]
    for index, (name, (case, runs)) in enumerate(cases.items()):
        if wanted in name:
            scores = [
                case(np.random.default_rng([seed, index, n])) for n in range(ceil(runs * effort))
            ]
            means = (
                f"{k} {np.mean([s[k] for s in scores]):.3f}" for k in scores[0] if k != "log_p"
            )
            lines.append(f"| {name} | {len(scores)} | {', '.join(means)} |")
    return "\n".join(lines)
