"""Planted graphs as datasets, and jobs on them."""

import numpy as np
from pydantic import TypeAdapter

from blockmotif.core.context import LocalContext
from blockmotif.core.jobs import run_job
from blockmotif.schema.jobs import JobSpec
from support.graphs import graph_from_matrix, make_dataset, make_graph

_SPECS = TypeAdapter(JobSpec)


def job(kind, dataset, data=None, context=None, **fields):
    spec = {"kind": kind, "data": {"dataset": "d", **(data or {})}, "seed": 1, **fields}
    context = context or LocalContext()
    context.datasets = {"d": dataset}
    return run_job(_SPECS.validate_python(spec), context)


def dataset_of(*planted, **labels):
    labels = {"truth": planted[0].block, **labels}
    graphs = [make_graph(f"g{n}", labels, g.source, g.target) for n, g in enumerate(planted)]
    return make_dataset(graphs, directed=planted[0].directed)


def two_sides(rng, subjects, *, nodes=15, regions=8, change=1.0, noise=0.0, spread=0.0):
    """Mirrored sides, but each cell inside the right is multiplied or divided by `change`."""
    inside, across = (np.triu(rng.uniform(0.05, top, (regions,) * 2)) for top in (0.3, 0.1))
    right = inside * change ** rng.choice([-1.0, 1.0], inside.shape)
    rates = np.block([[inside, across + np.triu(across, 1).T], [0 * inside, right]])
    block = np.arange(2 * regions).repeat(nodes)
    labels = {"side": block // regions, "region": block % regions}
    graphs = []
    for subject in range(subjects):
        own = rates * rng.lognormal(0, noise) * rng.lognormal(0, noise, rates.shape)
        propensity = rng.lognormal(-(spread**2), spread, len(block))
        chance = own[np.ix_(block, block)] * np.outer(propensity, propensity)
        graphs.append(graph_from_matrix(f"s{subject}", labels, rng.random(chance.shape) < chance))
    return make_dataset(graphs)
