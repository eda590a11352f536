"""The work of the two papers, beside its peers."""

import os
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.inputs import FIVE_METHODS, MODEL, Shape, relabel
from benchmarks.speed.interfaces import (
    about,
    curl_job,
    curl_upload,
    through_command,
    through_core,
    through_http,
)
from benchmarks.speed.measure import Bench, Rows, faster, row, timed, times, watched
from blockmotif.cli.processes import BLOCKMOTIF
from blockmotif.client import Client
from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.graphs.blocks import Blocks

MOTIF_TEST = {"kind": "motif_test", "data": {}, "model": MODEL}
FULL_SUITE = MOTIF_TEST | {"methods": FIVE_METHODS}
TWO_GRAPHS = {
    "kind": "two_sample",
    "blocks": MODEL["levels"],
    "a": {"graphs": {"name": "sub-0"}},
    "b": {"graphs": {"name": "sub-1"}},
}
POPULATION = {
    "model": MODEL,
    "blocks": {"labels": {"hemisphere": ["L", "R"], "region": 35}, "nodes": 200},
    "probabilities": 0.02,
}
_LARVA = Path(os.environ.get("BLOCKMOTIF_TEST_DATA", "../shared")).resolve() / "data" / "larva"


def _faster(work: str, seconds: float, peer: float) -> list[str]:
    return row(work, seconds, faster(seconds, peer, "graspologic"))


def cohort(bench: Bench) -> Rows:
    taken: dict[str, list[float]] = defaultdict(list)

    def clock(name: str, work):
        seconds, value = timed(work)
        taken[name].append(seconds)
        return value

    def once(url: str, files) -> dict:
        labels, uploaded = relabel(files, bench.rng), []

        def job(spec: dict, dataset: str) -> dict:
            uploaded.append(dataset)
            return curl_job(url, about(spec, dataset))

        first = clock("all", lambda: job(FULL_SUITE, curl_upload(url, files.graphs, files.nodes)))
        mirror = MOTIF_TEST | {"model": MODEL | {"between": "mirror"}}
        files.check(clock("model", lambda: job(mirror, uploaded[0])))
        base = {"extends": uploaded[0]}
        files.check(clock("labels", lambda: job(MOTIF_TEST, curl_upload(url, [], labels, **base))))
        files.check(clock("core", lambda: through_core(url, files, FULL_SUITE)))
        files.check(first)
        return first

    with bench.service() as (url, _):
        for repeat in range(bench.repeats):
            with bench.cohort(Shape()) as files:
                taken["floor"].append(peers.parse_floor(files))
                _, peak, result = watched(lambda: once(url, files))
                if repeat == bench.repeats - 1:
                    statistic = clock("script", lambda: peers.script(files))
                    assert np.isclose(statistic, result["likelihood_ratio"]["within"]["statistic"])
                    fitted = peers.graspologic("fit", files.nodes, *files.graphs[:2])[0] * 57 / 2
    seconds = {name: median(each) for name, each in taken.items()}
    ours, floor = seconds["all"], seconds["floor"]
    beside = [
        times(ours, floor),
        faster(ours, seconds["script"], "the script"),
        faster(ours, fitted, "graspologic"),
    ]
    yield row("The cohort, five methods, upload to result", ours, "; ".join(beside), peak)
    for name, work in {
        "core": "The same in the core",
        "labels": "The cohort again, new labels",
        "model": "The cohort again, new model",
    }.items():
        yield row(work, seconds[name], times(seconds[name], floor))


def two_graphs(bench: Bench) -> Rows:
    runs = []
    with bench.service() as (url, _):
        for repeat in range(bench.repeats):
            with bench.cohort(Shape(graphs=2)) as files:
                for spec in (TWO_GRAPHS | {"test": "fisher"}, TWO_GRAPHS):
                    runs.append(watched(lambda spec=spec: through_http(url, files, spec)))
                    files.check(runs[-1][2])
                if repeat == bench.repeats - 1:
                    peer, peer_peak = peers.graspologic("compare", files.nodes, *files.graphs)
    for first, test in enumerate(["the exact test", "the default test"]):
        seconds, peak = (median(run[at] for run in runs[first::2]) for at in (0, 1))
        beside = f"{faster(seconds, peer, 'graspologic')}, which takes {peer_peak / 1e6:,.0f} MB"
        yield row(f"Two such graphs, {test}, upload to result", seconds, beside, peak)


def larva(bench: Bench) -> Rows:
    if not _LARVA.exists():
        yield ["The larva", "skipped: set BLOCKMOTIF_TEST_DATA", "", ""]
        return
    with bench.service() as (_, client):
        sides = [
            client.upload(*(_LARVA / f"unmatched_{side}_{k}.csv" for k in ("edgelist", "nodes")))
            for side in ("left", "right")
        ]
        options = {"test": "score", "skip_empty": "either"}
        runs, peer = [], []
        for _ in range(min(bench.repeats, 2)):
            peer.append(peers.graspologic("larva", _LARVA)[0])
            runs += [
                timed(lambda: client.two_sample(*sides, "celltype_discrete", **options))
                for _ in range(25)
            ]
    assert all(f"{result.overall.p_value:.4e}" == "3.2645e-08" for _, result in runs)
    seconds = median(seconds for seconds, _ in runs)
    yield _faster("The larva, submit to result", seconds, median(peer))


def sampling(bench: Bench) -> Rows:
    peer = peers.graspologic("sample")[0]
    blocks = Blocks(tuple((str(block),) for block in range(70)), directed=False)
    model = blocks, np.full(70, 200), np.full(blocks.cell_count, 0.02), bench.rng
    runs = [timed(lambda: len(sample_edges(*model))) for _ in range(bench.repeats)]
    assert all(abs(edges / (0.01 * 14_000**2) - 1) < 0.01 for _, edges in runs)
    yield _faster("Sampling 14,000 nodes at density 0.02", median(s for s, _ in runs), peer)
    with bench.service() as (_, client):
        study = {"kind": "power_study", "subjects": [20], "replicates": 200, **POPULATION}
        seconds, result = timed(lambda: client.run(study))
    graphs = sum(point.subjects * result.replicates for point in result.points)
    yield _faster("One such graph in a power study", seconds / graphs, peer)


def status(bench: Bench) -> Rows:
    with bench.service() as (url, client), Client(url, progress=False) as watcher:
        study = {"kind": "power_study", "subjects": [40], "replicates": 20_000, **POPULATION}
        jobs = [client.submit(study) for _ in range(2)]
        time.sleep(2)
        waits = [timed(lambda: watcher.job(jobs[0].id))[0] for _ in range(1000)]
        assert not any(client.job(job.id).ended for job in jobs)
        for job in jobs:
            client.cancel(job)
    slow = float(np.quantile(waits, 0.99))
    yield row("A job's status under load, 99th percentile", slow)


def start(bench: Bench) -> Rows:
    with bench.cohort(Shape(graphs=8, regions=5, block_size=20, edges=3000)) as files:
        runs = [timed(lambda: through_command(None, files, MOTIF_TEST)) for _ in range(3)]
        files.check(runs[0][1])
    peer = peers.graspologic("load")[0]
    work = "Embedded start to first result and exit, against an import"
    yield _faster(work, median(seconds for seconds, _ in runs), peer)
    helped = median(
        timed(lambda: subprocess.check_output([*BLOCKMOTIF, "-h"]))[0] for _ in range(5)
    )
    yield row("`blockmotif --help`", helped)
