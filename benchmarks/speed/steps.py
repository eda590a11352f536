"""Single steps of the core, in CPU time."""

import time
from statistics import median

import networkx as nx
import numpy as np
from scipy import stats

from benchmarks.speed.measure import Bench, Rows, faster, row, timed
from blockmotif import core
from blockmotif.core.stats import log_exact_p


def exact_test(bench: Bench) -> Rows:
    pairs = bench.rng.integers(10_000, 40_000, (2, 2485))
    edges = bench.rng.binomial(pairs, bench.rng.uniform(0.001, 0.05, 2485))
    tables = np.stack([edges, pairs - edges], axis=-1).swapaxes(0, 1)
    peer, expected = timed(
        lambda: [stats.fisher_exact(table).pvalue for table in tables], time.process_time
    )
    runs = [
        timed(lambda: log_exact_p(edges[0], pairs[0], edges[1], pairs[1]), time.process_time)
        for _ in range(bench.repeats)
    ]
    np.testing.assert_allclose(np.exp(runs[0][1]), expected, rtol=1e-9)
    seconds = median(seconds for seconds, _ in runs)
    yield row(
        "The exact test on 2,485 tables, in CPU time", seconds, faster(seconds, peer, "SciPy")
    )


def atlas_cohort(bench: Bench) -> Rows:
    """The form of the motif paper's BNU1: GraphML files with their own nodes, and an atlas."""
    folder, files, kept = bench.new_folder(), 2, 0
    folder.mkdir()
    for subject in range(files):
        graph = nx.gnm_random_graph(12_000 + subject, 400_000, int(bench.rng.integers(2**32)))
        regions = bench.rng.integers(1, 72, len(graph)).astype(float).tolist()
        nx.set_node_attributes(graph, dict(enumerate(regions)), "region")
        nx.set_edge_attributes(graph, 2.0, "weight")
        nx.write_graphml(graph, folder / f"sub-{subject}.graphml")
        kept += sum(regions[a] > 1 and regions[b] > 1 for a, b in graph.edges)
    del graph  # or the collector would walk it while the clock runs
    rows = [f"{2 + place},{'LR'[place // 35]},{place % 35}" for place in range(70)]
    (folder / "nodes.csv").write_text("\n".join(["region,hemisphere,area", "1,,", *rows]))

    def read_and_test():
        dataset = core.read_dataset(folder, join_on="region")
        data = {"dataset": dataset, "nodes": {"hemisphere": ["L", "R"]}}
        model = {"levels": ["hemisphere", "area"], "repeat": "hemisphere"}
        return core.run(kind="motif_test", data=data, model=model)

    runs = [timed(read_and_test, time.process_time) for _ in range(bench.repeats)]
    assert all(result.data[0].edges == kept for _, result in runs)
    seconds = median(seconds for seconds, _ in runs) / files
    work = "Weighted GraphML of 400,000 edges with `join_on`, CPU time a file"
    yield row(work, seconds)
