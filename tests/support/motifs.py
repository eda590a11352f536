"""Counts laid out for the motif tests, and a check of a test's level."""

from math import isqrt

import numpy as np
from scipy import stats

from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.jobs import run_job
from blockmotif.core.models.ties import Model
from blockmotif.schema.motif import MotifTest

METHODS = ["paired", "wilks_individual", "wilks_aggregated", "anova", "friedman"]


def as_groups(edges, pairs, *, subjects=None, weights=None, attributes=None):
    """Counts and a model from arrays of shape (graphs, groups, cells)."""
    edges = np.asarray(edges)
    graphs, groups, cells = edges.shape
    names = [str(row) for row in range(graphs)]
    blocks = Blocks(((),) * (isqrt(groups * cells) + 1), directed=True)  # at least so many cells
    counts = Counts(
        blocks=blocks,
        names=names,
        subjects=names if subjects is None else [str(each) for each in subjects],
        attributes=attributes or [{}] * graphs,
        edges=edges.reshape(graphs, -1),
        pairs=np.broadcast_to(pairs, edges.shape).reshape(graphs, -1),
        weights=None if weights is None else weights.reshape(graphs, -1),
    )
    return counts, Model(blocks, np.repeat(np.arange(groups), cells), np.ones(groups, bool), [])


def methods_on(edges, pairs, *, measure="density", spec=None, **more):
    return Methods(Sample.of(*as_groups(edges, pairs, **more), measure, spec))


def local(method, edges, pairs, **more):
    return methods_on(edges, pairs, **more)[method].tests


def rate(log_p, alpha=0.05):
    return np.mean(log_p <= np.log(alpha))


def assert_level(log_p):
    """At most 1.2 times nominal at 0.05 and twice nominal at 0.001, beyond Monte Carlo error."""
    for alpha, allowed in [(0.05, 0.06), (0.001, 0.002)]:
        assert rate(log_p, alpha) <= stats.binom.ppf(0.999, log_p.size, allowed) / log_p.size


def run_motif(dataset, model, data=None, **options):
    spec = {"data": {"dataset": "d", **(data or {})}, "model": model, "seed": 1, **options}
    return run_job(MotifTest.model_validate(spec), LocalContext({"d": dataset}))
