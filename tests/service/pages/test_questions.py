"""The question's form, without a browser."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.schema.datasets import AttributeValues
from blockmotif.service.pages.labels import splits
from blockmotif.service.pages.questions import QUESTIONS
from support.service import TINY_NODES, refused, succeeded, tiny_files


@pytest.fixture(scope="module")
def dataset(embedded_api, study):
    tables = {"nodes": "nodes.csv", "subjects": "participants.csv"}
    paths = [("graphs", path) for path in (study / "graphs").iterdir()]
    paths += [(field, study / name) for field, name in tables.items()]
    files = [(field, (path.name, path.read_bytes())) for field, path in paths]
    return succeeded(embedded_api.upload(files))["id"]


def form(api, dataset, **answers):
    response = api.get(f"/datasets/{dataset}", params=answers)
    assert response.status_code == 200, response.text
    return response.text


def spec_in(page):
    return json.loads(html.unescape(re.search(r'data-spec="([^"]*)"', page)[1]))


@pytest.mark.parametrize(
    ("shape", "side", "part"),
    [
        ("lh.{}", "lh", "insula"),
        ("ctx-rh-{}", "rh", "insula"),
        ("Left-{}-area", "Left", "insula-area"),
        ("{}_R", "R", "insula"),
        ("L_{}_l", "L", "insula_l"),
        ("7Networks_LH_{}_12", "LH", "insula"),
        ("{}L", "L", "insula"),
    ],
)
def test_names_split_into_side_and_part(shape, side, part):
    names = [*map(shape.format, ["insula", "cuneus", "pole", "gyrus"]), "Brain-Stem"]
    best = splits({"name": AttributeValues(distinct=5, values=names)})[0]
    assert re.search(best.pattern, names[0]).groupdict() == {"side": side, "part": part}
    assert not re.search(best.pattern, "Brain-Stem")


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_is_ready_to_run_with_its_defaults(embedded_api, dataset, question):
    spec = spec_in(form(embedded_api, dataset, question=question))
    assert not spec.keys() & {"test", "methods", "measure", "correction"}
    accepted = embedded_api.submit(spec, {})
    assert accepted.status_code == 202, accepted.text
    embedded_api.delete(accepted.headers["Location"])


NAMES = ["split", "side", "a", "b", "by", "regions", "outer", "with", "adjust", "design", "effect"]
NAMES += ["nodes_by", "no_nodes", "graphs_by", "no_graphs", "unlabelled", "min_weight", "name"]
VALUES = ["", "0", "-1", "nan", "\0", "name", "node", "side", "part", "group", "age", "lh"]
VALUES += ["graphs:name", "nodes:side", "dataset:none", "patient", "motif_test", "lh.insula"]


@given(st.sampled_from(list(QUESTIONS)), st.dictionaries(*map(st.sampled_from, [NAMES, VALUES])))
def test_any_answers_give_a_spec_or_a_reason(embedded_api, dataset, question, answers):
    page = form(embedded_api, dataset, question=question, **answers)
    assert ('id="spec"' in page) != ('id="refusal"' in page)


def test_nodes_without_a_label_are_left_out_only_when_asked(embedded_api):
    nodes = TINY_NODES.replace("n0,L,a", "n0,L,")
    dataset = succeeded(embedded_api.upload(tiny_files(nodes=nodes)))["id"]
    assert 'id="refusal"' in form(embedded_api, dataset, question="sides")
    assert "11 nodes" in form(embedded_api, dataset, question="sides", unlabelled="region")


@pytest.mark.parametrize(
    ("language", "answers"),
    [
        ("command", {"question": "sides", "min_weight": "1", "name": "it's $HOME"}),
        ("command", {"question": "groups", "split": "0", "adjust": "age", "name": "12"}),
        ("command", {"question": "trait", "split": "0", "name": "true"}),
        ("python", {"question": "sides", "name": "a \"b\" 'c' \\n" * 9}),
    ],
)
def test_the_code_shown_asks_the_same(embedded_api, dataset, language, answers, tmp_path):
    page = form(embedded_api, dataset, **answers)
    code = html.unescape(re.search(rf'<pre id="{language}">(.*?)</pre>', page, re.DOTALL)[1])
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", "-c", f"{code} --no-report"]
    command = command if language == "command" else [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    sent = embedded_api.get("/v1/jobs", params={"dataset": dataset}).json()["items"][0]["spec"]
    assert sent == spec_in(page) | {"seed": sent["seed"]}


def test_the_matrix_of_any_graph_can_be_seen(embedded_api, dataset):
    path = f"/v1/datasets/{dataset}/matrix.png"
    first, second = (embedded_api.get(path, params={"graph": f"sub-0{n}"}).content for n in (0, 1))
    assert first.startswith(b"\x89PNG")
    assert first != second
    assert "choose from" in refused(embedded_api.get(path, params={"graph": "sub-99"}), 422)
