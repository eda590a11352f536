"""Small real results of every kind, as they come back from storage."""

from functools import cache

import numpy as np
from pydantic import TypeAdapter

from blockmotif.core.context import LocalContext, Outcome
from blockmotif.core.jobs import run_job
from blockmotif.schema.jobs import JobResult, JobSpec
from support.graphs import graph_from_matrix, make_dataset

AWKWARD = [
    "<script>document.title='ran'</script>",
    '"><b id="bold">&amp;',
    r"$\notacommand{x}$",
    "=SUM(A1:A9)",
    "海马 Ωμέγα",
    "bell\x07 --> ]]> {{ 7*7 }}",
    "long" * 60,
]
MODEL = {"levels": ["side", "region"], "repeat": "side", "between": "mirror"}
LEFT, RIGHT = ({"dataset": "d", "nodes": {"side": side}} for side in "LR")
ONE = {"graphs": {"name": "g0"}}
STRAINS = {name: {"dataset": "d", "graphs": {"strain": name}} for name in "ab"}
POPULATION = {
    "model": MODEL,
    "blocks": {"labels": {"side": ["L", "R"], "region": 2}, "nodes": 12},
    "probabilities": 0.3,
}


def cohort(regions=("x", "y", "z"), *, subjects=8, planted=0.5, density=0.3, directed=False):
    """On the left, the first region sends `planted` more to the second. The last is silent."""
    rng = np.random.default_rng(0)
    side, region = np.repeat(["L", "R"], 8 * len(regions)), np.tile(np.repeat(regions, 8), 2)
    first, second = ((side == "L") & (region == name) for name in regions[:2])
    silent = region == regions[-1]
    chances = (density + planted * np.outer(first, second)) * ~np.outer(silent, silent)
    graphs = [
        graph_from_matrix(
            f"g{index}",
            {"side": side, "region": region},
            (rng.random(chances.shape) < chances) * rng.uniform(1, 9, chances.shape),
            directed=directed,
            attributes={"strain": "ab"[index % 2], "age": str(index**2)},
        )
        for index in range(subjects)
    ]
    return make_dataset(graphs, directed=directed)


def stored(spec, dataset=None):
    spec = TypeAdapter(JobSpec).validate_python({"seed": 1} | spec)
    outcome = run_job(spec, LocalContext({"d": dataset or cohort()}))
    return Outcome(
        TypeAdapter(JobResult).validate_json(outcome.result.model_dump_json()), outcome.tables
    )


def motif(**options):
    return {"kind": "motif_test", "data": {"dataset": "d"}, "model": MODEL} | options


def sides(a=LEFT | ONE, b=RIGHT | ONE, **options):
    return {"kind": "two_sample", "a": a, "b": b, "blocks": "region"} | options


def association(predictor, **options):
    fields = {"data": {"dataset": "d"}, "blocks": ["side", "region"], "predictor": predictor}
    return {"kind": "association"} | fields | options


CASES = {
    "motif": (motif(), {}),
    "motif_options": (
        motif(
            model=MODEL | {"between": "flat"},
            methods=["paired", "wilks_individual", "friedman"],
            tolerance=0.3,
            deviations="l1",
            sweep={"min_weight": [1, 5, 100]},
        ),
        {},
    ),
    "motif_null": (motif(), {"planted": 0}),
    "no_edges": (motif(), {"planted": 0, "density": 0}),
    "awkward": (motif(), {"regions": AWKWARD}),
    "graphs": (sides(), {"directed": True}),
    "one_side_empty": (sides(), {"directed": True, "density": 0}),
    "nodes": (sides(test="node_permutation", permutations=199), {}),
    "cohorts": (
        sides(
            **STRAINS,
            covariates=["age"],
            scale="fit",
            measure="log_mean_weight",
            sweep={"min_weight": [1, 2]},
        ),
        {},
    ),
    "contrasts": (sides(**STRAINS, blocks=None, model=MODEL), {}),
    "slope": (association("age", covariates=["strain"]), {}),
    "subnetwork": (sides(LEFT, RIGHT, correction="components", threshold=0.2, tolerance=0.3), {}),
    "pilot": (
        {"kind": "power_study", "data": {"dataset": "d"}, "model": MODEL, "design": "association"}
        | {"predictor": "age", "measure": "mean_weight", "subjects": [8], "replicates": 10},
        {},
    ),
    "selection": (
        {
            "kind": "model_selection",
            "data": {"dataset": "d"},
            "models": {AWKWARD[0]: MODEL},
            "search": {"levels": MODEL["levels"]},
        },
        {},
    ),
    "simulation": ({"kind": "simulation", **POPULATION, "subjects": 2, "corrupted": 1}, {}),
    "power": (
        {
            "kind": "power_study",
            **POPULATION,
            "subjects": [4, 8],
            "effects": [0.5],
            "replicates": 10,
        },
        {},
    ),
}


@cache
def case(name):
    spec, data = CASES[name]
    return stored(spec, cohort(**data))
