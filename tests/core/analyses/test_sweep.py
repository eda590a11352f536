import numpy as np
import pytest

from blockmotif.core.context import LocalContext
from blockmotif.core.jobs import run_job
from blockmotif.schema.motif import MotifTest
from blockmotif.schema.two_sample import TwoSample
from support.graphs import graph_from_matrix, make_dataset

SIDE, PART = np.repeat(["L", "R"], 60), np.tile(np.repeat(["x", "y"], 30), 2)


@pytest.fixture(scope="module")
def context():
    """Inside part x, the left has more edges, and the right has more strong ones."""
    rng = np.random.default_rng(0)
    matrix = rng.integers(1, 11, (120, 120)) * (rng.random((120, 120)) < 0.3)
    matrix[:30, :30] = rng.random((30, 30)) < 0.6
    graph = graph_from_matrix("g", {"side": SIDE, "part": PART}, matrix)
    return LocalContext({"d": make_dataset([graph])})


def motif(edges=None, **fields):
    model = {"levels": ["side", "part"], "repeat": "side", "between": "free"}
    return MotifTest(data={"dataset": "d", "edges": edges or {}}, model=model, seed=1, **fields)


def two_sample(edges=None, **fields):
    a, b = ({"dataset": "d", "nodes": {"side": [s]}, "edges": edges or {}} for s in "LR")
    return TwoSample(a=a, b=b, blocks=["part"], seed=1, **fields)


def first_p_adjusted(result):
    if result.kind == "two_sample":
        return result.cells[0].p_adjusted
    return result.groups[0].tests[result.methods[0]].p_adjusted


@pytest.mark.parametrize("make", [motif, two_sample])
@pytest.mark.parametrize("sweep", [{"min_weight": [0, 2, 5]}, {"top_fraction": [0.9, 0.2, 0.1]}])
def test_each_step_is_the_job_at_that_threshold(context, make, sweep):
    ((parameter, thresholds),) = sweep.items()
    result, plain = (run_job(spec, context).result for spec in (make(sweep=sweep), make()))
    alone = [run_job(make({parameter: each}), context).result for each in thresholds]
    assert result.overall == plain.overall
    assert result.summary.startswith(plain.summary)
    assert result.provenance.spec["sweep"][parameter] == thresholds
    assert [step.overall for step in result.sweep.steps] == [each.overall for each in alone]
    assert [step.edges for step in result.sweep.steps] == [
        sum(data.edges for data in each.data) for each in alone
    ]
    finding = result.sweep.findings[0]
    assert (finding.index, finding.from_[-1], finding.to[-1]) == (0, "x", "x")
    assert finding.p_adjusted == [first_p_adjusted(each) for each in alone]
    assert finding.p_across == pytest.approx(3 * min(finding.p_adjusted), rel=1e-9, abs=0)
    smallest = min(each.overall.p_value for each in alone)
    assert result.sweep.overall.p_value == pytest.approx(3 * smallest, rel=1e-9, abs=0)


@pytest.mark.parametrize("make", [motif, two_sample])
def test_a_finding_that_reverses_is_pointed_out(context, make):
    result = run_job(make(sweep={"min_weight": [1, 2, 2, 99]}), context).result
    finding = result.sweep.findings[0]
    assert finding.rejected == [True, True, False]
    assert finding.effect[0] > 0 > finding.effect[1]
    assert (finding.p_adjusted[2], result.sweep.steps[2].tested) == (None, 0)
    assert "in one direction, then in the other: 1" in result.summary
    assert type(result).model_validate_json(result.model_dump_json()) == result


def test_a_finding_at_one_threshold_of_many_may_not_survive(context):
    only = run_job(two_sample({"min_weight": 9}), context).result
    spec = two_sample(sweep={"min_weight": [9, 50, 60]}, alpha=2 * only.overall.p_value)
    result = run_job(spec, context).result
    assert result.sweep.steps[0].overall.rejected
    assert not result.sweep.overall.rejected
    assert not result.sweep.findings[0].rejected_across
    assert "corrected for trying them all, it does not reject" in result.summary


def test_a_sweep_that_leaves_no_edges_finds_nothing(context):
    sweep = run_job(motif(sweep={"min_weight": [99]}), context).result.sweep
    assert (sweep.findings, sweep.overall.p_value, sweep.overall.rejected) == ([], None, False)
