import json
import re

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from blockmotif.schema.errors import InputError
from blockmotif.schema.two_sample import TwoSample
from support.comparisons import run_comparison
from support.graphs import graph_from_matrix, make_dataset
from support.shared import ROOT

STATES = np.repeat(["NY", "NJ", "PA"], [45, 30, 25])
NIGHT = np.full((3, 3), 0.15) + 0.15 * np.eye(3)
BRAIN = {"side": np.repeat(["L", "R"], 40), "area": np.tile(np.repeat(["x", "y"], 20), 2)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def towns(rng, probabilities=NIGHT, states=STATES, directed=False):
    block = np.repeat(np.arange(3), [45, 30, 25])
    matrix = rng.random((100, 100)) < probabilities[np.ix_(block, block)]
    graph = graph_from_matrix("towns", {"state": states}, matrix, directed=directed)
    return make_dataset([graph], directed=directed)


def brains(rng, subjects, *, ids=True, left_x=0.3):
    """A scan for each entry of `subjects`."""
    probabilities = np.full((80, 80), 0.3)
    probabilities[:20, :20] = left_x
    graphs = [
        graph_from_matrix(
            f"{subject}_{scan}",
            BRAIN,
            (rng.random((80, 80)) < probabilities) * rng.lognormal(size=(80, 80)),
            attributes={"participant_id": f"sub-{subject}"} if ids else {},
        )
        for scan, subject in enumerate(subjects)
    ]
    return make_dataset(graphs)


def between(a, b, **fields):
    return run_comparison({"a": a, "b": b}, "a", "b", **fields)


def hemispheres(dataset, **fields):
    a, b = ({"dataset": "d", "nodes": {"side": side}} for side in "LR")
    return run_comparison({"d": dataset}, a, b, **{"blocks": "area", **fields})


def test_the_documented_day_and_night_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/reference/two-sample-tests.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    plain, adjusted = names["plain"], names["adjusted"]
    assert all(cell.rejected for cell in plain.cells)
    (higher,) = [cell for cell in adjusted.cells if cell.ratio.low > adjusted.scale]
    assert (higher.from_, higher.to) == (["NJ"], ["NY"])
    assert higher.p_adjusted < 1e-5
    assert sum(cell.p_adjusted < 0.01 for cell in adjusted.cells) == 1


def test_the_verdict_is_tippetts_p_value_of_each_uncorrected_cell_once(rng):
    result = between(towns(rng), towns(rng), blocks="state", test="fisher")
    p = np.array([cell.p_value for cell in result.cells])
    assert len(p) == 6
    assert result.overall.p_value == pytest.approx(1 - (1 - p.min()) ** 6)
    for cell in result.cells:  # the diagonal too is an ordinary p-value
        table = [[side.edges, side.pairs - side.edges] for side in (cell.a, cell.b)]
        assert cell.p_value == pytest.approx(stats.fisher_exact(table).pvalue)
    assert "does not show that they match" in result.summary
    assert result.provenance.spec["test"] == "fisher"


@pytest.mark.parametrize("correction", ["holm", "fdr_bh", "max_statistic", "tfnbs"])
def test_the_verdict_rejects_just_when_some_cell_does(rng, correction):
    a, b = brains(rng, range(8), left_x=0.33), brains(rng, range(8, 16))
    least = between(a, b, blocks="area", correction=correction, permutations=999).overall.p_value
    for alpha in (0.99 * least, 1.01 * least):
        result = between(a, b, blocks="area", correction=correction, permutations=999, alpha=alpha)
        assert result.overall.rejected == any(x.rejected for x in result.cells) == (alpha > least)


def test_undirected_edges_count_once_so_the_level_holds(rng):
    results = [between(towns(rng), towns(rng), blocks="state", test="fisher") for _ in range(150)]
    assert sum(cell.a.pairs for cell in results[0].cells) == 100 * 99 // 2
    assert np.mean([result.overall.rejected for result in results]) < 0.09


def test_a_block_on_one_side_is_reported(rng):
    other = towns(rng, states=np.where(STATES == "PA", "DE", STATES))
    result = between(towns(rng), other, blocks="state")
    assert {cell.status for cell in result.cells} == {
        "tested",
        "only_in_a",
        "only_in_b",
        "no_pairs",
    }
    assert "only in side a: PA" in result.summary
    assert "only in side b: DE" in result.summary


def test_a_stated_scale_is_the_density_tests_null_too(rng):
    day, night = towns(rng, 1.5 * NIGHT), towns(rng)
    assert between(day, night, blocks="state", scale=1.5).density.p_value > 0.05
    assert between(day, night, blocks="state", scale="fit").density.p_value < 1e-10


@pytest.mark.parametrize("subjects", [[1], range(4)])
@pytest.mark.parametrize("scale", ["none", "fit"])
def test_no_edges_leave_nothing_tested(rng, subjects, scale):
    sides = ({"dataset": "d", "nodes": {"side": s}, "edges": {"min_weight": 1e9}} for s in "LR")
    result = run_comparison({"d": brains(rng, subjects)}, *sides, blocks="area", scale=scale)
    assert result.overall.p_value is None
    assert {cell.status for cell in result.cells} == {"no_edges"}
    json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize(
    "fields", [{}, {"correction": "max_statistic"}, {"measure": "mean_weight"}]
)
def test_left_against_right_of_one_cohort_is_paired(rng, fields):
    result = hemispheres(brains(rng, [*range(10), 0, 1], left_x=0.5), **fields)
    assert (result.layout, result.overall.unit) == ("paired", "subject")
    assert [cell.rejected for cell in result.cells] == [True, False, False]
    assert [side.subjects for side in result.data] == [10, 10]


def test_node_permutation_takes_the_node_as_the_unit(rng):
    result = hemispheres(brains(rng, [1], left_x=0.8), test="node_permutation")
    assert (result.overall.unit, result.cells[0].rejected) == ("node", True)


def test_node_permutation_widens_intervals_when_degrees_differ(rng):
    appetite = np.tile([0.2, 0.9], 40)
    graph = graph_from_matrix("g", BRAIN, rng.random((80, 80)) < np.outer(appetite, appetite))
    by_edge, by_node = (
        hemispheres(make_dataset([graph]), test=test).cells[1].difference
        for test in ("fisher", "node_permutation")
    )
    assert by_node.estimate == pytest.approx(by_edge.estimate)
    assert by_node.high - by_node.low > 2 * (by_edge.high - by_edge.low)


def test_asymmetry_differs_between_groups(rng):
    model = {"levels": ["side", "area"], "repeat": "side", "between": "mirror"}
    result = between(brains(rng, range(8), left_x=0.45), brains(rng, range(8, 16)), model=model)
    (found,) = [cell for cell in result.cells if cell.rejected]
    assert (found.from_, found.to) == (["L", "x"], ["L", "x"])
    assert found.difference.low < 0.15 < found.difference.high
    statuses = [cell.status for cell in result.cells]
    assert [statuses.count(s) for s in ("tested", "second_of_pair", "not_tied")] == [4, 4, 2]


@pytest.mark.parametrize("test", ["t", "permutation"])
def test_an_asymmetry_that_both_groups_share_is_no_difference(rng, test):
    a, b = (brains(rng, subjects, left_x=0.6) for subjects in (range(8), range(8, 16)))
    model = {"levels": ["side", "area"], "repeat": "side"}
    result = between(a, b, model=model, test=test, measure="log_mean_weight")
    assert not result.overall.rejected
    assert result.cells[0].a.mean == pytest.approx(np.log(2), abs=0.15)
    assert sum(cell.status == "tested" for cell in result.cells) == 3 + 4


@pytest.mark.parametrize(
    ("size_b", "ids", "paired", "layout", "notes"),
    [
        (4, True, None, "paired", ["ids_paired"]),
        (6, True, None, "paired", ["ids_paired", "partly_paired"]),
        (4, True, False, "independent", []),
        (6, False, None, "independent", ["names_not_paired"]),
        (4, False, True, "paired", []),
        (1, False, None, "one_against_many", ["lone_subject", "names_not_paired"]),
    ],
)
def test_like_named_subjects_of_two_datasets(rng, size_b, ids, paired, layout, notes):
    a, b = (brains(rng, range(size), ids=ids) for size in (4, size_b))
    result = between(a, b, blocks="area", paired=paired)
    assert result.layout == layout
    assert [note.code for note in result.notes] == notes


@pytest.mark.parametrize(
    ("subjects_a", "subjects_b", "fields", "message"),
    [
        ([1], [1, 2, 3], {}, "they share 'sub-1', so they cannot be paired"),
        ([1, 2], [3, 4], {"paired": True}, "share none"),
        ([1, 2], [3, 4], {"test": "fisher"}, "pooling their edges"),
        ([1, 2], [3, 4], {"combine": "fisher"}, "independent cells"),
        ([1, 2], [3, 4], {"covariates": ["age"]}, "no graph attribute 'age'"),
        ([1, 2], [3, 4], {"model": {"levels": "area"}}, "ties no cells"),
        ([1, 1], [2, 2], {}, "scans are not independent"),
        ([1], [2], {"test": "t"}, "needs several subjects"),
        ([1], [2], {"measure": "mean_weight", "test": "fisher"}, "present or absent"),
        ([1], [2], {"correction": "max_statistic", "test": "node"}, "node_permutation"),
        ([1], [2], {"correction": "components"}, "cannot use `correction: components`"),
    ],
)
def test_refusals(rng, subjects_a, subjects_b, fields, message):
    with pytest.raises((InputError, ValidationError), match=message):
        between(brains(rng, subjects_a), brains(rng, subjects_b), blocks="area", **fields)


def test_sides_that_cannot_correspond_are_refused(rng):
    with pytest.raises(InputError, match="Side b is directed"):
        between(towns(rng), towns(rng, directed=True), blocks="state")
    with pytest.raises(InputError, match="share no block"):
        hemispheres(brains(rng, [1]), blocks=["side", "area"])
    with pytest.raises(InputError, match="on both sides"):
        hemispheres(brains(rng, [1, 2]), paired=False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"blocks": None}, "give blocks"),
        ({"model": {"levels": "other"}}, "differs from the model"),
        ({"pair_by": "pair", "test": "fisher"}, "needs the test `node`"),
        ({"threshold": 0.01}, 'for the correction "components"'),
        ({"categorical": ["site"]}, "add it to covariates"),
        ({"test": "score", "covariates": ["age"]}, "cannot use `covariates`"),
    ],
)
def test_specs_that_contradict_themselves(fields, message):
    with pytest.raises(ValidationError, match=message):
        TwoSample(a={"dataset": "a"}, b={"dataset": "b"}, **{"blocks": "x", **fields})


def test_refusals_come_at_submission_where_the_datasets_are_read(rng):
    spec = TwoSample(a={"dataset": "a"}, b={"dataset": "b"}, blocks="area", test="fisher")
    datasets = {"a": brains(rng, [1, 2]), "b": brains(rng, [3])}
    spec.check_against({"a": datasets["a"]})
    with pytest.raises(InputError, match="pooling"):
        spec.check_against(datasets)
