from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower

from benchmarks.calibration.sides import compared
from blockmotif.core import run
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.schema.errors import InputError
from blockmotif.schema.selection import Selection
from support.shared import public_cohort

MIRROR = {"levels": ["hemisphere", "structure"], "repeat": "hemisphere", "between": "mirror"}


def plan(data, model, **fields):
    fields = {"replicates": 100, "correction": "none", "seed": 1, **fields}
    return run(kind="power_study", data=data, model=model, **fields)


def test_a_small_pilot_predicts_the_power_found_in_the_whole_cohort():
    """The whole cohort is split without replacement, and one side's weights are raised."""
    adhd, rng = public_cohort("adhd"), np.random.default_rng(0)
    counts = count(select(adhd, Selection(dataset="d"), ["region"]), LocalContext(), weights=True)
    spread = (counts.weights / counts.pairs).std(axis=0, ddof=1)
    found = []
    for _ in range(40):
        a, b = (counts.take(rows) for rows in rng.permutation(48)[:40].reshape(2, 20))
        a = replace(a, weights=a.weights + 0.7 * spread * a.pairs)
        found.append(compared(a, b, measure="mean_weight").tests.log_p < np.log(0.05))
    fields = {"subjects": [20], "effects": [0.7], "standardised": True, "corrupted": [10]}
    result = plan(
        {"dataset": adhd, "graphs": {"group": "Control"}},
        {"levels": "region"},
        design="two_sample",
        **fields,
    )
    assert result.resampled and result.provenance.spec["measure"] == "mean_weight"
    assert result.points[1].power.estimate == pytest.approx(np.mean(found), abs=0.1)
    assert result.points[1].power.estimate == pytest.approx(
        TTestIndPower().power(0.7, 20, 0.05), abs=0.1
    )


def test_a_slope_has_the_power_of_its_correlation():
    fields = {"predictor": "age", "covariates": ["sex"], "standardised": True, "corrupted": [10]}
    result = plan(
        public_cohort("adhd"),
        {"levels": "region"},
        design="association",
        subjects=[100],
        effects=[0.25],
        **fields,
    )
    assert result.points[0].level.estimate < 0.07
    assert result.points[1].power.estimate == pytest.approx(0.7, abs=0.1)  # a shift of 2.5 errors


@pytest.mark.parametrize("measure", ["density", "mean_weight", "log_mean_weight"])
@pytest.mark.parametrize(
    "fields", [{"covariates": ["sex"]}, {"design": "association", "predictor": "genotype"}]
)
def test_the_pilots_own_effect_is_taken_out(measure, fields):
    result = plan(
        public_cohort("mice"),
        MIRROR,
        measure=measure,
        subjects=[200],
        effects=[-0.5],
        replicates=10,
        **fields,
    )
    unchanged, changed = result.points
    assert unchanged.level.estimate < 0.09 and changed.power.estimate > 0.8


def test_sessions_keep_their_subjects():
    fields = {"design": "association", "predictor": "ses", "standardised": True, "effects": [0.7]}
    result = plan(
        public_cohort("voles"),
        {"levels": "id"},
        subjects=[8, 40],
        replicates=10,
        corrupted=[20],
        **fields,
    )
    assert result.sample_sizes[0].holds_level
    assert result.points[2].power.estimate < 0.4 < 0.8 < result.points[3].power.estimate


@pytest.mark.parametrize("design", ["motif_test", "two_sample"])
def test_equivalence_is_planned_in_the_setting_with_no_change(design):
    fields = {"measure": "mean_weight", "tolerance": 0.15, "subjects": [4, 300], "replicates": 10}
    result = plan(public_cohort("mice"), MIRROR, design=design, corrupted=[0], **fields)
    assert result.points[0].power.estimate < 0.7 < 0.85 < result.points[1].power.estimate
    assert "equivalence within 15%" in result.summary


def test_weights_need_a_pilot():
    with pytest.raises(InputError, match="give data"):
        run(
            kind="power_study",
            model={"levels": "x"},
            blocks={"labels": {"x": 2}, "nodes": 5},
            measure="mean_weight",
        )
