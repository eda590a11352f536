from dataclasses import dataclass

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.calibration.__main__ import FAMILIES, main
from benchmarks.calibration.judge import failures, measure
from benchmarks.calibration.motif import OtherSubjectTests
from benchmarks.calibration.two_sample import Cohorts
from support.comparisons import assert_level


@dataclass(frozen=True)
class Scaled:
    """A test that rejects `factor` times as often as it should."""

    index: int
    factor: float
    meets_null: bool = True
    replicates = 2000

    @property
    def methods(self):
        return {"scaled": self.meets_null}

    def log_p(self, methods, replicates, planted, rng):
        return {"scaled": np.log(rng.random(replicates) / self.factor)}


def test_only_a_real_excess_fails_among_many_settings_on_the_limit():
    settings = [*(Scaled(i, 1.2) for i in range(300)), Scaled(0, 1.7), Scaled(0, 5, False)]
    rows = [row for setting in settings for row in measure(setting, ["scaled"], 1, 1)]

    assert sum(row.suspected for row in rows) > 2
    assert [row.setting for row in failures(rows)] == [Scaled(0, 1.7)]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_method_gives_p_values(family):
    last = {method: each for each in family.settings(False) for method in each.methods}
    for method, setting in last.items():
        log_p = setting.log_p([method], 2, False, np.random.default_rng(1))[method]
        assert len(log_p) >= 2 and not (log_p > 1e-12).any()


def test_the_filter_runs_one_method():
    ran = CliRunner().invoke(main, ["--method", "chi2", "--effort", "0.05"])
    assert ran.exit_code == 0 and "`chi2`" in ran.output and "`fisher`" not in ran.output


@pytest.mark.parametrize(
    ("setting", "method"),
    [
        (OtherSubjectTests(8, 3, (1, 0.5), "1:10", "cell", "mean_weight"), "paired, mean_weight"),
        (
            OtherSubjectTests(20, 3, (40000, 0.1), "1:10", "cell", "log_mean_weight"),
            "paired, log_mean_weight",
        ),
        (Cohorts((1, 5), (40000, 1000), "1:10", "none", "cohorts"), "t, one against many"),
        (Cohorts((20, 4), (1, 0.5), "equal", "none", "scale 1.5"), "t, scale 1.5"),
    ],
)
def test_level_where_counts_differ_in_their_noise(setting, method):
    assert_level(setting.log_p([method], 12_000, False, np.random.default_rng(2))[method])
