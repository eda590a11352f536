"""Runs in the environment of nilearn and bctpy. Prints the seconds that one test takes."""

import contextlib
import io
import json
import sys
import time
from pathlib import Path

import bct
import numpy as np
import pandas as pd
from nilearn.mass_univariate import permuted_ols


def read(folder):
    people = pd.read_csv(Path(folder, "participants.csv"))
    paths = (Path(folder, f"{name}.csv") for name in people["participant_id"])
    matrices = np.stack([np.loadtxt(path, delimiter=",") for path in paths])
    return matrices, (people["group"] == "ill").to_numpy(), people[["age"]].to_numpy()


def max_statistic(folder, permutations):
    """On every core, after a first call that starts its processes."""
    matrices, ill, age = read(folder)
    values = matrices[(slice(None), *np.triu_indices(len(matrices[0]), 1))]
    for draws in (10, int(permutations)):
        start = time.perf_counter()
        found = permuted_ols(ill[:, None] * 1.0, values, age, n_perm=draws, n_jobs=-1, verbose=0)
    return {"seconds": time.perf_counter() - start, "largest_t": np.abs(found["t"]).max()}


def components(folder, permutations, threshold):
    """The seconds for one permutation; the observed data count as one. It takes no covariate."""
    matrices, ill, _ = read(folder)
    sides = [matrices[side].transpose(1, 2, 0) for side in (ill, ~ill)]
    start = time.perf_counter()
    bct.nbs_bct(*sides, float(threshold), k=int(permutations))
    return {"seconds": (time.perf_counter() - start) / (int(permutations) + 1)}


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()):
        measured = globals()[sys.argv[1]](*sys.argv[2:]) if sys.argv[1] != "load" else {}
    print(json.dumps(measured))
