from dataclasses import dataclass

import numpy as np
import pytest
from pydantic import ValidationError
from statsmodels.stats.power import TTestIndPower, TTestPower

from blockmotif.core.analyses.power_study import job
from blockmotif.core.context import LocalContext
from blockmotif.core.io.datasets import open_dataset
from blockmotif.core.jobs import run_job
from blockmotif.schema.errors import LimitError
from blockmotif.schema.power_study import PowerStudy
from blockmotif.schema.simulation import Simulation

MODEL = {"levels": ["side", "region"], "repeat": "side"}


def brain(regions, nodes):
    return {"labels": {"side": ["L", "R"], "region": regions}, "nodes": nodes}


def study(context=None, **fields):
    stated = {"model": MODEL, "blocks": brain(3, 50), "probabilities": 0.2, "seed": 1}
    return run_job(PowerStudy(**{**stated, **fields}), context or LocalContext()).result


@pytest.mark.parametrize(
    ("design", "theory"), [("motif_test", TTestPower()), ("two_sample", TTestIndPower())]
)
def test_power_and_sample_size_agree_with_the_noncentral_t(design, theory):
    # With so many nodes only the variation matters, and the tests are plain t tests.
    result = study(
        design=design,
        blocks=brain(4, 10_000),
        variation={"cell": 0.1},
        cells=[{"from": ["L", "1"], "to": ["L", "1"]}],
        subjects=[10, 30],
        correction="none",
        replicates=250,
    )
    spread = 0.1 * np.hypot(1, 1.1) / (1 if design == "motif_test" else np.sqrt(2))
    (size,) = result.sample_sizes

    for unchanged, changed in zip(result.points[:2], result.points[2:], strict=True):
        expected = theory.power(0.1 / spread, changed.subjects, 0.05)
        assert changed.power.estimate == pytest.approx(expected, abs=0.09)
        assert unchanged.power is None
        assert unchanged.level.estimate == pytest.approx(0.05, abs=0.013)
    needed = theory.solve_power(0.1 / spread, alpha=0.05, power=0.8)
    assert size.subjects == 30 and size.interpolated == pytest.approx(needed, abs=4)
    assert result.headline.startswith(f"About {size.interpolated} subjects")


def test_a_method_that_variation_fools_is_named_and_gets_no_advice():
    methods = ["wilks_aggregated", "paired", "likelihood_ratio"]
    result = study(methods=methods, variation={"cell": 0.2}, subjects=[10], replicates=40)

    assert [size.holds_level for size in result.sample_sizes] == [False, True, False]
    assert result.headline.startswith("It takes more than")
    assert "`wilks_aggregated` rejects too often" in result.summary
    assert result.points[0].false_discovery_rate.low > 0.8


@pytest.mark.parametrize(
    ("design", "methods", "subjects"),
    [
        ("motif_test", ["paired", "wilks_individual", "anova", "friedman", "permutation"], 12),
        ("motif_test", None, 1),
        ("two_sample", ["t", "permutation"], 8),
        ("two_sample", ["fisher", "score", "chi2"], 1),
    ],
)
def test_every_method_runs_over_the_grid(design, methods, subjects):
    result = study(
        design=design,
        methods=methods,
        subjects=[subjects],
        effects=[-0.9, None],
        corrupted=[1, 3],
        memberships="drawn",
        permutations=199,
        replicates=10,
    )

    assert result.provenance.spec["methods"] == result.methods == (methods or ["wilks_aggregated"])
    assert len(result.points) == 5 * len(result.methods)
    assert min(p.power.estimate for p in result.points if p.effect and p.corrupted == 3) > 0.8


@pytest.mark.filterwarnings("error")
def test_blocks_that_a_draw_leaves_empty_do_no_harm():
    methods = ["paired", "anova", "friedman", "wilks_individual", "likelihood_ratio"]
    result = study(
        blocks=brain(4, 1), memberships="drawn", methods=methods, subjects=[2], replicates=10
    )
    assert max(point.rejection_rate.estimate for point in result.points) < 0.4


@dataclass
class Backwards(LocalContext):
    parts: int = 0

    def run_parts(self, stage, work, count):
        self.parts = count
        return [work(index) for index in reversed(range(count))][::-1]


def test_one_seed_gives_one_result_in_whatever_order_the_parts_run(monkeypatch):
    monkeypatch.setattr(job, "_WORK_PER_PART", 40_000)
    fields = {"subjects": [3], "effects": [0.1, 0.2], "replicates": 11}
    backwards = Backwards()

    assert study(backwards, **fields) == study(**fields)
    assert backwards.parts == 9
    assert study(replicates=10).points != study(replicates=10, seed=2).points


def test_a_fitted_study_agrees_with_one_of_the_model_behind_the_data():
    truth = {
        "blocks": brain(3, 50),
        "probabilities": 0.2,
        "variation": {"cell": 0.1, "subject": 0.2},
    }
    made = LocalContext()
    run_job(Simulation(model=MODEL, subjects=100, seed=1, **truth), made)
    context = LocalContext({"pilot": open_dataset(made.output_files)})
    grid = {"subjects": [25], "corrupted": [3], "replicates": 120}
    fitted = study(context, blocks=None, probabilities=None, data={"dataset": "pilot"}, **grid)
    stated = study(**truth, **grid)

    assert 0.3 < stated.points[1].power.estimate < 0.85
    assert fitted.points[1].power.estimate == pytest.approx(
        stated.points[1].power.estimate, abs=0.1
    )
    assert "the 100 fitted graphs" in fitted.summary and "pilot" in fitted.provenance.inputs


def test_too_much_is_refused():
    with pytest.raises(LimitError, match="fewer replicates"):
        study(blocks=brain(35, 5), replicates=10**6)
    with pytest.raises(LimitError, match="of memory"):
        study(LocalContext(memory_bytes=10**9), subjects=[10**6])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"methods": ["t"]}, "motif_test has no method 't'"),
        ({"design": "two_sample", "methods": ["fisher"]}, "one graph with another"),
        ({"subjects": [1, 5]}, "two subjects or more"),
        ({"correction": "max_statistic", "subjects": [1]}, "unit is the subject"),
    ],
)
def test_a_study_that_no_real_job_could_run_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        study(**fields)
