"""Results whose lists and tables are long enough to be stored as files."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from blockmotif import core
from blockmotif.client import Client
from blockmotif.schema import outline
from support.service import refused

NODES = {"side": list("LR" * 65), "region": [str(node // 2) for node in range(130)]}
SPECS = {
    "cells": lambda data: {
        "kind": "two_sample",
        "a": {"dataset": data, "graphs": {"name": ["g0", "g1", "g2"]}},
        "b": {"dataset": data, "graphs": {"name": ["g3", "g4", "g5"]}},
        "blocks": list(NODES),
    },
    "groups": lambda data: {
        "kind": "motif_test",
        "data": data,
        "model": {"levels": list(NODES), "repeat": "side", "between": "mirror"},
        "methods": ["paired", "wilks_individual"],
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    for number, matrix in enumerate(np.random.default_rng(0).random((6, 130, 130))):
        np.save(folder / f"g{number}.npy", matrix * (matrix < 0.6))
    pl.DataFrame(NODES).write_csv(folder / "nodes.csv")
    return folder


@pytest.mark.parametrize("place", SPECS)
def test_a_result_in_files_is_the_result_that_the_core_gives(api, folder, place, monkeypatch):
    local = core.run(SPECS[place](core.read_dataset(folder)), seed=1)
    with Client(api.url, api.key or "", progress=False) as client:
        job = client.wait(client.submit(SPECS[place](client.upload(folder)), seed=1))
        result, links = client.result(job), job.model_dump()["links"]
        assert list(api.get(links["result"], params={"outline": True}).json()["rows"]) == [place]
        assert "'absent'" in refused(api.get(f"{links['result']}/absent.parquet"), 404)
        records = local.model_dump(mode="json")
        streamed = api.get(links["result"]).json()
        assert list(streamed) == list(records)
        assert streamed[place] == records[place]
        for name in set(client.views(job, "tables")) - {"data"}:
            assert_frame_equal(result.table(name), local.table(name))

        query = {"p_value.lt": 0.5, "sort": "-p_value", "page_size": 3, "page_token": 900}
        page = api.get(f"{links['tables']}/cells", params=query).json()
        wanted = local.table("cells").filter(pl.col("p_value") < 0.5)
        wanted = wanted.sort("p_value", descending=True, maintain_order=True)
        assert (page["items"], page["total"]) == (wanted[900:903].to_dicts(), len(wanted))

        files = api.site.data_dir / "files" / job.id
        assert files.exists()
        client.delete(job)
    assert not files.exists()
    monkeypatch.setattr(outline, "ROWS_AT_ONCE", 3000)
    assert json.loads(result.model_dump_json()) == streamed
    assert getattr(pickle.loads(pickle.dumps(result)), place)[-1] == getattr(local, place)[-1]
