"""The paper's two models (its Table 1), and the readings of what it leaves open."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from blockmotif.core.analyses.simulation.population import Population, population_of, stream
from blockmotif.core.context import LocalContext
from blockmotif.schema.simulation import Simulation

GRAPHS = 20
"""For each draw of the parameters."""

# Table 1 gives no motif sizes; these yield its 70 blocks and 195 parameters.
_MOTIFS = {"a": (["1", "3", "5"], 10), "b": (["2", "6"], 7), "c": (["4", "7"], 13)}

MODELS: dict[str, tuple[dict[str, Any], list[dict[str, Any]]]] = {
    "BNU1": (
        {"levels": ["metablock", "block"], "repeat": "metablock"},
        [{"metablock": ["L", "R"], "block": 35}],
    ),
    "three motifs": (
        {
            "levels": ["metablock", "block"],
            "motifs": {name: copies for name, (copies, _) in _MOTIFS.items()},
            "between": "flat_per_pair",
        },
        [{"metablock": copies, "block": size} for copies, size in _MOTIFS.values()],
    ),
}

LAWS = {"uniform": (1, 1), "sparse": (1, 34)}
"""The paper's Dirichlet has no stated size. These are its margins with 2 and with 35 parts."""

VARIATIONS: dict[str, dict[str, str] | None] = {
    "none": None,
    "per subject": {"drawn": "per_subject"},
    "once": {"drawn": "once"},
}


@dataclass(frozen=True)
class Case:
    model: str
    law: str = "uniform"
    variation: str = "none"
    nodes: int = 200

    def population(self) -> Population:
        model, labels = MODELS[self.model]
        spec = {
            "model": model,
            "blocks": [{"labels": each, "nodes": self.nodes} for each in labels],
            "probabilities": {"beta": LAWS[self.law]},
            "variation": VARIATIONS[self.variation],
        }
        return population_of(Simulation.model_validate(spec), LocalContext())

    def rng(self, seed: int, *index: int) -> np.random.Generator:
        return stream(seed, zlib.crc32(repr(self).encode()), *index)
