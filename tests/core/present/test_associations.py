import re
from functools import cache

import numpy as np
import pytest
from matplotlib.collections import LineCollection

from blockmotif.core.present.figures import draw_figure, figure_names, fits, network, values
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.report import render_report
from support.graphs import graph_from_matrix, make_dataset
from support.results import association, stored

SUBJECTS, REGIONS = 36, "uvwxyz"
AGE = np.linspace(8, 20, SUBJECTS)
ARM = np.resize(["drug", "placebo"], SUBJECTS)
SITE = np.resize(["north", "south", "west"], SUBJECTS)


@cache
def planted():
    """Signed weights. u-v falls with age, and u-w does so only on the drug; v-w is high in the
    west; x-y, x-z and y-z are low on the drug."""
    rng, graphs = np.random.default_rng(0), []
    for n, (age, arm, site) in enumerate(zip(AGE, ARM, SITE, strict=True)):
        weights, drug = rng.normal(0, 0.1, (6, 6)), arm == "drug"
        weights[0, 1:3] -= 0.05 * (age - 14) * np.array([1, drug])
        weights[1, 2] += 0.5 * (site == "west")
        weights[3:, 3:] -= 0.4 * drug
        attributes = {"age": f"{age:.2f}", "arm": str(arm), "site": str(site)}
        labels = {"region": list(REGIONS)}
        graphs.append(graph_from_matrix(f"g{n}", labels, weights, attributes=attributes))
    return make_dataset(graphs)


def relate(predictor, **options):
    return stored(association(predictor, blocks="region", **options), planted())


@pytest.mark.parametrize(
    ("predictor", "opening"),
    [
        ("age", r"u.v is lower at greater age \(by 0\.0[45]\d for each unit of age\)"),
        ("arm", r"[xy].[yz] is higher in placebo than in drug \(by 0\.[34]\d\), one of 3 findings"),
        ("site", r"v.w is higher in west than in (north|south) \(by 0\.[45]\d\)"),
        (["arm", "age"], r"In u.w, the slope with age is higher in placebo than in drug"),
        (["age", "arm"], r"In u.w, the slope with age is higher in placebo than in drug"),
    ],
)
def test_the_headline_gives_the_planted_direction(predictor, opening):
    assert re.match(opening, relate(predictor).result.headline)


def test_several_levels_list_the_pairs_that_differ():
    findings, contrasts = view_of(relate("site")).findings()
    assert findings.rows[0]["Contrasts found"] == "2 of 3"
    assert [row["Finding"] for row in contrasts.rows] == [
        "higher in west than in north",
        "higher in west than in south",
    ]


def test_each_subject_is_drawn_against_the_predictor_with_the_fitted_slope():
    outcome = relate("age")
    points, line = values.values(view_of(outcome)).axes[0].lines
    assert sorted(points.get_xdata()) == pytest.approx(AGE, abs=0.01)
    slope = np.diff(line.get_ydata()) / np.diff(line.get_xdata())
    assert slope == pytest.approx(outcome.result.cells[1].effects[0].estimate)


def test_a_subnetwork_is_drawn_and_its_p_value_kept_from_its_cells():
    outcome = relate("arm", correction="components", permutations=199)
    result, view = outcome.result, view_of(outcome)
    assert result.headline.startswith("A subnetwork of 3 connections differs between drug and pla")
    assert "not about any one connection" in result.summary
    assert [each.finding for each in result.highlights] == ["a subnetwork of 3 connections"]
    assert "Adjusted p" not in list(view.findings())[1].columns
    (axes,) = network.components(view).axes
    (lines,) = (each for each in axes.collections if isinstance(each, LineCollection))
    assert (len(lines.get_paths()), [text.get_text() for text in axes.texts]) == (3, list("xyz"))


def test_signed_cohorts_show_their_weights_and_differences():
    a, b = ({"dataset": "d", "graphs": {"arm": arm}} for arm in ("drug", "placebo"))
    outcome = stored({"kind": "two_sample", "a": a, "b": b, "blocks": "region"}, planted())
    drug, placebo = fits.probabilities(view_of(outcome)).axes[:2]
    assert (drug.get_title(), placebo.get_title()) == ("drug", "placebo")
    assert drug.collections[-1].get_array()[3, 4] == pytest.approx(-0.4, abs=0.1)
    (table,) = view_of(outcome).findings()
    assert "Difference, drug less placebo" in table.columns


def test_a_finding_that_no_correction_backs_is_doubted():
    result = relate(["arm", "site"], correction="none", alpha=0.2).result
    assert (bool(result.highlights), result.overall.rejected) == (True, False)
    assert re.search(" seems .* may be chance$", result.headline)


@pytest.mark.parametrize("predictor", [["arm", "site"], ["age", "site"]])
def test_interactions_with_several_terms_have_every_view(predictor):
    outcome = relate(predictor, correction="tfnbs", permutations=99)
    assert "the interaction of" in render_report(outcome)
    assert "values" in figure_names(outcome)
    assert b"north" in draw_figure(outcome, "values", "svg")
