import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from blockmotif.client import Client, ProblemError, UnreachableError
from blockmotif.schema.errors import InputError
from blockmotif.schema.motif import MotifResult
from support.servers import free_port
from support.service import TINY_MODEL

MATRIX = np.triu(np.random.default_rng(0).integers(0, 3, (8, 8)), 1)
MATRIX += MATRIX.T
LABELS = {"side": list("LLLLRRRR"), "region": list("aabbaabb")}
NAMES = [f"n{i}" for i in range(8)]
SOURCE, TARGET = np.nonzero(np.triu(MATRIX))


@pytest.fixture
def client(embedded_api):
    with Client(embedded_api.url, progress=False) as client:
        yield client


def labelled_graph():
    graph = nx.from_numpy_array(MATRIX)
    for name, values in LABELS.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), name)
    nx.set_node_attributes(graph, np.zeros(3), "position")
    return graph


@pytest.mark.parametrize(
    ("graph", "nodes"),
    [
        (MATRIX, LABELS),
        (sparse.csr_array(MATRIX), pd.DataFrame(LABELS)),
        (sparse.dok_array(MATRIX), pl.DataFrame({"id": NAMES, **LABELS})),
        (labelled_graph(), None),
        (pd.DataFrame(MATRIX, NAMES, NAMES), pd.DataFrame(LABELS, NAMES)[::-1]),
        (pd.DataFrame(MATRIX), LABELS),
        (pd.DataFrame({"source": SOURCE, "target": TARGET}), pd.DataFrame(LABELS)),
        (pl.DataFrame({"from": SOURCE, "to": TARGET}), {"id": range(8), **LABELS}),
    ],
    ids=["numpy", "csr", "dok", "networkx", "named", "numbered", "pandas", "polars"],
)
def test_python_objects_upload_as_the_same_graph(client, graph, nodes):
    dataset = client.upload({"scan": graph}, nodes)
    assert [(g.name, g.nodes, g.directed) for g in dataset.graphs] == [("scan", 8, False)]
    result = client.motif_test(dataset, {"levels": ["side"], "repeat": "side"})
    counted = [cell.edges for group in result.groups for cell in group.cells]
    present = MATRIX > 0
    assert counted == [present[:4, :4].sum() / 2, present[4:, 4:].sum() / 2, present[:4, 4:].sum()]


FRAME = pd.DataFrame(MATRIX)
ENDS = pd.DataFrame({"source": SOURCE, "target": TARGET})
SIDES = dict(enumerate(LABELS["side"]))
ORDER = [4, 0, 5, 1, 6, 2, 7, 3]
MIXED = [SIDES[node] for node in ORDER]


@pytest.mark.parametrize(
    ("graph", "nodes"),
    [
        pytest.param(FRAME.loc[ORDER], SIDES, id="reordered rows"),
        pytest.param(FRAME.loc[ORDER, ORDER], MIXED, id="a list follows the rows"),
        pytest.param(FRAME.rename(columns=str).loc[ORDER], SIDES, id="as read_csv gives it"),
        pytest.param(FRAME.where(FRAME > 0), SIDES, id="blanks"),
        pytest.param(FRAME.stack(), SIDES, id="stacked"),
        pytest.param(FRAME.stack().reset_index(), SIDES, id="long"),
        pytest.param(pd.DataFrame(ENDS.to_numpy() + 2), {n + 2: s for n, s in SIDES.items()}),
        pytest.param(pl.LazyFrame({"x": map(str, SOURCE), "y": map(str, TARGET)}), SIDES),
        pytest.param(pd.DataFrame(MATRIX, NAMES, NAMES), pd.Categorical(LABELS["side"])),
        pytest.param(np.ma.masked_equal(MATRIX - 1, -1) + 1, np.array(LABELS["side"], "S1")),
        pytest.param(ENDS, pd.DataFrame({"label": MIXED, "bodyId": ORDER}), id="id second"),
        pytest.param(ENDS, pd.DataFrame({"name": NAMES, "label": LABELS["side"]}), id="no id"),
    ],
)
def test_frames_and_labels_keep_their_nodes(client, graph, nodes):
    dataset = client.upload(graph, nodes)
    assert [(g.nodes, g.directed) for g in dataset.graphs] == [(8, False)]
    result = client.motif_test(dataset, {"levels": ["label"], "repeat": "label"})
    counted = [cell.edges for group in result.groups for cell in group.cells]
    present = MATRIX > 0
    assert counted == [present[:4, :4].sum() / 2, present[4:, 4:].sum() / 2, present[:4, 4:].sum()]


def test_networkx_weights_are_found_as_in_a_file_and_a_label_may_be_missing(client):
    graph = nx.Graph([("a", "b", {"number_of_fibers": 7}), ("b", "c", {"number_of_fibers": 0})])
    dataset = client.upload(graph, ["L", pd.NA, "R"])
    assert dataset.graphs[0].edges == 1
    assert dataset.node_attributes["label"].values == ["L", "R"]


def test_labels_that_could_go_to_other_nodes_are_refused(client):
    with pytest.raises(InputError, match="dict from each node"):
        client.upload(nx.Graph([(2, 0), (0, 1)]), ["L", "L", "R"])
    with pytest.raises(InputError, match="data frame"):
        client.upload(MATRIX, [{"id": node, "side": side} for node, side in SIDES.items()])


def test_a_bare_label_list_and_several_graphs(client):
    dataset = client.upload([MATRIX, MATRIX > 1], nodes=np.array(LABELS["side"]))
    sides = {side: {"dataset": dataset, "graphs": {"name": f"graph-{side}"}} for side in (1, 2)}
    result = client.two_sample(sides[1], sides[2], "label", alpha=np.float32(0.5))
    assert result.density.a == (MATRIX > 0).sum() / 56
    assert result.density.b == (MATRIX > 1).sum() / 56


def test_a_result_is_typed_and_gives_tables_figures_and_a_report(client, embedded_api, tmp_path):
    result = client.motif_test({"dataset": embedded_api.tiny}, TINY_MODEL)
    assert isinstance(result, MotifResult)
    assert len(result.table("groups")) == len(result.pandas_table("groups")) == len(result.groups)
    result.save_figure("rejections", tmp_path / "figure.PNG")
    assert (tmp_path / "figure.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        result.save_figure("rejections", tmp_path / "figure.pdf")
    assert result._repr_html_().startswith("<iframe sandbox")
    assert result.summary in repr(result)
    assert pickle.loads(pickle.dumps(result)) == result


def test_problems_are_raised_with_their_detail(client, embedded_api, tmp_path):
    with pytest.raises(ProblemError, match="no node attribute 'lobe'") as refusal:
        client.motif_test({"dataset": embedded_api.tiny}, {"levels": ["lobe"]})
    assert refusal.value.problem.status == 422
    (tmp_path / "empty.csv").touch()
    with pytest.raises(ProblemError, match=r"empty\.csv"):
        client.upload(tmp_path / "empty.csv")
    with pytest.raises(InputError, match="list cannot be uploaded"):
        client.upload(MATRIX.tolist())
    with pytest.raises(UnreachableError, match="blockmotif serve"):
        Client(f"http://127.0.0.1:{free_port()}", patience=0).job("x")


def test_lists_follow_their_pages(client, embedded_api):
    spec = {"kind": "motif_test", "data": {"dataset": embedded_api.tiny}, "model": TINY_MODEL}
    jobs = [client.wait(client.submit(spec, tags=["paged"])) for _ in range(3)]
    client.delete(jobs.pop())
    assert {job.id for job in client.jobs(tag="paged", page_size=1)} == {job.id for job in jobs}


def test_an_upload_whose_answer_is_lost_is_retried_and_stored_once(client, embedded_api):
    posts = []

    class LosesTheFirstAnswer(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            passed = {name: self.headers[name] for name in ["Content-Type", "Idempotency-Key"]}
            answer = httpx.post(embedded_api.url + self.path, content=body, headers=passed)
            posts.append(answer.json()["id"])
            if len(posts) > 1:
                self.send_response(answer.status_code)
                self.end_headers()
                self.wfile.write(answer.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), LosesTheFirstAnswer) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        with Client(f"http://127.0.0.1:{proxy.server_port}") as unlucky:
            dataset = unlucky.upload(MATRIX, LABELS, tags=["retried"], wait=False)
        proxy.shutdown()
    assert posts == [dataset.id] * 2
    assert [each.id for each in client.datasets(tag="retried")] == [dataset.id]
    assert client.wait(dataset).graphs[0].edges == len(SOURCE)


@pytest.mark.parametrize("module", ["blockmotif.client", "blockmotif.cli.main"])
def test_importing_loads_no_server_or_numerical_code(module):
    listing = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())
    assert module in loaded
    assert not loaded & {"numpy", "scipy", "polars", "fastapi", "celery", "sqlalchemy"}


def test_a_refusal_s_choices_settle_it_and_the_reading_comes_back(client, tmp_path):
    (tmp_path / "worms.csv").write_text("animal,pre,post,count\nx,a,b,1\ny,a,b,2\n")
    (tmp_path / "other.txt").write_text("no graph")
    with pytest.raises(ProblemError) as refusal:
        client.upload(tmp_path, files="*.csv")
    dataset = client.upload(
        tmp_path, files="*.csv", split_by=refusal.value.problem.choices["split_by"][0]
    )
    assert [graph.name for graph in dataset.graphs] == ["worms_x", "worms_y"]
    assert (dataset.reading.files, dataset.reading.weights) == (["worms.csv"], ["count"])
