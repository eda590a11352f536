"""The work that has a speed target, beside its peers."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.inputs import FIVE_METHODS, MODEL, Shape, relabel
from benchmarks.speed.interfaces import about, curl_job, curl_upload, through_command, through_http
from benchmarks.speed.measure import Bench, peak_bytes, reset_peaks, timed
from blockmotif.cli.processes import BLOCKMOTIF
from blockmotif.client import Client
from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.graphs.blocks import Blocks

HEADER = ["Work", "Time", "Against its peer", "Target", "Met"]
Rows = Iterator[list[str]]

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


def row(work: str, seconds: float, comparison: str, target: str, met: bool) -> list[str]:
    time_taken = f"{seconds:.2f} s" if seconds >= 0.3 else f"{seconds * 1000:.3g} ms"
    return [work, time_taken, comparison, target, "yes" if met else "**no**"]


def _of_floor(work: str, seconds: float, floor: float, most: float) -> list[str]:
    ratio = seconds / floor
    return row(work, seconds, f"{ratio:.2f}x the floor ({floor:.2f} s)", f"{most}x", ratio <= most)


def _faster(work: str, seconds: float, peer: float, least: int) -> list[str]:
    comparison = f"{peer / seconds:,.1f}x faster than graspologic ({peer:.3g} s)"
    return row(work, seconds, comparison, f"{least:,}x", peer / seconds >= least)


def cohort(bench: Bench) -> Rows:
    times: dict[str, list[float]] = {}

    def clock(name: str, work):
        seconds, value = timed(work)
        times.setdefault(name, []).append(seconds)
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
        files.check(first)
        return first

    with bench.service() as (url, _):
        reset_peaks()
        for repeat in range(bench.repeats):
            with bench.cohort(Shape()) as files:
                times.setdefault("floor", []).append(peers.parse_floor(files))
                result = once(url, files)
                if repeat == bench.repeats - 1:
                    peak = peak_bytes()
                    statistic = clock("script", lambda files=files: peers.script(files))
                    assert np.isclose(statistic, result["likelihood_ratio"]["within"]["statistic"])
                    fitted = peers.graspologic("fit", files.nodes, *files.graphs[:3])[0] * 57 / 3
    seconds = {name: median(each) for name, each in times.items()}
    work = f"The cohort, upload to result, five methods (peak {peak / 1e6:.0f} MB)"
    yield _of_floor(work, seconds["all"], seconds["floor"], 6)
    yield _faster("The same", seconds["all"], fitted, 50)
    script = f"{seconds['script'] / seconds['all']:.1f}x faster than the script"
    yield [
        *row("The same", seconds["all"], f"{script} ({seconds['script']:.2f} s)", "", True)[:4],
        "",
    ]
    yield _of_floor("The cohort again, new labels", seconds["labels"], seconds["floor"], 1)
    yield _of_floor("The cohort again, new model", seconds["model"], seconds["floor"], 0.5)


def two_graphs(bench: Bench) -> Rows:
    times = []
    with bench.service() as (url, _):
        reset_peaks()
        for repeat in range(bench.repeats):
            with bench.cohort(Shape(graphs=2)) as files:
                seconds, result = timed(lambda: through_http(url, files, TWO_GRAPHS))
                files.check(result)
                times.append(seconds)
                if repeat == bench.repeats - 1:
                    peak = peak_bytes()
                    peer, peer_peak = peers.graspologic("compare", files.nodes, *files.graphs)
    yield _faster("Two such graphs, exact test, upload to result", median(times), peer, 40)
    memory = f"{peak / peer_peak:.3f} of graspologic's ({peer_peak / 1e9:.1f} GB)"
    met = "yes" if peak <= peer_peak / 10 else "**no**"
    yield ["Its peak memory", f"{peak / 1e6:.0f} MB", memory, "0.1", met]


def larva(bench: Bench) -> Rows:
    if not _LARVA.exists():
        yield ["The larva", "skipped: set BLOCKMOTIF_TEST_DATA", "", "", ""]
        return
    with bench.service() as (_, client):
        sides = [
            client.upload(*(_LARVA / f"unmatched_{side}_{k}.csv" for k in ("edgelist", "nodes")))
            for side in ("left", "right")
        ]
        options = {"test": "score", "skip_empty": "either"}
        runs, peer = [], []
        for _ in range(bench.turns):
            peer.append(peers.graspologic("larva", _LARVA)[0])
            runs += [
                timed(lambda: client.two_sample(*sides, "celltype_discrete", **options))
                for _ in range(25)
            ]
    assert all(f"{result.overall.p_value:.4e}" == "3.2645e-08" for _, result in runs)
    seconds = median(seconds for seconds, _ in runs)
    yield _faster("The larva, submit to result", seconds, median(peer), 4)


def sampling(bench: Bench) -> Rows:
    peer = peers.graspologic("sample")[0]
    blocks = Blocks(tuple((str(block),) for block in range(70)), directed=False)
    model = blocks, np.full(70, 200), np.full(blocks.cell_count, 0.02), bench.rng
    runs = [timed(lambda: len(sample_edges(*model))) for _ in range(bench.repeats)]
    assert all(abs(edges / (0.01 * 14_000**2) - 1) < 0.01 for _, edges in runs)
    yield _faster("Sampling 14,000 nodes at density 0.02", median(s for s, _ in runs), peer, 100)
    with bench.service() as (_, client):
        study = {"kind": "power_study", "subjects": [20], "replicates": 200, **POPULATION}
        seconds, result = timed(lambda: client.run(study))
    graphs = sum(point.subjects * result.replicates for point in result.points)
    yield _faster("One such graph in a power study", seconds / graphs, peer, 10_000)


def status(bench: Bench) -> Rows:
    with bench.service() as (url, client), Client(url, progress=False) as watcher:
        study = {"kind": "power_study", "subjects": [40], "replicates": 20_000, **POPULATION}
        jobs = [client.submit(study) for _ in range(2)]
        time.sleep(2)
        waits = [timed(lambda: watcher.job(jobs[0].id))[0] for _ in range(2000)]
        assert not any(client.job(job.id).ended for job in jobs)
        for job in jobs:
            client.cancel(job)
    slow = float(np.quantile(waits, 0.99))
    yield row("A job's status under load, 99th percentile", slow, "", "50 ms", slow < 0.05)


def start(bench: Bench) -> Rows:
    with bench.cohort(Shape(graphs=8, regions=5, block_size=20, edges=3000)) as files:
        runs = [timed(lambda: through_command(None, files, MOTIF_TEST)) for _ in range(3)]
        files.check(runs[0][1])
    peer = median(peers.graspologic("load")[0] for _ in range(3))
    work = "Embedded start to first result and exit, against an import"
    yield _faster(work, median(seconds for seconds, _ in runs), peer, 1)
    helped = median(
        timed(lambda: subprocess.check_output([*BLOCKMOTIF, "-h"]))[0] for _ in range(5)
    )
    yield row("`blockmotif --help`", helped, "", "0.3 s", helped < 0.3)
