"""Cohorts tested connection by connection: many regions, many permutations, many subjects."""

import zipfile
from dataclasses import replace
from statistics import median

import httpx
import numpy as np
from scipy import stats

from benchmarks.speed import peers
from benchmarks.speed.inputs import Cohort
from benchmarks.speed.interfaces import about, through_client
from benchmarks.speed.matrices import ASSOCIATION, COMPARISON, COVARIATES
from benchmarks.speed.measure import Bench, Rows, faster, in_new_process, row, timed, times, watched
from blockmotif import core

_DRAWS, _THRESHOLD = 5000, 0.01
_PERMUTED = ASSOCIATION | {"covariates": ["age"], "variances": "equal", "permutations": _DRAWS}


def _read(files: Cohort):
    return core.read_dataset(files.graphs, files.nodes, files.subjects)


def _compare(files: Cohort) -> float:
    dataset = _read(files)
    seconds, result = timed(lambda: core.run(about(COMPARISON, dataset)))
    weights = [float(np.load(path, "r")[0, 1]) for path in files.graphs]
    expected = stats.ttest_ind(weights[::2], weights[1::2], equal_var=False).pvalue
    assert np.isclose(result.cells[1].p_asymptotic, expected)
    files.check(result)
    return seconds


def wide(bench: Bench) -> Rows:
    for regions in (1000, 2000):
        with bench.matrices(20, regions) as files:
            seconds, peak = in_new_process(_compare, files)
            work = f"20 subjects, {regions:,} one-node blocks, `two_sample` in the core"
            yield row(work, seconds, peak=peak)
            if regions == 2000:
                yield from _serve(bench, files)


def _serve(bench: Bench, files: Cohort) -> Rows:
    with bench.service() as (url, client), httpx.Client(base_url=url, timeout=300) as http:
        seconds, peak, result = watched(lambda: through_client(url, files, COMPARISON))
        files.check(result)
        yield row("The same, upload to result in the client", seconds, peak=peak)
        job = f"/v1/jobs/{next(client.jobs(kind='two_sample')).id}"

        def fetch(path: str) -> None:
            with http.stream("GET", f"{job}/{path}") as response:
                assert sum(map(len, response.raise_for_status().iter_bytes())) > 1000

        fetch("tables/cells")  # starts the process that makes tables
        for work, path in {
            "A page of its 2,001,000 cells": "tables/cells?page_token=1000000",
            "A page, filtered and sorted": "tables/cells?p_value.lt=0.001&sort=p_value",
            "All of them as CSV": "tables/cells.csv",
            "Its JSON": "result",
            "Its report": "report",
        }.items():
            seconds, peak, _ = watched(lambda path=path: fetch(path), workers=False)
            yield row(work, seconds, peak=peak)


def permutations(bench: Bench) -> Rows:
    with bench.matrices(200, 200, "csv") as files:
        _read(replace(files, graphs=files.graphs[:2]))
        reads = [timed(lambda: _read(files)) for _ in range(bench.repeats)]
        seconds, dataset = median(seconds for seconds, _ in reads), reads[0][1]
        floor = peers.parse_floor(files, has_header=False)
        yield row("Reading 200 CSV matrices of 200 regions", seconds, times(seconds, floor))

        def test(**fields):
            runs = [
                timed(lambda: core.run(about(_PERMUTED | fields, dataset)))
                for _ in range(bench.repeats)
            ]
            files.check(runs[0][1])
            assert runs[0][1].overall.rejected
            return median(seconds for seconds, _ in runs), runs[0][1]

        plain, result = test(correction="max_statistic")
        peer = peers.nilearn("max_statistic", files.nodes.parent, _DRAWS)
        assert np.isclose(result.cells.frame["statistic"].abs().max(), peer["largest_t"], 1e-4)
        work = "On them, a covariate and 5,000 permutations, `max_statistic`"
        yield row(work, plain, faster(plain, peer["seconds"], "nilearn"))
        seconds, _ = test(correction="components", threshold=_THRESHOLD)
        peer = peers.nilearn("components", files.nodes.parent, 9, stats.t.isf(_THRESHOLD / 2, 198))
        beside = faster(seconds, _DRAWS * peer["seconds"], "bctpy")
        yield row("The same, `components`", seconds, f"{times(seconds, plain, 'that')}; {beside}")
        seconds, _ = test(correction="tfnbs")
        yield row("The same, `tfnbs`", seconds, times(seconds, plain, "`max_statistic`"))


def biobank(bench: Bench) -> Rows:
    spec, usual = ASSOCIATION | {"covariates": COVARIATES}, None
    with bench.service() as (url, _):
        for subjects in (4000, 40_000):
            with bench.matrices(subjects, 100) as files:
                zipped = _zipped(files)
                seconds, peak, result = watched(lambda z=zipped: through_client(url, z, spec))
            files.check(result)
            found = result.cells.frame.filter("rejected")
            assert 45 <= len(found) <= 48  # the planted cells, and hardly any other
            work = f"{subjects:,} subjects, 100 regions, five covariates, upload to result"
            yield row(work, seconds, times(seconds, usual, "that") if usual else "", peak)
            usual = seconds


def _zipped(files: Cohort) -> Cohort:
    path = files.nodes.with_name("matrices.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for graph in files.graphs:
            archive.write(graph, graph.name)
            graph.unlink()
    return replace(files, graphs=[path])
