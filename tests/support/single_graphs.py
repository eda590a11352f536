"""Degree-corrected graphs with two or more sides, and the jobs that compare those."""

import numpy as np

from blockmotif.core.context import LocalContext
from blockmotif.core.jobs import run_job
from blockmotif.schema.motif import MotifTest
from blockmotif.schema.two_sample import TwoSample
from support.graphs import graph_from_matrix, make_dataset

QUICK = {"permutations": 199, "correction": "none", "seed": 1}


def draw(rng, sizes=(20, 20), *, types=5, p=0.15, spread=0.5, across=0.1, left=1.0, paired=False):
    """Labels and a degree-corrected matrix. `left` multiplies the probabilities in one copy."""
    side = np.repeat(np.arange(len(sizes)), np.multiply(sizes, types))
    pair = np.concatenate([np.arange(size * types) for size in sizes])
    sends, hears = rng.lognormal(-(spread**2) / 2, spread, (2, len(side)))
    chance = p * (np.outer(sends[pair], hears[pair]) if paired else np.outer(sends, hears))
    chance *= np.where(side[:, None] == side, np.where(side == 0, left, 1), across)
    return {"side": side, "type": pair % types, "pair": pair}, rng.random(chance.shape) < chance


def dataset_of(labels, matrix, directed=True):
    graph = graph_from_matrix("g", labels, matrix, directed=directed)
    return make_dataset([graph], directed=directed)


def compare_sides(dataset, context=LocalContext, **fields):
    a, b = ({"dataset": "d", "nodes": {"side": [side]}} for side in "01")
    fields = {"a": a, "b": b, "blocks": ["type"], **QUICK, **fields}
    return run_job(TwoSample(**fields), context({"d": dataset})).result


def compare_copies(dataset, between="mirror", **fields):
    model = {"levels": ["side", "type"], "repeat": "side", "between": between}
    fields = {**QUICK, **fields}
    spec = MotifTest(data={"dataset": "d"}, model=model, **fields)
    return run_job(spec, LocalContext({"d": dataset})).result


def p_values(result):
    if result.kind == "two_sample":
        return result.cells.frame["p_value"].drop_nulls().to_numpy()
    return np.array([g.tests[result.methods[0]].p_value for g in result.groups if g.tests], float)


def rejection_rate(results):
    return np.mean(np.concatenate([p_values(result) for result in results]) <= 0.05)
