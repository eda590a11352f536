import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from blockmotif.core.context import LocalContext
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.jobs import run_job
from blockmotif.schema.errors import InputError
from blockmotif.schema.model_selection import ModelSelection, ModelSelectionResult
from support.graphs import graph_from_matrix, make_dataset
from support.shared import data_path, expected_values

RULES = ["flat", "flat_per_pair", "mirror", "free"]
SIDE, PART, PARITY = np.arange(24) // 12, np.arange(24) % 12 // 4, np.arange(24) % 2
LABELS = {"side": SIDE, "part": PART, "parity": PARITY}
MIRROR = {"levels": ["side", "part"], "repeat": "side", "between": "mirror"}


def select_model(dataset, data=None, **fields):
    spec = ModelSelection(data={"dataset": "d", **(data or {})}, **fields)
    return run_job(spec, LocalContext({"d": dataset})).result


def by_name(result):
    return {model.name: model for model in result.models}


def one_graph(matrix, directed=False):
    graph = graph_from_matrix("g", LABELS, matrix, directed=directed)
    return make_dataset([graph], directed=directed)


def bic_over_node_pairs(matrix, key, directed):
    groups = {}
    for i, j in np.ndindex(matrix.shape):
        if i < j or (directed and i > j):
            groups.setdefault(key(i, j) if directed else min(key(i, j), key(j, i)), []).append(
                int(matrix[i, j])
            )
    likelihood = sum(stats.bernoulli.logpmf(x, np.mean(x)).sum() for x in groups.values())
    return len(groups) * np.log(sum(map(len, groups.values()))) - 2 * likelihood


@pytest.fixture(scope="module")
def mice():
    return read_dataset(data_path("mice/graphs"), data_path("mice/nodes.csv"))


@pytest.fixture(scope="module")
def mice_ranking(mice):
    model = {"levels": ["hemisphere", "structure"], "repeat": "hemisphere"}
    return select_model(mice, models={rule: {**model, "between": rule} for rule in RULES})


@pytest.mark.parametrize("rule", ["flat", "mirror", "free"])
def test_mice_agree_with_the_reference_values(mice_ranking, rule):
    expected, model = expected_values("mice")[rule], by_name(mice_ranking)[rule]
    pooled = expected["likelihood_ratio"]
    assert model.parameters == expected["parameters"]["model"]
    assert model.pooled.bic_difference == pytest.approx(pooled["bic_difference"], rel=1e-7)
    assert {g.name: g.bic[rule] - g.bic["sbm"] for g in mice_ranking.graphs} == pytest.approx(
        {name: graph["bic_difference"] for name, graph in expected["graphs"].items()}, rel=1e-7
    )
    (test,) = (t for t in mice_ranking.nested if (t.smaller, t.larger) == (rule, "sbm"))
    assert (test.statistic, test.df) == pytest.approx((pooled["statistic"], pooled["df"]))


def test_a_cohort_is_ranked_with_the_subject_as_the_unit(mice_ranking):
    assert (mice_ranking.rank_by, mice_ranking.best) == ("adjusted", "mirror")
    assert mice_ranking.provenance.spec["rank_by"] == "adjusted"
    assert mice_ranking.unit == "subject"
    assert sum(graph.bic["mirror"] < graph.bic["sbm"] for graph in mice_ranking.graphs) == 31
    models = by_name(mice_ranking)
    assert models["flat"].per_graph.rank == models["flat_per_pair"].per_graph.rank
    assert mice_ranking.models[-1].name == "erdos_renyi"
    assert models["sbm"].pooled.rank == 1
    assert ModelSelectionResult.model_validate_json(mice_ranking.model_dump_json()) == mice_ranking


def test_the_search_finds_that_mice_have_mirrored_hemispheres(mice):
    result = select_model(mice, seed=1, search={"levels": ["hemisphere", "structure"]})
    assert result.best == "found"
    assert result.search.model.between == "mirror"
    assert list(result.search.model.motifs.values()) == [[["L"], ["R"]]]
    assert (len(result.held_out.subjects), result.search.warning) == (16, None)
    assert [graph.name[:9] for graph in result.test.graphs] == result.held_out.subjects
    assert all(
        test.optimistic == ("found" in (test.smaller, test.larger)) for test in result.nested
    )


@settings(max_examples=15)
@given(seed=st.integers(0, 1000), directed=st.booleans(), density=st.sampled_from([0, 0.02, 0.5]))
def test_models_of_any_resolution_have_the_bic_of_their_node_pairs(seed, directed, density):
    matrix = np.random.default_rng(seed).random((24, 24)) < density
    models = {"mirror": MIRROR, "sides": {"levels": ["side"]}, "odd": {"levels": ["parity"]}}
    ranked = by_name(select_model(one_graph(matrix, directed), models=models))
    finest = SIDE * 6 + PART * 2 + PARITY
    keys = {
        "mirror": lambda i, j: (PART[i], PART[j], SIDE[i] == SIDE[j]),
        "sides": lambda i, j: (SIDE[i], SIDE[j]),
        "odd": lambda i, j: (PARITY[i], PARITY[j]),
        "sbm": lambda i, j: (finest[i], finest[j]),
        "erdos_renyi": lambda i, j: 0,
    }
    for name, key in keys.items():
        assert ranked[name].pooled.bic == pytest.approx(bic_over_node_pairs(matrix, key, directed))
        assert ranked[name].pooled == ranked[name].per_graph


def test_only_nested_models_are_tested_against_each_other():
    matrix = np.random.default_rng(0).random((24, 24)) < 0.4
    models = {"mirror": MIRROR, "sides": {"levels": ["side"]}}
    models["even_sides"] = {"levels": ["side"], "repeat": "side"}
    result = select_model(one_graph(matrix), models=models)
    tests, ranked = {(t.smaller, t.larger): t for t in result.nested}, by_name(result)
    assert {pair for pair in tests if {"sbm", "erdos_renyi"}.isdisjoint(pair)} == {
        ("even_sides", "mirror"),
        ("even_sides", "sides"),
    }
    for (smaller, larger), test in tests.items():
        gain = ranked[larger].pooled.log_likelihood - ranked[smaller].pooled.log_likelihood
        assert test.statistic == pytest.approx(2 * gain)
        assert test.df == ranked[larger].parameters - ranked[smaller].parameters
        assert test.p_asymptotic == pytest.approx(stats.chi2.sf(test.statistic, test.df))


def test_nested_p_values_hold_where_the_chi_square_fails():
    rng, labels = np.random.default_rng(1), {"part": np.arange(150) // 5}
    tests = [
        select_model(
            make_dataset([graph_from_matrix("g", labels, rng.random((150, 150)) < 0.06)]),
            models={"parts": {"levels": ["part"]}},
        ).nested[0]
        for _ in range(60)
    ]
    assert np.mean([test.p_asymptotic <= 0.05 for test in tests]) > 0.4
    assert np.mean([test.p_value <= 0.05 for test in tests]) <= 0.12


def test_a_graph_pays_only_for_the_blocks_that_it_has():
    matrix = np.random.default_rng(2).random((24, 24)) < 0.4
    part = graph_from_matrix("part", {k: v[:20] for k, v in LABELS.items()}, matrix[:20, :20])
    whole = graph_from_matrix("whole", LABELS, matrix)
    together = select_model(make_dataset([part, whole]), models={"mirror": MIRROR})
    alone = select_model(make_dataset([part]), models={"mirror": MIRROR})
    assert together.graphs[0].bic == pytest.approx(alone.graphs[0].bic)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "give models to rank"),
        ({"models": {"sbm": MIRROR}}, "rename yours"),
        ({"search": {"levels": ["side"]}}, "two or more"),
    ],
)
def test_a_wrong_spec_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        ModelSelection(data={"dataset": "d"}, **fields)


def test_errors_name_their_cause():
    dataset = one_graph(np.ones((24, 24)))
    with pytest.raises(InputError, match=r"Model 'mine'.*'L'"):
        select_model(dataset, models={"mine": {**MIRROR, "motifs": {"m": ["L", "R"]}}})
    with pytest.raises(InputError, match="two selected nodes"):
        select_model(dataset, {"nodes": {"id": ["0"]}}, models={"m": {"levels": ["side"]}})


def test_a_cohort_of_one_node_blocks_can_pay_for_its_parameters():
    rng = np.random.default_rng(3)
    chance = np.kron([[1, 0.3], [0.3, 1]], rng.choice([0.1, 0.9], (12, 12)))
    labels = {"side": SIDE, "region": np.arange(24) % 12}
    graphs = [
        graph_from_matrix(f"g{number}", labels, rng.random((24, 24)) < chance, directed=True)
        for number in range(120)
    ]
    dataset = make_dataset(graphs, directed=True)
    result = select_model(dataset, seed=1, search={"levels": ["side", "region"]})
    assert (result.rank_by, result.best, result.search.model.between) == (
        "adjusted",
        "found",
        "mirror",
    )
    by_graph = select_model(
        dataset, models={"sides": {"levels": ["side", "region"]}}, rank_by="per_graph"
    )
    assert [note.code for note in by_graph.notes] == ["small_cells"]


def test_rescanning_one_subject_does_not_buy_a_larger_model():
    labels = {"side": np.arange(120) // 60, "part": np.arange(120) % 3}
    matrix = np.random.default_rng(4).random((120, 120)) < 0.2 + 0.2 * (
        labels["part"][:, None] == labels["part"]
    )
    scans = [
        graph_from_matrix(f"g{number}", labels, matrix, attributes={"participant_id": "one"})
        for number in range(30)
    ]
    result = select_model(make_dataset(scans), models={"mirror": MIRROR})
    assert (result.data[0].subjects, result.best) == (1, "mirror")
    assert by_name(result)["sbm"].pooled.rank == 1
