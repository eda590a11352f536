"""The job on small made-up cohorts: its fields, its refusals and what must not change it."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from statsmodels.stats.multitest import multipletests

from blockmotif.core.context import LocalContext
from blockmotif.core.jobs import run_job
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.motif import MotifTest
from support.graphs import graph_from_matrix, make_dataset, make_graph
from support.motifs import METHODS, run_motif

MODEL = {"levels": ["side", "region"], "repeat": "side", "between": "free"}
SIDE, REGION = np.repeat(["L", "R"], 45), np.tile(np.repeat(list("abc"), 15), 2)
EVERYTHING = {"methods": [*METHODS, "permutation"], "permutations": 99, "tolerance": 0.2}
WEIGHTED = {"methods": ["paired", "anova", "friedman", "permutation"], "measure": "log_mean_weight"}


def cohort(subjects=8, planted=0.25, subject=None):
    """L/a to L/b has `planted` more. Within region b there is every edge, and within c none."""
    rng = np.random.default_rng(0)
    chances = 0.3 + planted * np.outer(*((SIDE == "L") & (name == REGION) for name in "ab"))
    chances[np.outer(REGION == "b", REGION == "b")] = 1
    chances[np.outer(REGION == "c", REGION == "c")] = 0
    matrices = (rng.random((subjects, 90, 90)) < chances) * rng.uniform(1, 2, (subjects, 90, 90))
    attributes = {"participant_id": subject} if subject else {}
    labels = {"side": SIDE, "region": REGION}
    return make_dataset(
        [
            graph_from_matrix(f"g{i}", labels, m, attributes=attributes)
            for i, m in enumerate(matrices)
        ]
    )


def inside_copies(result):
    return {g.cells[0].from_[1] + g.cells[0].to[1]: g for g in result.groups if len(g.cells) == 2}


def test_finds_what_was_planted_and_says_why_it_skips_the_rest():
    outcome = run_motif(cohort(), MODEL)
    result, groups = outcome.result, inside_copies(outcome.result)
    assert result.methods == result.provenance.spec["methods"] == ["paired"]
    assert (result.overall.unit, result.overall.rejected) == ("subject", True)
    assert [name for name, g in groups.items() if g.tests and g.tests["paired"].rejected] == ["ab"]
    assert groups["ab"].effect.low < 0.25 / 0.425 < groups["ab"].effect.high
    assert (groups["bb"].status, groups["cc"].status) == ("all_edges", "no_edges")
    assert {g.status for g in result.groups if len(g.cells) == 1} == {"one_cell"}
    assert all(bool(g.tests) == bool(g.effect) == (g.status == "tested") for g in result.groups)
    assert outcome.tables["values"].height == 8 * 21


def test_no_finding_is_not_called_symmetry():
    result = run_motif(cohort(planted=0), MODEL).result
    assert (result.overall.rejected, result.tolerance) == (False, None)
    result = run_motif(cohort(planted=0), MODEL, tolerance=0.2).result
    assert result.tolerance.verdict == "equivalent"


@pytest.mark.parametrize("correction", ["fdr_bh", "fdr_by", "holm", "bonferroni", "sidak"])
def test_corrections_and_the_overall_verdict(correction):
    result = run_motif(cohort(), MODEL, correction=correction).result
    tests = [group.tests["paired"] for group in result.groups if group.tests]
    expected = multipletests([test.p_value for test in tests], method=correction)[1]
    assert [test.p_adjusted for test in tests] == pytest.approx(expected)
    assert result.overall.p_value == pytest.approx(min(expected))


def test_individual_tests_are_corrected_within_each_graph():
    outcome = run_motif(cohort(planted=0.12), MODEL, methods=["wilks_individual"])
    table = outcome.tables["individual"]
    assert table.height == 8 * 4
    for _, rows in table.group_by("graph"):
        expected = multipletests(rows["p_value"].to_numpy(), method="fdr_bh")[1]
        assert rows["p_adjusted"].to_numpy() == pytest.approx(expected)
    for (group,), rows in table.group_by("group"):
        test = outcome.result.groups[group].tests["wilks_individual"]
        assert test.rejection_rate == rows["rejected"].mean()
    assert 0 < inside_copies(outcome.result)["ab"].tests["wilks_individual"].rejection_rate < 1


def test_one_subject_defaults_to_the_node():
    for dataset in [cohort(1), cohort(3, subject="one")]:
        result = run_motif(dataset, MODEL).result
        assert (result.overall.method, result.overall.unit) == ("node", "node")
        assert [
            name
            for name, g in inside_copies(result).items()
            if g.tests and g.tests["node"].rejected
        ] == ["ab"]


@pytest.mark.parametrize("subjects", [1, 5])
def test_single_edges_of_few_subjects_are_not_reported_as_no_difference(subjects):
    labels = {"side": list("LLLRRR"), "region": list("abcabc")}
    graphs = [make_graph(f"g{i}", labels, [0, 0, 1], [1, 2, 2]) for i in range(subjects)]
    assert run_motif(make_dataset(graphs), MODEL).result.headline.startswith("Inconclusive")


def test_node_permutation_runs_beside_other_methods():
    methods = ["node_permutation", "wilks_aggregated"]
    result = run_motif(cohort(1), MODEL, methods=methods, permutations=999, tolerance=0.05).result
    planted = inside_copies(result)["ab"]
    assert (result.overall.unit, list(planted.tests)) == ("node", methods)
    assert planted.tests["node_permutation"].rejected
    assert planted.effect.low > 0


def test_weights_test_complete_cells_too():
    result = run_motif(
        cohort(), MODEL, measure="log_mean_weight", correction="max_statistic"
    ).result
    groups = inside_copies(result)
    assert result.methods == ["permutation"]
    assert (groups["bb"].status, groups["ab"].effect.kind) == ("tested", "difference")
    assert groups["ab"].tests["permutation"].rejected


def test_deviations_sit_on_the_cells():
    groups = inside_copies(run_motif(cohort(), MODEL, deviations="l1").result)
    left, right = (cell.deviation for cell in groups["ab"].cells)
    assert left == pytest.approx(-right)
    assert 0.08 < left < 0.125  # the truth, shrunk
    assert [cell.deviation for cell in groups["ac"].cells] == [0, 0]


def test_a_model_without_ties_or_data_without_edges_tests_nothing():
    untied = run_motif(cohort(), {"levels": ["region"]}, **EVERYTHING).result
    assert {group.status for group in untied.groups} == {"one_cell"}
    empty = run_motif(cohort(), MODEL, {"edges": {"min_weight": 9}}, **EVERYTHING).result
    assert sum(group.status == "no_edges" for group in empty.groups) == 6
    assert untied.overall.p_value is empty.overall.p_value is empty.tolerance is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["anova", "anova"]}, "twice"),
        ({"tolerance": 0.1, "epsilon": 0.1}, "only one"),
        ({"penalty": 1}, "needs deviations"),
        ({"pair_by": "name", "methods": ["paired"]}, "methods node and"),
        ({"covariates": ["age"], "methods": ["anova"]}, "put one first"),
        ({"cluster": "family", "methods": ["wilks_aggregated"]}, "unit is the subject"),
        ({"methods": ["anova"], "correction": "tfnbs"}, "needs permutations"),
        ({"methods": ["paired"], "correction": "max_statistic"}, "needs permutations"),
        ({"methods": ["wilks_aggregated"], "measure": "mean_weight"}, "only present or absent"),
        ({"deviations": "l1", "measure": "mean_weight"}, "about probabilities"),
    ],
)
def test_contradictory_specs_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        run_motif(None, MODEL, **options)


def test_methods_that_the_data_cannot_bear_are_refused():
    with pytest.raises(InputError, match="one subject, and 'friedman' needs two"):
        run_motif(cohort(3, subject="one"), MODEL, methods=["friedman"])
    with pytest.raises(InputError, match="'components' needs two"):
        run_motif(cohort(1), MODEL, correction="components")
    with pytest.raises(InputError, match="tests one subject"):
        run_motif(cohort(2), MODEL, methods=["node_permutation"])


def test_a_job_past_the_memory_limit_is_refused():
    spec = MotifTest(data={"dataset": "d"}, model=MODEL)
    with pytest.raises(LimitError, match="fewer blocks, graphs or methods"):
        run_job(spec, LocalContext({"d": cohort()}, memory_bytes=20_000))


def ragged(rng, directed):
    """Small graphs with their own block sizes, missing blocks and repeated subjects."""
    graphs, density = [], rng.choice([0.05, 0.5, 0.97])
    for index in range(rng.integers(3, 12)):
        block = np.repeat(np.arange(6), rng.integers(index == 0, rng.choice([2, 6]), 6))
        block = np.append(block, rng.integers(6))
        edges = rng.random((len(block),) * 2) < density
        ends = np.nonzero(
            edges & ~np.eye(len(block), dtype=bool) if directed else np.triu(edges, 1)
        )
        graphs.append(
            (f"g{index}", block, np.array(ends), str(index if index < 2 else rng.integers(12)))
        )
    return graphs


def described(graphs, directed, sides, regions, between, options):
    """Every number of a result, with its groups named by the numbers of their blocks."""
    made = [
        make_graph(
            name,
            {"side": np.take(sides, block // 3), "region": np.take(regions, block % 3)},
            *ends,
            attributes={"participant_id": subject},
        )
        for name, block, ends, subject in graphs
    ]
    dataset = make_dataset(made, directed=directed)
    result = run_motif(dataset, {**MODEL, "between": between}, **(EVERYTHING | options)).result
    json.dumps(result.model_dump(), allow_nan=False)

    def name(cell):
        ends = [
            3 * sides.index(side) + regions.index(region) for side, region in (cell.from_, cell.to)
        ]
        return tuple(ends if directed else sorted(ends))

    numbers = {"overall": result.overall.p_value, "pooled": result.likelihood_ratio.p_value}
    numbers |= {graph.name: graph.p_value for graph in result.graphs}
    for group in result.groups:
        key = min(map(name, group.cells))
        numbers |= {(name(cell), "deviation"): cell.deviation for cell in group.cells}
        for method, test in group.tests.items():
            assert test.p_value is None or 0 < test.p_value <= test.p_adjusted * (1 + 1e-9) <= 1.001
            numbers |= {(key, method): test.p_value, (key, method, "adjusted"): test.p_adjusted}
        if group.tolerance:
            numbers[key, "differs"] = group.tolerance.p_differs
            numbers[key, "equivalent"] = group.tolerance.p_equivalent
        if (
            group.effect
            and group.tolerance
            and (group.effect.low is not None or options != WEIGHTED)
        ):
            numbers[key, "width"] = group.effect.high - group.effect.low
    return {key: value for key, value in numbers.items() if value is not None}


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    directed=st.booleans(),
    between=st.sampled_from(["flat", "mirror"]),
    options=st.sampled_from([{"deviations": "l1"}, WEIGHTED, {}]),
)
def test_order_and_spelling_change_nothing(seed, directed, between, options):
    rng = np.random.default_rng(seed)
    graphs, shuffled = ragged(rng, directed), []
    for name, block, ends, subject in reversed(graphs):
        order = rng.permutation(len(block))
        moved = rng.permutation(np.argsort(order)[ends], axis=1)
        shuffled.append((name, block[order], moved, subject))
    plain = described(graphs, directed, ["L", "R"], ["a", "b", "c"], between, options)
    other = described(shuffled, directed, ["west", "east"], ["z", "10", "9"], between, options)
    assert other == pytest.approx(plain, rel=1e-5, abs=1e-7)


def test_weights_show_the_measure_that_was_tested():
    outcome = run_motif(cohort(), MODEL, measure="mean_edge_weight")
    complete = inside_copies(outcome.result)["bb"]
    assert [complete.estimate, *(c.mean for c in complete.cells)] == pytest.approx(
        [1.5] * 3, abs=0.03
    )
    values = outcome.tables["values"].filter(pl.col("from") == "L / b", pl.col("to") == "L / b")
    assert values["value"].mean() == pytest.approx(complete.cells[0].mean)


def test_a_covariate_takes_out_its_noise_and_relatives_count_once():
    rng, ages = np.random.default_rng(0), np.linspace(-1, 1, 12)
    left, labels = np.outer(SIDE == "L", SIDE == "L"), {"side": SIDE, "region": REGION}
    graphs = [
        graph_from_matrix(
            f"g{i}",
            labels,
            rng.random((90, 90)) < 0.4 + left * (0.06 + 0.25 * age),
            attributes={"age": str(age), "family": str(i // 3)},
        )
        for i, age in enumerate(ages)
    ]
    plain, adjusted, related = (
        inside_copies(run_motif(make_dataset(graphs), MODEL, **options).result)["ab"]
        for options in ({}, {"covariates": ["age"]}, {"cluster": "family"})
    )
    assert [each.tests["paired"].rejected for each in (plain, adjusted)] == [False, True]
    assert related.effect.high > plain.effect.high > adjusted.effect.high


def test_components_join_the_groups_that_differ():
    result = run_motif(cohort(), MODEL, correction="components").result
    planted = inside_copies(result)["ab"]
    assert result.components[planted.component].p_value == planted.tests["paired"].p_adjusted
