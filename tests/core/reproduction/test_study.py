import json

import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from blockmotif.cli.main import main
from blockmotif.core.reproduction.design import Case
from blockmotif.core.reproduction.experiments import global_test


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("study") / "new"
    ran = CliRunner().invoke(main, ["reproduce", "--quick", "--out", str(out)])
    assert ran.exit_code == 0, ran.output
    return out


def test_the_models_are_those_of_table_1():
    models = [Case(name).population().model for name in ("BNU1", "three motifs")]
    assert [(len(model.blocks), model.group_count) for model in models] == [(70, 631), (70, 195)]


def test_the_quick_study_bears_out_the_paper(folder):
    """One test, since the study is too slow to run once in each of several processes."""
    numbers = {n: json.loads((folder / f"figure{n}.json").read_text()) for n in range(3, 10)}
    assert all(imread(folder / f"figure{n}.png").std() > 0.05 for n in numbers)
    for model in ("BNU1", "three motifs"):
        check_global_test(numbers[3], model)
    for figure in (6, 7, 8, 9):
        for method, found in numbers[figure]["cases"][0]["methods"].items():
            fooled = figure >= 8 and method.startswith("wilks")
            assert found["level"] > 0.25 if fooled else 0.025 < found["level"] < 0.08
            assert found["power"] > 0.9


def check_global_test(numbers, model):
    point = {
        (each["variation"], each["corrupted"]): each
        for each in numbers["points"]
        if (each["model"], each["law"]) == (model, "uniform")
    }
    assert point["none", 0]["rejection_rate"] < 0.14  # 3.7 standard errors, for 80 graphs
    assert point["none", 10]["rejection_rate"] == 1
    assert point["per subject", 0]["rejection_rate"] > 0.95
    assert (point["none", 0]["bic_prefers_model"], point["none", 50]["bic_prefers_model"]) == (1, 0)
    excess = [
        each["statistic"] - each["df"] for each in numbers["growth"] if each["model"] == model
    ]
    assert excess[-1] > 30 * excess[0] > 0


def test_bic_tolerates_the_papers_five_percent_with_a_dirichlet_of_one_motif():
    sparse, uniform = (Case("BNU1", law) for law in ("sparse", "uniform"))
    assert (
        global_test(sparse, 32, 4, 1)["bic_difference"]
        < 0
        < global_test(sparse, 95, 4, 1)["bic_difference"]
    )
    assert global_test(uniform, 32, 4, 1)["bic_difference"] > 0


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    ran = CliRunner().invoke(main, ["reproduce", "--quick", "--out", str(tmp_path / "file" / "x")])
    assert ran.exit_code == 1 and "Cannot write to" in ran.output
