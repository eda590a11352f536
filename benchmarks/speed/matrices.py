"""Cohorts of dense weighted matrices, such as correlations between regions."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed.inputs import Cohort

COVARIATES = ["age", "sex", "site", "motion", "volume"]
SIDES = {side: {"graphs": {"group": group}} for side, group in (("a", "ill"), ("b", "well"))}
WEIGHTS = {"blocks": ["roi"], "measure": "mean_weight"}
COMPARISON = {"kind": "two_sample", **SIDES, **WEIGHTS}
ASSOCIATION = {"kind": "association", "data": {}, "predictor": "group", **WEIGHTS}


def make_matrices(
    folder: Path, subjects: int, regions: int, rng: np.random.Generator, form: str = "npy"
) -> Cohort:
    """The ill are stronger among the first tenth of the regions, and all weaken with age."""
    folder.mkdir(parents=True)
    names, place = [f"sub-{number}" for number in range(subjects)], np.arange(regions)
    people = pl.DataFrame(
        {
            "participant_id": names,
            "group": np.resize(["ill", "well"], subjects),
            "age": rng.uniform(20, 80, subjects).round(1),
            "sex": rng.permutation(np.resize(["F", "M"], subjects)),
            "site": rng.permutation(np.resize(["north", "south", "west"], subjects)),
            "motion": rng.gamma(2, 0.1, subjects).round(4),
            "volume": rng.normal(1200, 100, subjects).round(1),
            "family": [f"f{number // 2}" for number in rng.permutation(subjects)],
        }
    )
    people.write_csv(folder / "participants.csv")
    nodes = {"roi": [f"r{i}" for i in place], "hemisphere": np.resize(["L", "R"], regions)}
    pl.DataFrame(nodes | {"region": place // 2}).write_csv(folder / "nodes.csv")
    usual = rng.normal(0.3, 0.2, (regions, regions))
    planted = 0.15 * np.outer(*[place < regions // 10] * 2)
    graphs, edges = [folder / f"{name}.{form}" for name in names], 0
    for path, (group, age) in zip(graphs, people.select("group", "age").iter_rows(), strict=True):
        noise = 0.15 * rng.standard_normal(usual.shape, np.float32)
        half = np.triu(usual + planted * (group == "ill") - age / 1000 + noise, 1).round(6)
        edges += np.count_nonzero(half)
        if form == "npy":
            np.save(path, (half + half.T).astype(np.float32))
        else:
            pl.DataFrame(half + half.T).write_csv(path, include_header=False, float_precision=6)
    return Cohort(graphs, folder / "nodes.csv", edges, subjects=folder / "participants.csv")
