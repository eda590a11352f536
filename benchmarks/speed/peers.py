"""What blockmotif is compared with: the parse floor, careful scripts, and other packages."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse, stats

from benchmarks.speed.inputs import Cohort
from benchmarks.speed.measure import timed


def parse_floor(cohort: Cohort, **options: object) -> float:
    """The best of polars' ways to parse the files, with nothing else done."""
    ways = [
        lambda: [pl.read_csv(path, **options) for path in cohort.graphs],
        lambda: pl.collect_all([pl.scan_csv(path, **options) for path in cohort.graphs]),
    ]
    if options:  # matrices, which NumPy or one call for all the files may parse sooner
        ways += [
            lambda: [np.loadtxt(path, delimiter=",") for path in cohort.graphs],
            lambda: pl.read_csv(b"".join(path.read_bytes() for path in cohort.graphs), **options),
        ]
    return min(timed(way)[0] for way in ways * 2)


def script(cohort: Cohort) -> float:
    """Local tests of each left cell against its right one. Returns their Wilks statistics' sum."""
    nodes = pd.read_csv(cohort.nodes)
    block = nodes.groupby(["hemisphere", "region"]).ngroup().to_numpy()
    member = sparse.csr_array((np.ones(len(block)), (nodes["id"], block)))
    counts = []
    for path in cohort.graphs:
        ends = pd.read_csv(path).to_numpy().T
        graph = sparse.csr_array((np.ones(ends.shape[1]), ends), shape=(len(block),) * 2)
        counts.append((member.T @ ((graph + graph.T) > 0) @ member).toarray())
    sizes = np.bincount(block)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    edges, pairs = (each / (1 + np.eye(len(sizes))) for each in (np.stack(counts), pairs))
    a, b = np.triu_indices(len(sizes) // 2)
    rows, columns = [a, a + len(sizes) // 2], [b, b + len(sizes) // 2]
    edges, pairs = edges[:, rows, columns], pairs[rows, columns]
    left, right = (edges / pairs).transpose(1, 0, 2)
    stats.ttest_rel(left, right), stats.f_oneway(left, right), stats.wilcoxon(left, right)
    _wilks(edges, pairs)
    return float(_wilks(edges.sum(axis=0), pairs * len(edges)).sum())


def _wilks(edges: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    tied = edges.sum(axis=-2, keepdims=True) / pairs.sum(axis=-2)
    gain = stats.binom.logpmf(edges, pairs, edges / pairs) - stats.binom.logpmf(edges, pairs, tied)
    stats.false_discovery_control(stats.chi2.sf(2 * gain.sum(axis=-2), 1), axis=-1)
    return 2 * gain.sum(axis=-2)


def graspologic(task: str, *arguments: object) -> tuple[float, int]:
    """Seconds and peak bytes."""
    measured = _run_peer("graspologic", ["graspologic==3.4.4"], task, *arguments)
    return measured["seconds"], measured["peak_bytes"]


def nilearn(task: str, *arguments: object) -> dict[str, float]:
    return _run_peer("nilearn", ["nilearn==0.14.1", "bctpy==0.6.1"], task, *arguments)


def _run_peer(name: str, packages: list[str], *arguments: object) -> dict:
    """Peers need other versions of our libraries, so each has an environment of its own."""
    environment = Path(f".venv-{name}")
    python = environment / "bin" / "python"
    peer = [python, Path(__file__).with_name(f"{name}_peer.py")]
    if not (environment / "ready").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, environment], check=True)
        install = ["pip", "install", "-p", python, "--compile-bytecode", *packages]
        subprocess.run([*uv, *install], check=True)
        subprocess.run([*peer, "load"], check=True, capture_output=True)  # fills its caches
        (environment / "ready").touch()
    return json.loads(subprocess.check_output([*peer, *map(str, arguments)]))
