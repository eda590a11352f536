"""Small cohorts and jobs for the tests of comparisons."""

import numpy as np

from benchmarks.calibration.sides import Unrelated
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.jobs import run_job
from blockmotif.schema.two_sample import TwoSample


def cohort(edges, pairs=10_000, *, weights=None, subjects=None, **attributes):
    """A row of `edges` for each graph; each attribute has a value for each graph."""
    edges = np.atleast_2d(edges)
    names = [f"s{row}" for row in range(len(edges))]
    return Counts(
        blocks=Unrelated(edges.shape[1]),
        names=names,
        subjects=subjects or names,
        attributes=[{k: str(v[row]) for k, v in attributes.items()} for row in range(len(edges))],
        edges=edges,
        pairs=np.broadcast_to(pairs, edges.shape),
        weights=weights,
    )


def draw_edges(rng, shape, pairs, density, spread=0.0):
    """Each subject's density in each cell varies log-normally about `density`."""
    return rng.binomial(
        pairs, np.minimum(density * rng.lognormal(-(spread**2) / 2, spread, shape), 1)
    )


def run_comparison(datasets, a, b, **fields):
    """`a` and `b` are selections, or the names of whole datasets."""
    a, b = ({"dataset": side} if isinstance(side, str) else side for side in (a, b))
    return run_job(TwoSample(a=a, b=b, **{"seed": 1, **fields}), LocalContext(datasets)).result


def assert_level(log_p):
    """At most 1.2 times nominal at 0.05 and twice at 0.001, beyond Monte Carlo error."""
    log_p = np.ravel(log_p)
    for alpha, most in ((0.05, 0.06), (0.001, 0.002)):
        rate = np.mean(log_p <= np.log(alpha))
        assert rate <= most + 2.5 * np.sqrt(most / len(log_p)), (alpha, rate)
