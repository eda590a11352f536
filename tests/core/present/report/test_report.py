import html
import re
import shutil
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from blockmotif.core.present.figures import figure_names
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.methods import paragraph
from blockmotif.core.present.report import render_report
from blockmotif.core.present.report.inputs import data_tables, name_sides
from blockmotif.core.present.words import p_value
from blockmotif.schema.datasets import DatasetDescription
from support.graphs import graph_from_matrix, make_dataset
from support.results import AWKWARD, CASES, LEFT, ONE, RIGHT, STRAINS, case, motif, sides, stored
from support.shared import unavailable

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@cache
def report(name):
    return render_report(case(name))


def words(name):
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", report(name), flags=re.S))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or unavailable("chromium is not on PATH")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 400, "height": 800})


@pytest.mark.parametrize("name", CASES)
def test_a_browser_shows_every_figure_with_no_request_and_no_error(name, page):
    trouble = []
    page.on("request", lambda request: request.url.startswith("data:") or trouble.append(request))
    page.on("console", lambda message: trouble.append(message.text))
    page.set_content(report(name))
    widths = page.eval_on_selector_all("figure img", "all => all.map(each => each.naturalWidth)")
    assert len(widths) == len(figure_names(case(name)))
    assert min(widths) > 100
    assert trouble == []
    assert page.locator("script, #bold").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.locator("h2").all_inner_texts()[-2:] == ["Methods", "Provenance"]
    assert not re.search(r"\b(None|nan|inf)\b|symmetric", page.inner_text("body"))


def test_labels_reach_the_reader_as_written_and_the_page_prints(page):
    page.set_content(report("awkward"))
    assert f"L {AWKWARD[1]} ↔ L {AWKWARD[0]}" in page.inner_text("#findings")
    assert page.title().startswith("Repeated-motif test")
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("motif", "Tied cells differ in 1 of 8 groups"),
        ("motif_null", "No difference between tied cells was detected"),
        ("no_edges", "No tie could be tested"),
        ("graphs", "The two sides differ in 1 of 8 cells"),
        ("cohorts", "No difference between the two sides was detected, after scaling"),
        ("simulation", "A new dataset of 2 graphs"),
    ],
)
def test_the_answer_comes_first(name, headline):
    assert re.search("<h1>(.*)</h1>", report(name))[1] == headline


@pytest.mark.parametrize(
    ("spec", "subjects", "nodes", "limit"),
    [
        (motif(), 1, 1, "detected a difference"),
        (sides(), 1, 1, "rejected any one cell alone"),
    ],
)
def test_the_headline_says_when_the_test_could_not_have_rejected(spec, subjects, nodes, limit):
    rng, places = np.random.default_rng(0), np.arange(8 * nodes)
    labels = {"side": np.repeat(["L", "R"], 4 * nodes), "region": places % 4}
    graphs = [
        graph_from_matrix(f"g{n}", labels, rng.random((len(places),) * 2) < 0.4)
        for n in range(subjects)
    ]
    headline = stored(spec, make_dataset(graphs)).result.headline
    assert headline == f"Inconclusive: this test could not have {limit}"


def test_only_an_equivalence_test_claims_that_ties_hold():
    assert "Every tested tie holds" not in words("motif_null")
    headline = stored(motif(tolerance=0.8)).result.headline
    assert headline == "Every tested tie holds to within the tolerance, though 1 of 8 is not exact"


@pytest.mark.parametrize(
    ("spec", "said", "not_said"),
    [
        (
            motif(),
            [
                "8 undirected graphs of 8 subjects",
                "paired t-test",
                "Hochberg",
                "21 cells into 12 groups",
            ],
            ["Holm", "scans"],
        ),
        (
            motif(data={"dataset": "d"} | ONE, correction="none"),
            ["edge as the independent", "Simes", "name g0"],
            ["t-test"],
        ),
        (
            motif(data={"dataset": "d", "subject": "strain"}),
            ["8 undirected graphs of 2 subjects", "scans"],
            [],
        ),
        (
            motif(methods=["anova", "permutation"], correction="max_statistic"),
            ["Holm", "flips the signs"],
            ["maximum"],
        ),
        (
            motif(
                data={"dataset": "d", "subject": "strain"},
                methods=["wilks_aggregated"],
                tolerance=0.05,
            ),
            ["less than independent", "every edge", "difference of 10%), with the subject as"],
            ["were summed"],
        ),
        (
            motif(measure="log_mean_weight", tolerance=0.05),
            ["spread of 0.05 in log weight", "shares of the weight"],
            ["relative spread", "every edge"],
        ),
        (
            sides(scale="fit"),
            ["noncentral", "Mantel-Haenszel", "error of that ratio", "Tippett"],
            ["t-test"],
        ),
        (
            sides(test="score", skip_empty="either", combine="simes"),
            ["score test", "either side", "Simes"],
            ["Fisher"],
        ),
        (sides(LEFT, RIGHT), ["paired t-test", "side L"], ["Welch"]),
        (sides(**STRAINS), ["Welch", "noisier"], ["paired", "each member"]),
        (
            sides({"dataset": "d"} | ONE, STRAINS["b"]),
            ["single subject", "each member was tested against the rest"],
            ["Welch"],
        ),
        (
            motif(data={"dataset": "d"} | ONE),
            ["should expect in each graph"],
            ["shares of the weight"],
        ),
        (
            sides(**STRAINS, test="permutation", covariates=["age"]),
            ["Freedman-Lane", "adjusted for age", "HC2", "every subject had", "maximum statistic"],
            ["Tippett"],
        ),
    ],
)
def test_methods_say_what_ran(spec, said, not_said):
    text = paragraph(view_of(stored(spec)))
    assert [phrase for phrase in said + not_said if phrase in text] == said


def test_what_was_left_out_is_counted_with_its_rule():
    graph = {
        "name": "g0",
        "nodes": 48,
        "edges": 1,
        "directed": True,
        "attributes": {},
        "loops_dropped": 3,
    }
    read = DatasetDescription(
        digest="",
        directed=True,
        directed_reason="So declared.",
        graphs=[graph],
        node_attributes={},
        graph_attributes={},
    )
    inputs, untested = data_tables(view_of(case("graphs")), {"d": read})
    side_b = {row[""]: row["Side b"] for row in inputs.rows}
    assert side_b["Graphs"] == "1 used, 7 left out\nKept: name g0"
    assert side_b["Nodes"] == "24 used, 24 left out\nKept: side R"
    assert side_b["Read as"] == "Directed\nSo declared."
    assert side_b["While reading the dataset"].startswith("3 loops dropped")
    assert (
        name_sides(view_of(case("cohorts")), {})
        == "Side a: dataset d, strain a. Side b: dataset d, strain b."
    )
    assert untested.rows == [{"Reason": "no edges", "Cells": "1"}]


@given(st.floats(-5000, -3.001))
def test_small_p_values_read_back_to_two_digits(log10_p):
    mantissa, _, power = p_value(10**log10_p, log10_p).split()
    exponent = int(power[2:].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    assert 1 <= float(mantissa) < 10
    assert float(mantissa) == pytest.approx(10 ** (log10_p - exponent), abs=0.0501)
