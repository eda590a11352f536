"""Each job kind and each format, small and large, through each interface."""

from dataclasses import replace
from functools import partial

from benchmarks.speed.everyday import FULL_SUITE, MOTIF_TEST
from benchmarks.speed.inputs import MODEL, WRITERS, Cohort, Shape
from benchmarks.speed.interfaces import INTERFACES, Spec
from benchmarks.speed.matrices import ASSOCIATION, COMPARISON
from benchmarks.speed.measure import Bench, Rows, timed

HEADER = ["Seconds, small / large", *INTERFACES]

_SMALL = Shape(graphs=8, regions=5, block_size=20, edges=3000)
_ONE_LARGE = Shape(graphs=1, edges=100_000)
_DENSE = replace(_ONE_LARGE, block_size=30)  # 2,100 nodes, for formats that store every pair


_PERMUTED = ASSOCIATION | {"covariates": ["age"], "permutations": 999}
_COHORT_TESTS = {
    "`association`, three groups": ASSOCIATION | {"predictor": "site", "covariates": ["age"]},
    "An interaction, in families": ASSOCIATION
    | {"predictor": ["group", "age"], "cluster": "family"},
    "`components`": _PERMUTED | {"correction": "components", "threshold": 0.01},
    "`tfnbs`": _PERMUTED | {"correction": "tfnbs"},
    "`two_sample` with a `tolerance`": COMPARISON | {"tolerance": 0.2},
    "`motif_test` of weights, with a covariate": MOTIF_TEST | {"covariates": ["age"]},
    "`power_study` from a pilot": {
        "kind": "power_study",
        "design": "association",
        "data": {},
        "model": {"levels": ["roi"]},
        "predictor": "group",
        "standardised": True,
        "subjects": [40],
        "effects": [1],
        "replicates": 20,
    },
}


def _kinds(shape: Shape) -> dict[str, Spec]:
    first = [f"sub-{number}" for number in range(shape.graphs // 2)]
    sides = {"a": {"graphs": {"name": first}}, "b": {"graphs": {"name": {"not": first}}}}
    fitted = {"data": {}, "model": MODEL}
    specs = [
        FULL_SUITE,
        {"kind": "two_sample", "blocks": MODEL["levels"], **sides},
        {"kind": "model_selection", "data": {}, "search": {"levels": MODEL["levels"]}},
        {"kind": "simulation", "subjects": shape.graphs, **fitted},
        {"kind": "power_study", "subjects": [20], **fitted},
    ]
    return {spec["kind"]: spec for spec in specs}


def _row(url: str, name: str, cases: list[tuple[Cohort, Spec]]) -> list[str]:
    cells = []
    for interface, through in INTERFACES.items():
        if interface in ("HTTP", "Core"):
            through(url, *cases[0])  # the first use of a feature imports its libraries
        runs = [timed(partial(through, url, files, spec)) for files, spec in cases]
        for (files, _), (_, result) in zip(cases, runs, strict=True):
            files.check(result)
        cells.append(" / ".join(f"{seconds:.2f}" for seconds, _ in runs))
    return [name, *cells]


def kinds(bench: Bench) -> Rows:
    shapes = _SMALL, Shape(graphs=20)
    with (
        bench.service() as (url, _),
        bench.cohort(shapes[0]) as small,
        bench.cohort(shapes[1]) as large,
    ):
        for kind in _kinds(_SMALL):
            specs = [_kinds(shape)[kind] for shape in shapes]
            yield _row(url, f"`{kind}`", list(zip([small, large], specs, strict=True)))


def cohort_tests(bench: Bench) -> Rows:
    with (
        bench.service() as (url, _),
        bench.matrices(24, 20) as small,
        bench.matrices(200, 100) as large,
    ):
        for name, spec in _COHORT_TESTS.items():
            yield _row(url, name, [(small, spec), (large, spec)])


def formats(bench: Bench) -> Rows:
    with bench.service() as (url, _):
        for form in WRITERS:
            shapes = replace(_SMALL, graphs=1), _DENSE if form in ("txt", "npy") else _ONE_LARGE
            with bench.cohort(shapes[0], form) as small, bench.cohort(shapes[1], form) as large:
                yield _row(url, f".{form}", [(small, MOTIF_TEST), (large, MOTIF_TEST)])
