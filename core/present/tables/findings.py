"""The tables of groups, cells, scores and thresholds, as queries that read only what they need."""

from typing import Any

import polars as pl

from blockmotif.core.present.tables.records import flat, members, numbered, path
from blockmotif.schema.analysis import ResultBase
from blockmotif.schema.model_selection import ModelSelectionResult
from blockmotif.schema.motif import Group, GroupCell, LocalTest, MotifResult
from blockmotif.schema.rows import Rows
from blockmotif.schema.sweep import SweepFinding, SweepResult

_VERDICT = ["p_value", "log10_p", "p_adjusted", "rejected"]


def groups(result: MotifResult) -> pl.LazyFrame:
    """Each group under the name of its first cell, with the test that gives the verdict."""
    cells = pl.col("cells")
    return numbered(result.groups.lazy(), "group").select(
        "group",
        *(path(cells.list.first().struct[end]) for end in ("from", "to")),
        cells.list.len().cast(pl.Int64),
        *(cells.list.eval(pl.element().struct[n]).list.sum().alias(n) for n in ("edges", "pairs")),
        *flat(Group),
        *_verdict(result),
    )


def group_cells(result: MotifResult) -> pl.LazyFrame:
    about = ["part", "status", "estimate", *_VERDICT]
    rows = numbered(result.groups.lazy(), "group").with_columns(_verdict(result))
    cell = pl.col("cells")
    return members(rows.select("group", "cells", *about), "cells").select(
        "group",
        *flat(GroupCell, cell),
        _density(cell).alias("density"),
        *about,
        *_by_level(result, cell.struct["from"], cell.struct["to"]),
    )


def group_tests(result: MotifResult) -> pl.LazyFrame:
    rows = result.groups
    tests = [
        pl.struct(method=pl.lit(method), test=rows.entry("tests", method))
        for method in result.methods
    ]
    run = members(numbered(rows.lazy(), "group").select("group", run=pl.concat_list(tests)), "run")
    test = pl.col("run").struct["test"]
    return run.filter(test.is_not_null()).select(
        "group", pl.col("run").struct["method"], *flat(LocalTest, test)
    )


def cells(result: ResultBase, rows: Rows[Any]) -> pl.LazyFrame:
    """Each side's density follows its counts."""
    columns = []
    for column in flat(rows.kind):
        columns.append(column)
        side, _, name = column.meta.output_name().partition("_")
        if name == "pairs":
            columns.append(_density(pl.col(side)).alias(f"{side}_density"))
    return rows.lazy().select(*columns, *_by_level(result, pl.col("from"), pl.col("to")))


def graph_scores(result: ModelSelectionResult) -> pl.LazyFrame:
    rows = [(graph.name, *score) for graph in result.graphs for score in graph.bic.items()]
    return pl.LazyFrame(rows, ["graph", "model", "bic"], orient="row")


def sweep_findings(sweep: SweepResult) -> pl.LazyFrame:
    """A row for each finding and threshold."""
    thresholds = pl.lit([step.threshold for step in sweep.steps], pl.List(pl.Float64))
    by_step = ["threshold", "p_adjusted", "effect", "rejected"]
    rows = sweep.findings.lazy().with_columns(threshold=thresholds)
    return members(rows.select(*flat(SweepFinding), *by_step), *by_step)


def levels_of(result: ResultBase) -> list[str]:
    """The node attributes that name the steps of a block's path."""
    spec = result.provenance.spec if result.provenance else {}
    levels: list[str] = spec["model"]["levels"] if spec.get("model") else spec.get("blocks", [])
    return levels


def _verdict(result: MotifResult) -> list[pl.Expr]:
    return [
        column.fill_null(False) if column.meta.output_name() == "rejected" else column
        for column in flat(LocalTest, result.groups.entry("tests", result.methods[0]))
    ]


def _density(counts: pl.Expr) -> pl.Expr:
    return counts.struct["edges"] / counts.struct["pairs"]


def _by_level(result: ResultBase, source: pl.Expr, target: pl.Expr) -> list[pl.Expr]:
    """Where paths have several steps, a column for each, to filter and group by."""
    levels = levels_of(result)
    return [
        steps.list.get(depth, null_on_oob=True).alias(f"{end}_{level}")
        for end, steps in {"from": source, "to": target}.items()
        for depth, level in enumerate(levels if len(levels) > 1 else [])
    ]
