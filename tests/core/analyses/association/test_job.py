import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from blockmotif.core import run
from blockmotif.core.graphs import counting
from blockmotif.schema.errors import InputError
from support.graphs import graph_from_matrix, make_dataset
from support.shared import public_cohort

MOUSE_BLOCKS = ["hemisphere", "structure"]


def associate(data, predictor, blocks="id", **fields):
    data = public_cohort(data) if isinstance(data, str) else data
    return run(kind="association", data=data, predictor=predictor, blocks=blocks, seed=1, **fields)


def some_cells(result, name):
    """Every tenth tested cell, with its values beside the graphs' attributes."""
    attributes = pd.DataFrame({g.name: g.attributes for g in public_cohort(name).graphs}).T
    values = result.pandas_table("values").join(attributes, "graph")
    for cell in [each for each in result.cells if each.status == "tested"][::10]:
        here = (values["from"] == " / ".join(cell.from_)) & (values["to"] == " / ".join(cell.to))
        yield cell, values[here].astype({"age": float} if name == "adhd" else {})


def test_four_strains_give_the_analysis_of_variance():
    result = associate("mice", "genotype", MOUSE_BLOCKS, variances="equal", covariates=["sex"])
    assert result.predictors[0].levels == dict.fromkeys(["B6", "BTBR", "CAST", "DBA2"], 8)
    for cell, values in some_cells(result, "mice"):
        fit = ols("value ~ sex + genotype", values).fit()
        assert cell.p_asymptotic == pytest.approx(anova_lm(fit).loc["genotype", "PR(>F)"], rel=1e-6)
        effects = {each.term: each for each in cell.effects}
        contrast = fit.t_test("genotype[T.DBA2] - genotype[T.BTBR]")
        assert len(effects) == 6
        assert effects["genotype: DBA2 - BTBR"].estimate == pytest.approx(contrast.effect[0])
        assert effects["genotype: DBA2 - BTBR"].p_value >= contrast.pvalue * (1 - 1e-6)
        assert all(each.p_adjusted >= cell.p_adjusted * (1 - 1e-9) for each in cell.effects)


@pytest.mark.parametrize(
    ("predictor", "formula", "term"),
    [("age", "sex + age", "age"), (["group", "age"], "sex + group * age", "group[T.Patient]:age")],
)
def test_slopes_and_interactions_give_least_squares(predictor, formula, term):
    result = associate("adhd", predictor, variances="equal", covariates=["sex"])
    assert result.provenance.spec["measure"] == "mean_weight"
    for cell, values in some_cells(result, "adhd"):
        fit = ols(f"value ~ {formula}", values).fit()
        assert cell.p_asymptotic == pytest.approx(fit.pvalues[term], rel=1e-6)
        assert cell.effects[0].estimate == pytest.approx(fit.params[term])


def test_the_published_component():
    result = associate("adhd", "group", variances="equal", correction="components", threshold=0.01)
    members = [cell for cell in result.cells if cell.component == 0]
    assert result.components[0].size == len(members) == len(result.components[0].cells) == 28
    assert result.components[0].p_value == result.overall.p_value < 0.02
    assert sum(cell.statistic**2 - 7.2200 for cell in members) == pytest.approx(64.529, abs=0.01)
    assert sum(cell.rejected for cell in result.cells) == 28


@pytest.mark.parametrize("predictor", ["ses", "sex", ["ses", "sex"]])
def test_every_scan_of_the_voles_counts(predictor):
    result = associate("voles", predictor)
    assert (result.data[0].graphs, result.data[0].subjects) == (92, 32)
    assert result.within_subjects == (predictor != "sex")
    assert sum(cell.status == "tested" for cell in result.cells) == 120
    assert result.table("values").height == 120 * (32 if predictor == "sex" else 92)


def test_one_hypothesis_has_one_p_value_whichever_job_asks():
    mice = public_cohort("mice")
    a, b = ({"dataset": mice, "graphs": {"genotype": each}} for each in ("CAST", "B6"))
    fields = {"blocks": MOUSE_BLOCKS, "measure": "mean_weight", "covariates": ["sex"]}
    compared = run(kind="two_sample", a=a, b=b, **fields)
    two = associate({"dataset": mice, "graphs": {"genotype": ["B6", "CAST"]}}, "genotype", **fields)
    four = associate("mice", "genotype", **fields)
    expected = [cell.p_value for cell in compared.cells]
    assert [cell.p_value for cell in two.cells] == pytest.approx(expected, rel=1e-4)
    assert [cell.effects[1].p_value for cell in four.cells] == pytest.approx(expected, rel=1e-4)


def test_asymmetry_differs_between_strains():
    model = {"levels": MOUSE_BLOCKS, "repeat": "hemisphere", "between": "mirror"}
    result = associate("mice", "genotype", None, model=model, measure="log_mean_weight")
    assert result.overall.rejected
    assert {cell.status for cell in result.cells} == {"tested", "second_of_pair", "not_tied"}


@pytest.mark.parametrize("correction", ["holm", "tfnbs"])
def test_a_cohort_that_is_read_from_a_file_gives_the_same_result(monkeypatch, correction):
    held = associate("voles", "ses", correction=correction, permutations=199)
    monkeypatch.setattr(counting, "MOST_VALUES_HELD", 0)
    assert associate("voles", "ses", correction=correction, permutations=199).cells == held.cells


def test_selection_by_number():
    adhd = public_cohort("adhd")
    young = associate({"dataset": adhd, "graphs": {"age": {"ge": 9, "lt": 12.5}}}, "group")
    assert young.data[0].graphs == sum(9 <= float(g.attributes["age"]) < 12.5 for g in adhd.graphs)
    with pytest.raises(InputError, match="'sex' cannot be selected by number"):
        associate({"dataset": adhd, "graphs": {"sex": {"lt": 2}}}, "group")


def sessions(change, present=(1, 1)):
    """Twenty older patients and twenty controls, each twice, on 14 regions."""
    rng, graphs = np.random.default_rng(0), []
    for subject, session in np.ndindex(40, 2):
        group = subject % 2
        age = 30 + 10 * group + subject * 7 % 20 + 0.5
        weights = rng.normal(5 + session * change(age), 0.3, (14, 14)) * (
            rng.random((14, 14)) < present[group]
        )
        known = {"participant_id": subject, "ses": "ab"[session], "group": "CP"[group], "age": age}
        attributes = {key: str(value) for key, value in known.items()}
        graphs.append(
            graph_from_matrix(
                f"s{subject}_{session}", {"roi": range(14)}, weights, attributes=attributes
            )
        )
    return make_dataset(graphs)


def test_a_covariate_adjusts_the_change_between_sessions():
    data = sessions(lambda age: age / 10)
    assert associate(data, ["group", "ses"], "roi").overall.rejected
    assert not associate(data, ["group", "ses"], "roi", covariates=["age"]).overall.rejected


def test_absent_edges_make_no_subnetwork():
    fields = {"measure": "mean_edge_weight", "correction": "components", "permutations": 499}
    result = associate(sessions(lambda age: 3, (0.95, 0.7)), ["group", "ses"], "roi", **fields)
    assert not result.overall.rejected


def cohort(**attributes):
    rng = np.random.default_rng(0)
    return make_dataset(
        [
            graph_from_matrix(
                f"s{row}",
                {"block": [0, 0, 1, 1]},
                rng.normal(size=(4, 4)),
                attributes={key: str(values[row]) for key, values in attributes.items()},
            )
            for row in range(12)
        ]
    )


@pytest.mark.parametrize(
    ("attributes", "fields", "message"),
    [
        ({"x": [5] * 12}, {}, "predictor 'x' is '5' for everyone"),
        ({"x": [*range(11), "n/a"]}, {}, "predictor 'x' is missing for 's11'"),
        ({"y": range(12)}, {}, "no graph attribute 'x'"),
        ({"x": "aaaaaabbbbbc"}, {}, "Only one subject has the x 'c'"),
        ({"x": "ab" * 6, "y": "cd" * 6}, {"covariates": ["y"]}, "'y' is confounded with .* 'x'"),
        (
            {"x": "aaaabbbbbbbb", "y": "ccccccccdddd"},
            {"predictor": ["x", "y"]},
            "every combination",
        ),
        ({"x": range(12), "y": "ab" * 6}, {"cluster": "y"}, "cluster 'y' leaves 2"),
        ({"x": "aaabbbbbbbbb", "y": "cccdddeeefff"}, {"cluster": "y"}, "too few independent"),
        ({"x": range(12)}, {"predictor": "x + 1"}, "no graph attribute 'x \\+ 1'"),
    ],
)
def test_refusals_name_the_term(attributes, fields, message):
    with pytest.raises(InputError, match=message):
        associate(cohort(**attributes), **{"predictor": "x", "blocks": "block", **fields})
