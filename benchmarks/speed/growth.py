"""How time and memory grow past the usual size."""

from benchmarks.speed.everyday import FULL_SUITE, MOTIF_TEST, POPULATION
from benchmarks.speed.inputs import Shape
from benchmarks.speed.interfaces import about, through_http
from benchmarks.speed.matrices import ASSOCIATION
from benchmarks.speed.measure import Bench, Rows, faster, row, timed, times, watched

LONG_STUDY = {"kind": "power_study", "subjects": [20, 40], "replicates": 250, **POPULATION}
_LONG_TEST = ASSOCIATION | {"correction": "max_statistic", "permutations": 50_000}


def _measure(bench: Bench, url: str, shape: Shape, spec: dict) -> tuple[float, int]:
    with bench.cohort(shape) as files:
        seconds, peak, result = watched(lambda: through_http(url, files, spec))
        files.check(result)
    return seconds, peak


def tenfold(bench: Bench) -> Rows:
    with bench.service() as (url, _):
        usual, _ = _measure(bench, url, Shape(), FULL_SUITE)
        seconds, peak = _measure(bench, url, Shape(graphs=570), FULL_SUITE)
    yield row("570 graphs like the cohort's", seconds, times(seconds, usual, "the cohort"), peak)


def large_graph(bench: Bench) -> Rows:
    with bench.service() as (url, _):
        shape = Shape(graphs=1, block_size=3000, edges=50_000_000)
        seconds, peak = _measure(bench, url, shape, MOTIF_TEST)
    yield row("One graph of 50 million edges", seconds, peak=peak)


def many_cells(bench: Bench) -> Rows:
    with bench.service() as (url, _):
        shape = Shape(graphs=1000, regions=200, block_size=1, edges=12_000)
        seconds, peak = _measure(bench, url, shape, MOTIF_TEST)
    yield row("1,000 subjects, 400 one-node blocks, `motif_test`", seconds, peak=peak)


def workers(bench: Bench) -> Rows:
    seed, runs = int(bench.rng.integers(2**32)), []
    with bench.matrices(200, 200) as files:
        for count in (1, 2):
            with bench.service(workers=count) as (_, client):
                test = about(_LONG_TEST, client.upload(files.graphs, files.nodes, files.subjects))
                runs += [timed(lambda s=s: client.run(s, seed=seed)) for s in (LONG_STUDY, test)]
    for first, (work, field) in enumerate(
        [("A power study", "points"), ("50,000 permutations of 200 subjects", "cells")]
    ):
        (one, alone), (two, shared) = runs[first::2]
        assert getattr(alone, field) == getattr(shared, field)
        yield row(f"{work} on two workers", two, f"{faster(two, one, 'one')}; the same result")
