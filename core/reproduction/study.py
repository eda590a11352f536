"""Run every experiment, and write each figure beside its numbers."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from blockmotif.core.present.figures.canvas import render
from blockmotif.core.reproduction import figures
from blockmotif.core.reproduction.design import LAWS, MODELS, Case
from blockmotif.core.reproduction.experiments import Numbers, example, global_test, local_test

CORRUPTED = [0, 1, 2, 5, 10, 20, 50, 100]
NODES = [50, 100, 200, 400, 800]
_VARIATIONS = ["none", "per subject"]


@dataclass(frozen=True)
class Study:
    draws: int
    seed: int

    def write(self, folder: Path) -> Iterator[Path]:
        """Yields each picture once it is written."""
        folder.mkdir(parents=True, exist_ok=True)
        for number, (numbers, draw) in enumerate(self._figures(), start=3):
            picture = folder / f"figure{number}.png"
            picture.with_suffix(".json").write_text(json.dumps({"seed": self.seed} | numbers))
            picture.write_bytes(render(partial(draw, numbers), "png", dpi=150))
            yield picture

    def _figures(self) -> Iterator[tuple[Numbers, Callable[[Numbers], Figure]]]:
        yield self.global_tests(), figures.global_tests
        for model in MODELS:
            yield self.model_matrix(model), figures.model_matrix
        for variation, model in product(_VARIATIONS, MODELS):
            yield self.local_tests(model, variation), figures.local_tests

    @property
    def _fewer_draws(self) -> int:
        """For the readings of the paper other than the main one."""
        return max(self.draws // 4, 1)

    def global_tests(self) -> Numbers:
        points, tolerated = [], []
        for model, law, variation in product(MODELS, LAWS, _VARIATIONS):
            case, draws = Case(model, law, variation), self._fewer_draws
            draws = self.draws if law == "uniform" else draws
            curve = [global_test(case, corrupted, draws, self.seed) for corrupted in CORRUPTED]
            points += curve
            tolerated.append(
                {"model": model, "law": law, "variation": variation} | _crossing(curve)
            )
        sizes = (
            Case(model, "uniform", "per subject", nodes) for model, nodes in product(MODELS, NODES)
        )
        growth = [global_test(case, 0, self._fewer_draws, self.seed) for case in sizes]
        return {"points": points, "tolerated_by_bic": tolerated, "growth": growth}

    def model_matrix(self, model: str) -> Numbers:
        """Cells run row by row over the upper triangle."""
        truth = example(model, self.seed)
        changed = np.flatnonzero(truth.planted != truth.original).tolist()
        return {"model": model, "probabilities": truth.planted.tolist(), "changed_cells": changed}

    def local_tests(self, model: str, variation: str) -> Numbers:
        """The first case is drawn; the others are further readings of the variation."""
        cases = [local_test(Case(model, "uniform", variation), self.draws, self.seed)]
        if variation != "none":
            others = Case(model, "uniform", "once"), Case(model, "sparse", variation)
            cases += [local_test(case, self._fewer_draws, self.seed) for case in others]
        return {"cases": cases}


def _crossing(curve: list[Numbers]) -> Numbers:
    """Where the mean BIC difference passes zero, if it does."""
    rising = np.maximum.accumulate([point["bic_difference"] for point in curve])
    if rising[-1] < 0:
        return {"corrupted": None, "share": None}
    corrupted = np.interp(0, rising, CORRUPTED)
    return {"corrupted": corrupted, "share": corrupted / curve[0]["parameters"]}
