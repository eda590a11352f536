import csv
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.core.present.tables import (
    make_table,
    page_of,
    select_rows,
    table_names,
    write_table,
)
from blockmotif.schema.errors import InputError
from support.results import AWKWARD, CASES, case


def written(table, kind):
    file = io.BytesIO()
    write_table(table.lazy(), kind, file)
    return file.getvalue()


def read_back(table, kind="csv"):
    text = io.StringIO(written(table, kind).decode(), newline="")
    return list(csv.DictReader(text, delimiter="," if kind == "csv" else "\t"))


@pytest.mark.parametrize("name", CASES)
def test_every_table_is_flat_strict_json_and_survives_each_format(name):
    names = table_names(case(name))
    assert names
    for table in (make_table(case(name), each) for each in names):
        json.dumps(table.to_dicts(), allow_nan=False)
        assert pl.read_parquet(written(table, "parquet")).equals(table)
        assert len(read_back(table)) == len(read_back(table, "tsv")) == len(table)


def test_groups_cells_and_tests_say_what_the_result_says():
    outcome = case("motif_options")
    groups, cells, tests = (make_table(outcome, name) for name in ("groups", "cells", "tests"))
    assert {"tested", "no_edges"} <= set(groups["status"])
    for row, group in zip(groups.to_dicts(), outcome.result.groups, strict=True):
        own = cells.filter(group=row["group"])
        assert own.select("from_side", "from_region", "to", "edges", "deviation").rows() == [
            (*cell.from_, " / ".join(cell.to), cell.edges, cell.deviation) for cell in group.cells
        ]
        assert (row["cells"], row["pairs"]) == (len(group.cells), sum(c.pairs for c in group.cells))
        verdict = group.tests.get("paired")
        assert {row["p_adjusted"], *own["p_adjusted"]} == {verdict and verdict.p_adjusted}
        assert row["rejected"] is bool(verdict and verdict.rejected)
        assert row["effect_low"] == (group.effect and group.effect.low)
        listed = dict(tests.filter(group=row["group"]).select("method", "p_value").rows())
        assert listed == {method: test.p_value for method, test in group.tests.items()}


def test_compared_cells_say_what_the_result_says():
    outcome = case("graphs")
    table = make_table(outcome, "cells").select(
        "from", "to", "a_density", "b_edges", "difference", "p_value"
    )
    assert table.rows() == [
        (*c.from_, *c.to, c.a.edges / c.a.pairs, c.b.edges, c.difference.estimate, c.p_value)
        for c in outcome.result.cells
    ]


def test_sweep_findings_have_a_row_for_each_threshold():
    outcome = case("motif_options")
    sweep, table = outcome.result.sweep, make_table(outcome, "sweep_findings")
    assert sweep.findings
    assert table.select("index", "threshold", "p_adjusted", "effect").rows() == [
        (finding.index, step.threshold, p, effect)
        for finding in sweep.findings
        for step, p, effect in zip(sweep.steps, finding.p_adjusted, finding.effect, strict=True)
    ]


def test_columns_do_not_depend_on_what_was_found():
    for name in ("groups", "cells", "tests", "unmatched"):
        assert make_table(case("no_edges"), name).schema == make_table(case("motif"), name).schema


def test_an_unknown_table_is_refused_with_the_choices():
    assert "individual" in table_names(case("motif_options"))
    with pytest.raises(InputError, match=r"no table 'individual'.*'groups'"):
        make_table(case("motif"), "individual")


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_formulas_become_text_and_numbers_stay_numbers(kind):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\N{FULLWIDTH EQUALS SIGN}1"]
    harmless = ["-1", "+2.5e-3", "a=b", 'say "x",\ty']
    table = pl.DataFrame({"label": formulas + harmless}).with_columns(value=-0.5, count=-3)
    rows = read_back(table, kind)
    assert [row["label"] for row in rows] == [f"'{each}" for each in formulas] + harmless
    assert {(row["value"], row["count"]) for row in rows} == {("-0.5", "-3")}


@given(st.lists(st.text("=+-@ \t\r\n\",'1a.", min_size=1), min_size=1))
def test_any_label_comes_back_whole_and_inert(labels):
    rows = read_back(pl.DataFrame({"label": labels}).with_row_index())
    for label, text in zip(labels, (row["label"] for row in rows), strict=True):
        assert text in (label, f"'{label}")
        if text.lstrip().startswith(tuple("=+-@")):
            float(text)


def test_labels_are_kept_exactly_but_for_spreadsheets():
    cells = make_table(case("awkward"), "cells")
    assert set(cells["from_region"]) == set(AWKWARD)
    assert "'=SUM(A1:A9)" in {row["from_region"] for row in read_back(cells)}


TABLE = pl.LazyFrame(
    {
        "id": [0, 1, 2, 3],
        "to": ["a", "b", "a", "1"],
        "p": [0.5, None, 0.01, 0.2],
        "rejected": [False, False, True, False],
        "to_x.ne": ["u", "v", "v", "u"],
        "^.*$": [3, 1, 2, 2],
    }
)


@pytest.mark.parametrize(
    ("filters", "sort", "ids"),
    [
        ({"to": ["a", "1"]}, None, [0, 2, 3]),
        ({"rejected": ["True"]}, None, [2]),
        ({"p.lt": ["0.5"], "p.ge": ["1e-1"]}, None, [3]),
        ({"to.ne": ["a", "b"]}, None, [3]),
        ({"p.ne": ["0.5"]}, None, [1, 2, 3]),
        ({"to_x.ne": ["u"]}, None, [0, 3]),
        ({"^.*$.lt": ["3"], "to.lt": ["id"]}, "-^.*$", [2, 3, 1]),
        ({"to": ["c"]}, "p", []),
        ({}, None, [0, 1, 2, 3]),
        ({}, "p", [2, 3, 0, 1]),
        ({"id.gt": ["0"]}, "-p", [3, 2, 1]),
        ({}, "rejected", [0, 1, 3, 2]),
    ],
)
def test_rows_are_filtered_and_sorted(filters, sort, ids):
    assert select_rows(TABLE, filters, sort).collect()["id"].to_list() == ids
    for start in (0, 1, 10**14):
        page, total = page_of(TABLE, filters, sort, start, 2)
        assert (page["id"].to_list(), total) == (ids[start : start + 2], len(ids))


@pytest.mark.parametrize(
    ("filters", "sort", "message"),
    [
        ({"q": ["1"]}, None, "no column 'q'; choose from 'id'"),
        ({"p.near": ["1"]}, None, "no column 'p.near'"),
        ({}, "-q", "no column 'q'"),
        ({"p.lt": ["small"]}, None, "holds numbers.*'small'"),
        ({"id": ["1.5"]}, None, "whole numbers"),
        ({"rejected": ["maybe"]}, None, "true or false"),
    ],
)
def test_a_wrong_query_names_its_fault(filters, sort, message):
    with pytest.raises(InputError, match=message):
        select_rows(TABLE, filters, sort)


def test_each_graphs_scores_add_up_to_the_models():
    scores, models = (make_table(case("selection"), name) for name in ("graph_scores", "models"))
    summed = dict(scores.group_by("model").agg(pl.sum("bic")).rows())
    assert summed == pytest.approx(dict(models.select("name", "per_graph_bic").rows()))
