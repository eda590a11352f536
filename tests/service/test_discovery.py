"""Discovery through the service, whose restarts run as parts on its workers."""

import numpy as np
import polars as pl

from benchmarks import planted
from blockmotif.client import Client
from blockmotif.core import run


def test_workers_find_what_one_process_does_and_their_dataset_can_be_tested(embedded_api, tmp_path):
    rng = np.random.default_rng(1)
    graph = planted.sample(planted.motif_model([(5, 2)], 0.25, rng)[0], 50, 0.4, rng)
    edges = pl.DataFrame({"source": graph.source, "target": graph.target})
    alone = run(kind="discovery", data=graph.dataset(), restarts=3, seed=2)
    with Client(embedded_api.url, progress=False) as client:
        dataset = client.upload(edges, pl.DataFrame({"id": np.arange(500)}))
        found = client.discovery(dataset, restarts=3, seed=2)
        assert found.table("nodes").equals(alone.table("nodes"))
        assert found.model.motifs and found.test.overall == alone.test.overall
        assert client.motif_test(found.dataset, found.model).parameters == found.test.parameters
        found.save_figure("motifs", tmp_path / "motifs.svg")
    assert "Motif 1" in (tmp_path / "motifs.svg").read_text()
