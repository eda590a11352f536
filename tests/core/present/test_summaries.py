import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.core import read_dataset, run
from blockmotif.core.present import notes
from blockmotif.core.present.findings import against
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.names import Names
from blockmotif.schema.errors import InputError
from blockmotif.schema.model import Cell
from support.graphs import graph_from_matrix, make_dataset
from support.results import CASES, LEFT, ONE, RIGHT, case, cohort, motif, sides, stored
from support.shared import data_path

PLANTED = r"\(0\.[78]\d against 0\.[23]\d\)"


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("motif", rf"x\Wy is denser on the left {PLANTED}, the only finding in 8 comparisons"),
        ("motif_null", "No difference between left and right was found in any of 8 comparisons"),
        ("no_edges", "No comparison could be tested"),
        ("graphs", rf"x to y is denser on the left {PLANTED}, the only finding in 8 connections"),
        ("cohorts", "No difference between strain a and strain b was found, beyond an overall .*"),
        ("simulation", "A new dataset of 2 graphs"),
    ],
)
def test_the_finding_comes_first_with_its_direction(name, headline):
    assert re.fullmatch(headline, case(name).result.headline)


@pytest.mark.parametrize("name", CASES)
def test_the_stored_result_alone_gives_the_same_words(name):
    result = case(name).result
    assert view_of(case(name)).with_words().summary == result.summary
    assert result.summary.startswith(result.headline)


@pytest.mark.parametrize("measure", ["density", "mean_weight", "log_mean_weight"])
def test_swapping_the_sides_leaves_the_finding(measure):
    one, other = (stored(sides(*each, measure=measure)) for each in [(LEFT, RIGHT), (RIGHT, LEFT)])
    assert one.result.headline == other.result.headline
    assert "on the left" in one.result.headline


@pytest.mark.parametrize(
    ("first", "second", "directed", "name", "places"),
    [
        ("L a,L b", "R a,R b", True, "a to b", ["on the left", "on the right"]),
        ("L a,M x", "M x,R a", False, "a \N{EN DASH} M x", ["on the left", "on the right"]),
        ("1 a,1 a", "2 a,2 a", True, "a to a", ["in part 1", "in part 2"]),
        ("L a,R b", "R a,L b", True, "L a to R b against R a to L b", []),
        ("L a,M x", "M x,R a", True, "L a to M x against M x to R a", []),
    ],
)
def test_tied_cells_are_one_connection_in_two_places(first, second, directed, name, places):
    cells = [
        Cell.model_validate(dict(zip(["from", "to"], map(str.split, text.split(",")), strict=True)))
        for text in (first, second)
    ]
    found, where = Names({}, directed).pair(*cells, ["part", "region"])
    assert (found, [side.place for side in where]) == (name, places)


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 10))
def test_values_are_shown_apart_and_never_against_the_tested_effect(low, gap):
    high = low + gap * max(abs(low), 1e-3)
    shown = [float(each.replace(",", "")) for each in against(low, high, -1).split(" against ")]
    assert shown[0] > shown[1]
    assert against(low, high, 1) == ""


def test_a_large_group_is_told_by_its_extremes():
    dataset = cohort(regions=list("abcde"))
    model = {"levels": ["side", "region"], "ties": [[{"from": "L", "to": "L"}]], "between": "free"}
    assert re.match(
        r"15 connections .* are unequal \(from 0 in L e . L e, up to 0.[78]\d in L a . L b\)",
        stored(motif(model=model), dataset).result.headline,
    )


def test_ignored_weights_are_pointed_out_only_where_there_are_any():
    assert "weights were ignored" in case("motif").result.summary
    assert "ignored" not in stored(motif(measure="mean_weight")).result.summary
    labels = {"side": np.repeat(["L", "R"], 8), "region": np.arange(16) % 2}
    edges = np.random.default_rng(0).random((3, 16, 16)) < 0.4
    binary = make_dataset(
        [graph_from_matrix(f"g{n}", labels, each) for n, each in enumerate(edges)]
    )
    assert "ignored" not in stored(motif(), binary).result.summary


@pytest.mark.parametrize(("spec", "subjects"), [(motif(), 3), (sides(LEFT, RIGHT), 4)])
def test_the_headline_says_when_the_test_could_not_have_rejected(spec, subjects):
    rng, labels = np.random.default_rng(0), {"side": list("LLLLRRRR"), "region": list("abcdabcd")}
    graphs = [graph_from_matrix(f"g{n}", labels, rng.random((8, 8)) < 0.4) for n in range(subjects)]
    assert stored(spec, make_dataset(graphs)).result.headline.startswith("Inconclusive")


@pytest.mark.parametrize(
    "spec", [motif(methods=["permutation"]), sides(LEFT, RIGHT, test="permutation")]
)
def test_too_few_subjects_to_permute_are_inconclusive(spec):
    assert stored(spec, cohort(subjects=4)).result.headline.startswith("Inconclusive")


def test_only_an_equivalence_test_claims_that_ties_hold():
    assert "does not show that they match" in case("motif_null").result.summary
    assert stored(motif(tolerance=0.8), cohort(planted=0.25)).result.headline == (
        "Equivalent to within the tolerance in all 8 comparisons, though 1 smaller difference "
        "can be seen"
    )


def test_a_headline_does_not_state_what_a_caution_doubts():
    dataset = cohort()
    twice = make_dataset([*dataset.graphs, replace(dataset.graphs[0], name="copy")])
    headline = stored(motif(), twice).result.headline
    assert re.match("x.y seems denser on the left.*, but some graphs may be duplicates", headline)


def test_the_brain_stem_is_named_as_the_odd_node():
    files = sorted(data_path("hcp-graphml").iterdir())
    hcp = read_dataset(files, columns={"weight": "number_of_fibers"})
    model = {
        "levels": ["dn_hemisphere", "dn_region"],
        "repeat": "dn_hemisphere",
        "between": "mirror",
    }
    result = run(kind="motif_test", data=hcp, model=model)
    (unlike,) = result.checks.unlike_blocks
    assert (unlike.nodes, [node.name for node in unlike.odd_nodes]) == ([8, 7], ["Brain-Stem"])
    assert "left subcortical has 8 and right subcortical has 7" in result.summary
    assert ("do not hold the same nodes" in result.headline) == result.overall.rejected
    assert result.table("block_sizes")["most_nodes"].to_list() == [34, 8, 34, 7]

    a, b = ({"dataset": hcp, "nodes": {"dn_hemisphere": side}} for side in ("left", "right"))
    assert "Brain-Stem" in run(kind="two_sample", a=a, b=b, blocks="dn_region").summary
    without = {"dataset": hcp, "nodes": {"dn_name": {"not": "Brain-Stem"}}}
    assert run(kind="motif_test", data=without, model=model).checks.unlike_blocks == []


def test_sides_that_no_filter_tells_apart_take_their_graphs_names():
    first, second = (make_dataset([graph]) for graph in cohort().graphs[:2])
    result = run(kind="two_sample", a=first, b=second, blocks="region")
    assert "between g0 and g1" in result.headline
    assert (
        "between g0 and g1"
        in stored(
            sides({"dataset": "d"} | ONE, {"dataset": "d", "graphs": {"name": "g1"}})
        ).result.headline
    )


def test_named_datasets_name_the_sides_within_the_result(tmp_path):
    (tmp_path / "nodes.csv").write_text("region\n" + "x\ny\n" * 4)
    day, night = (
        read_dataset(matrix < 0.5, tmp_path / "nodes.csv", name=name)
        for name, matrix in zip(
            ["day", "night"], np.random.default_rng(0).random((2, 8, 8)), strict=True
        )
    )
    assert (
        "between day and night" in run(kind="two_sample", a=day, b=night, blocks="region").headline
    )


def test_every_note_that_an_analysis_makes_has_a_sentence():
    root = Path(__file__).parents[3]
    sources = [
        path.read_text() for part in ("core", "schema") for path in (root / part).rglob("*.py")
    ]
    codes = set(re.findall(r'\bnote\(\s*"(\w+)"', "".join(sources)))
    assert codes
    assert codes <= notes.SENTENCES.keys()


def test_a_wrong_spec_in_python_gets_the_services_message():
    with pytest.raises(InputError) as refused:
        run(kind="motif_test", data=cohort(), model={"levels": "side"}, alhpa=0.1)
    assert str(refused.value) == "alhpa: there is no such field; check its spelling, or remove it."
