"""The default discovery job beside graph-tool's flat fit, in CPU time."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import planted
from benchmarks.planted import THREE_MOTIFS, Planted, adjusted_rand_index, found_parts
from benchmarks.speed.measure import Bench, Rows, faster, in_new_process, row, timed, times
from blockmotif.core import run
from blockmotif.core.arrays import Ints
from support.shared import SHARED

_ENVIRONMENT = Path(os.environ.get("BLOCKMOTIF_GRAPH_TOOL", ".venv-graph-tool"))


def discovery_larva(bench: Bench) -> Rows:
    if not (path := SHARED / "data/larva/unmatched_full_edgelist.csv").exists():
        yield ["Discovery in the larva", "skipped: set BLOCKMOTIF_TEST_DATA", "", ""]
        return
    ids, ends = np.unique(pl.read_csv(path, has_header=False)[:, :2], return_inverse=True)
    source, target = ends[ends[:, 0] != ends[:, 1]].T
    graph = Planted(source, target, np.zeros(len(ids), np.int64), directed=True)
    yield _beside_peer("Discovery in the larva", graph, bench)


def discovery_planted(bench: Bench) -> Rows:
    """graph-tool takes about four minutes here."""
    yield _beside_peer("Discovery of three motifs in 14,000 nodes", _three_motifs(bench, 1), bench)


def discovery_tenfold(bench: Bench) -> Rows:
    (small, _), _ = in_new_process(_discover, _three_motifs(bench, 1))
    graph = _three_motifs(bench, 10)
    (seconds, block), peak = in_new_process(_discover, graph)
    beside = (
        f"{times(seconds, small, 'a tenth')}; ARI {adjusted_rand_index(block, graph.block):.2f}"
    )
    yield row(f"Discovery in 140,000 nodes and {len(graph.source):,} edges", seconds, beside, peak)


def _three_motifs(bench: Bench, scale: int) -> Planted:
    rates = planted.motif_model(THREE_MOTIFS, 0.025 / scale, bench.rng)[0]
    return planted.sample(rates, 200 * scale, 0.6, bench.rng)


def _discover(graph: Planted) -> tuple[float, Ints]:
    """The whole job, with its test, once its libraries are loaded."""
    small = planted.sample(np.eye(2) / 2, 30, 0, np.random.default_rng(0))
    run(kind="discovery", data=small.dataset(), seed=1)
    dataset = graph.dataset()
    seconds, result = timed(lambda: run(kind="discovery", data=dataset, seed=1), time.process_time)
    return seconds, found_parts(result)[-1]


def _beside_peer(work: str, graph: Planted, bench: Bench) -> list[str]:
    (seconds, block), peak = in_new_process(_discover, graph)
    if not (_ENVIRONMENT / "bin/python").exists():
        if not shutil.which("micromamba"):
            return row(work, seconds, "graph-tool needs micromamba", peak)
        create = ["micromamba", "create", "-qy", "-p", _ENVIRONMENT.resolve(), "-c", "conda-forge"]
        subprocess.run([*create, "graph-tool-base=2.98"], check=True, capture_output=True)
    np.savez(path := bench.scratch / "graph.npz", **vars(graph) | {"block": block})
    peer = [_ENVIRONMENT / "bin/python", "-Wignore", Path(__file__).with_name("graph_tool_peer.py")]
    theirs, ours = (
        json.loads(subprocess.check_output([*peer, t, path])) for t in ("fit", "length")
    )
    beside = faster(seconds, theirs["seconds"], "graph-tool")
    beside += f"; description length {ours['length'] / theirs['length'] - 1:+.2%}"
    if graph.block.any():
        scores = [
            adjusted_rand_index(np.array(each["block"]), graph.block) for each in (ours, theirs)
        ]
        beside += "; ARI {:.2f} against {:.2f}".format(*scores)
    return row(work, seconds, beside, peak)
