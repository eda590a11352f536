import html
import re
from datetime import UTC, datetime
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.core.present.figures import figure_names
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.methods import paragraph
from blockmotif.core.present.report import render_report
from blockmotif.core.present.report.inputs import data_tables
from blockmotif.core.present.words import p_value
from blockmotif.schema.datasets import DatasetDescription
from support.browser import chromium
from support.results import (
    AWKWARD,
    CASES,
    LEFT,
    MODEL,
    ONE,
    RIGHT,
    STRAINS,
    case,
    cohort,
    motif,
    sides,
    stored,
)


@cache
def report(name):
    return render_report(case(name))


def words(name):
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", report(name), flags=re.S))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 390, "height": 800})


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
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    sections = page.locator("h2").all_inner_texts()
    assert sections[-2:] == ["Methods", "Provenance"]
    assert sections[0] == ("Figures" if name == "no_edges" else "Findings")
    assert page.locator("nav a").all_inner_texts() == sections
    assert page.inner_text("h1") == " ".join(case(name).result.headline.split())
    cut_off = "all => all.filter(each => each.getBoundingClientRect().right > 390).length"
    assert page.eval_on_selector_all("td", cut_off) == 0
    assert not re.search(r"\b(None|nan|inf)\b|symmetric", page.inner_text("body"))


def test_labels_reach_the_reader_as_written_and_the_page_prints(page):
    page.set_content(report("awkward"))
    assert f"{AWKWARD[1]} \N{EN DASH} {AWKWARD[0]}" in page.inner_text("#findings")
    assert page.title().startswith("Repeated-motif test")
    assert page.pdf().startswith(b"%PDF")


def test_a_phone_keeps_letters_legible_and_a_figure_can_be_saved(page):
    page.set_content(report("motif"))
    figure = page.locator("#figure-effects")
    for ending, start in {"png": b"\x89PNG", "svg": b"<?xml"}.items():
        with page.expect_download() as saving:
            figure.get_by_role("link", name=ending.upper()).click()
        assert saving.value.suggested_filename == f"effects.{ending}"
        saved = saving.value.path().read_bytes()
        assert saved.startswith(start)
    points = float(re.search(rb'width="([\d.]+)pt"', saved)[1])
    assert 7 * figure.locator("img").bounding_box()["width"] / points > 8.9


def test_every_finding_is_listed_under_a_date_and_with_new_labels():
    outcome = stored(motif(correction="none", alpha=0.9), cohort(regions=list("abcdefgh")))
    found = sum(test.rejected for group in outcome.result.groups for test in group.tests.values())
    ended = datetime(2026, 3, 1, 12, 30, tzinfo=UTC)
    text = render_report(outcome, labels={"a": "insula"}, ended=ended)
    assert text.count('data-column="Adjusted p"') == found > 25
    assert "2026-03-01 12:30 UTC" in text
    assert "<h1>insula\N{EN DASH}b is denser" in text
    assert not re.search(r" BIC\b", text)


@pytest.mark.parametrize(
    ("spec", "said", "not_said"),
    [
        (
            motif(),
            ["8 undirected graphs of 8 subjects", "paired t-test", "Hochberg", "left less right"],
            ["Holm", "scans", "ANOVA", "likelihood", "adjusted for"],
        ),
        (
            motif(methods=["anova", "permutation"], correction="max_statistic"),
            ["Holm"],
            ["maximum"],
        ),
        (motif(data={"dataset": "d"} | ONE), ["node as the independent", "cluster variance"], []),
        (motif(model=MODEL | {"between": "flat"}), ["paired t-test", "ANOVA"], []),
        (
            motif(data={"dataset": "d"} | ONE, methods=["wilks_aggregated"], correction="none"),
            ["edge as the independent", "Bonferroni", "name g0"],
            ["t-test"],
        ),
        (motif(data={"dataset": "d", "subject": "strain"}), ["graphs of 2 subjects", "scans"], []),
        (
            motif(measure="log_mean_weight", tolerance=0.05),
            ["spread of 0.05 in log weight", "half the smallest"],
            ["relative spread", "counted as an edge"],
        ),
        (sides(test="fisher", scale="fit"), ["noncentral", "common ratio", "Tippett"], ["t-test"]),
        (
            sides(test="score", skip_empty="either", combine="simes"),
            ["score test", "either side", "Simes"],
            ["Fisher"],
        ),
        (sides(LEFT, RIGHT), ["paired t-test", "side L", "left over right"], ["Welch"]),
        (sides(**STRAINS), ["Welch", "permutations of subjects"], ["paired", "Smith"]),
        (sides({"dataset": "d"} | ONE, STRAINS["b"]), ["single subject"], ["Welch"]),
        (
            sides(**STRAINS, test="permutation", covariates=["age"]),
            ["Smith", "adjusted for age", "CR2", "maximum statistic"],
            ["Tippett", "under 0.1"],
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
    inputs, sizes, untested = data_tables(view_of(case("graphs")), {"d": read})
    side_b = {row[""]: row["Side b: right"] for row in inputs.rows}
    assert side_b["Graphs"] == "1 used, 7 left out\nKept: name g0"
    assert side_b["Nodes"] == "24 used, 24 left out\nKept: side R"
    assert side_b["Direction"] == "Directed. So declared."
    assert side_b["While reading"].startswith("3 loops dropped")
    assert untested.rows == [{"Reason": "no edges", "Number": "1"}]
    assert list(sizes.rows[0].values()) == ["x", "8", "8"]


@given(st.floats(-5000, -3.001))
def test_small_p_values_read_back_to_two_digits(log10_p):
    mantissa, _, power = p_value(10**log10_p, log10_p).split()
    exponent = int(power[2:].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    assert 1 <= float(mantissa) < 10
    assert float(mantissa) == pytest.approx(10 ** (log10_p - exponent), abs=0.0501)
