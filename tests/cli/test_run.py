import json

import pytest
from click.testing import CliRunner

from blockmotif.cli.main import main
from support.servers import free_port
from support.service import TINY_MODEL, TINY_NODES, tiny_graph

MOTIF = ["--levels", "side,region", "--repeat", "side"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "study"
    (folder / "graphs").mkdir(parents=True)
    for number in range(4):
        (folder / "graphs" / f"sub-{number}.csv").write_text(tiny_graph(number))
    (folder / "nodes.csv").write_text(TINY_NODES)
    rows = "".join(f"sub-{number}\t{'xy'[number % 2]}\n" for number in range(4))
    (folder / "participants.tsv").write_text(f"participant_id\tarm\n{rows}")
    (folder / "README.md").write_text("Four scans.")
    (folder / ".DS_Store").write_bytes(b"\0")
    return folder


@pytest.fixture
def invoke(embedded_api, study):
    runner = CliRunner(env={"BLOCKMOTIF_URL": embedded_api.url})
    return lambda *arguments: runner.invoke(main, arguments, catch_exceptions=False)


def result_of(invoke, *arguments):
    done = invoke("run", *arguments, "--json", "--no-report")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_a_folder_gives_findings_and_a_report(invoke, tmp_path):
    done = invoke("run", "study", *MOTIF, "--set", 'tags=["cli"]', "--out", "out")
    assert done.exit_code == 0, done.output
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["data"][0]["graphs"] == 4
    assert " ".join(done.stdout.split()).replace("- ", "-").startswith(result["summary"][:60])
    for written in ["report.html", "figures/rejections.svg", "tables/groups.csv"]:
        assert (tmp_path / "out" / written).stat().st_size

    [job] = json.loads(invoke("jobs", "list", "--tag", "cli", "--json").stdout)
    assert job["id"] in invoke("jobs", "list", "--tag", "cli").stdout
    assert json.loads(invoke("jobs", "show", job["id"], "--json").stdout) == result


def test_folders_say_whose_graph_a_file_is(invoke, study, tmp_path):
    for number, graph in enumerate(sorted((study / "graphs").iterdir())):
        folder = tmp_path / "elsewhere" / str(number) if number else study / "sub-0"
        folder.mkdir(parents=True)
        graph.rename(folder / "connectome.csv")
        (folder / f"sub-{number}_sessions.tsv").write_text("session_id\tage\nses-1\tx\n")
        if number:
            (study / f"sub-{number}").symlink_to(folder)
    flags = [*MOTIF, "--option", "graph_names=path"]
    first = invoke("run", "study", *flags, "--out", "study/out")
    assert "Read 4 undirected graph(s)" in first.stderr
    assert result_of(invoke, "study", *flags, "--keep", "arm=x")["data"][0]["graphs"] == 2
    files = [f"study/sub-{number}/connectome.csv" for number in range(3)]
    tables = ["--nodes", "study/nodes.csv", "--subjects", "study/participants.tsv"]
    assert result_of(invoke, *files, *tables, *flags)["data"][0]["subjects"] == 3

    (study / "sub-4.csv").symlink_to("not-fetched")
    assert "sub-4.csv" in invoke("run", "study", *flags).stderr


def test_flags_override_a_spec_file(invoke, tmp_path):
    spec = {"model": TINY_MODEL | {"between": "free"}, "alpha": 0.1, "data": {"subject": "arm"}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    flags = ["--between", "mirror", "--drop", "name=sub-0", "--set", "correction=holm"]
    result = result_of(invoke, "study", "--spec", "spec.json", *flags)
    ran = result["provenance"]["spec"]
    assert (ran["model"]["between"], ran["alpha"], ran["correction"]) == ("mirror", 0.1, "holm")
    assert (result["data"][0]["graphs"], result["data"][0]["subjects"]) == (3, 2)


@pytest.mark.parametrize(
    ("arguments", "graphs", "nodes"),
    [
        ("study --a arm=x --b arm=y", 2, 24),
        ("study --a side=L --b side=R --keep name=sub-1", 1, 6),
        ("study/graphs/sub-0.csv study/graphs/sub-1.csv --nodes study/nodes.csv", 1, 12),
        ("study/graphs/sub-0.csv --against study/graphs/sub-1.csv --nodes study/nodes.csv", 1, 12),
    ],
)
def test_the_ways_to_name_two_sides(invoke, arguments, graphs, nodes):
    result = result_of(invoke, *arguments.split(), "--blocks", "region")
    assert [(side["graphs"], side["nodes"]) for side in result["data"]] == [(graphs, nodes)] * 2


def test_flags_ask_for_an_association_on_a_range_of_subjects(invoke, study, tmp_path):
    for number in range(4, 10):
        (study / "graphs" / f"sub-{number}.csv").write_text(tiny_graph(number))
    rows = "".join(f"sub-{n}\t{'xy'[n % 2]}\t{n + 10.5}\tf{n // 2}\n" for n in range(10))
    (study / "participants.tsv").write_text(f"participant_id\tarm\tage\tfamily\n{rows}")
    flags = "--blocks region --predictor age --covariates arm --cluster family --measure density"
    more = "--correction components --threshold 0.2 --keep age>=11 --keep age<19 --label a insula"
    done = invoke("run", "study", *flags.split(), *more.split(), "--out", "out")
    assert done.exit_code == 0, done.output
    assert "nodes.csv labels the nodes by its column" in done.stderr
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    ran = result["provenance"]["spec"]
    assert (ran["predictor"], ran["covariates"], ran["cluster"]) == (["age"], ["arm"], "family")
    assert (result["correction"], ran["threshold"]) == ("components", 0.2)
    assert result["data"][0]["subjects"] == 8
    for written in ("figures/rejections.svg", "report.html"):
        assert "insula" in (tmp_path / "out" / written).read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("run study --method paired", 2, "--levels"),
        ("run study --blocks region", 2, "--a NAME=VALUE"),
        ("run study --levels side --keep side", 2, "NAME=VALUE"),
        ("run study --levels side --keep age<old", 2, "not a valid float"),
        ("run study --levels side --drop age<3", 2, "--keep"),
        ("run study --levels lobe", 1, "no node attribute 'lobe'"),
        ("run study --levels side --set alfa=1", 1, "alfa"),
        ("jobs show missing", 1, "missing"),
        ("jobs cancel missing", 1, "missing"),
    ],
)
def test_failures_have_an_exit_code_and_a_cause(invoke, arguments, code, message):
    done = invoke(*arguments.split())
    assert (done.exit_code, done.stdout) == (code, "")
    assert message in done.stderr


def test_a_service_that_is_down_has_its_own_exit_code(invoke):
    assert invoke("jobs", "list", "--url", f"http://127.0.0.1:{free_port()}").exit_code == 3


def test_labels_reach_the_terminal_as_text(invoke, study):
    (study / "nodes.csv").write_text(TINY_NODES.replace(",a\n", ",\x1b[2Ja\n"))
    clique = "".join(f"n{i},n{j}\n" for i in (0, 2, 4) for j in (1, 3, 5))
    (study / "clique.csv").write_text(f"source,target\n{clique}")
    done = invoke("run", "study/clique.csv", "--nodes", "study/nodes.csv", *MOTIF, "--no-report")
    assert r"\x1b[2Ja" in done.stdout


def test_with_no_flags_of_a_test_the_command_discovers(invoke):
    result = result_of(invoke, "study", "--within", "side")
    assert (result["kind"], result["levels"][0]) == ("discovery", "side")
