"""The tables of groups, cells, scores and thresholds."""

from collections.abc import Sequence

import polars as pl

from blockmotif.core.present.tables.records import flatten
from blockmotif.schema.analysis import ResultBase
from blockmotif.schema.model import Cell
from blockmotif.schema.model_selection import ModelSelectionResult
from blockmotif.schema.motif import Group, GroupCell, LocalTest, MotifResult
from blockmotif.schema.sweep import SweepFinding, SweepResult, SweepStep
from blockmotif.schema.two_sample import ComparedCell, TwoSampleResult

_VERDICT = ["p_value", "log10_p", "p_adjusted", "rejected"]


def groups(result: MotifResult) -> pl.DataFrame:
    """Each group under the name of its first cell, with the test that gives the verdict."""
    cells = _members(result).group_by("group", maintain_order=True)
    totals = cells.agg(pl.first("from", "to"), pl.len().alias("cells"), pl.sum("edges", "pairs"))
    return totals.hstack(flatten(result.groups, Group)).hstack(_verdicts(result))


def group_cells(result: MotifResult) -> pl.DataFrame:
    cells = _members(result).with_columns(density=_density(""))
    about = flatten(result.groups, Group).select("part", "status", "estimate")
    about = about.hstack(_verdicts(result).select(_VERDICT))
    members = [cell for group in result.groups for cell in group.cells]
    return cells.hstack(about[cells["group"]]).hstack(_by_level(members, result))


def group_tests(result: MotifResult) -> pl.DataFrame:
    run = [(i, *test) for i, group in enumerate(result.groups) for test in group.tests.items()]
    keys = pl.DataFrame(
        {"group": [row[0] for row in run], "method": [row[1] for row in run]},
        {"group": pl.Int64, "method": pl.String},
    )
    return keys.hstack(flatten([row[2] for row in run], LocalTest))


def compared_cells(result: TwoSampleResult) -> pl.DataFrame:
    cells = flatten(result.cells, ComparedCell)
    for side in ("a_", "b_"):
        place = cells.get_column_index(f"{side}pairs") + 1
        cells.insert_column(place, _density(side).alias(f"{side}density"))
    return cells.hstack(_by_level(result.cells, result))


def graph_scores(result: ModelSelectionResult) -> pl.DataFrame:
    rows = [(graph.name, *score) for graph in result.graphs for score in graph.bic.items()]
    return pl.DataFrame(rows, ["graph", "model", "bic"], orient="row")


def sweep_steps(sweep: SweepResult) -> pl.DataFrame:
    return flatten(sweep.steps, SweepStep)


def sweep_findings(sweep: SweepResult) -> pl.DataFrame:
    """A row for each finding and threshold."""
    thresholds = pl.DataFrame({"threshold": [step.threshold for step in sweep.steps]})
    rows = flatten(sweep.findings, SweepFinding).join(
        thresholds, how="cross", maintain_order="left_right"
    )
    return rows.with_columns(
        pl.Series("p_adjusted", [p for f in sweep.findings for p in f.p_adjusted], pl.Float64),
        pl.Series("effect", [e for f in sweep.findings for e in f.effect], pl.Float64),
        pl.Series("rejected", [r for f in sweep.findings for r in f.rejected], pl.Boolean),
    )


def levels_of(result: ResultBase) -> list[str]:
    """The node attributes that name the steps of a block's path."""
    spec = result.provenance.spec if result.provenance else {}
    levels: list[str] = spec["model"]["levels"] if spec.get("model") else spec.get("blocks", [])
    return levels


def _members(result: MotifResult) -> pl.DataFrame:
    group = [index for index, each in enumerate(result.groups) for _ in each.cells]
    cells = flatten([cell for each in result.groups for cell in each.cells], GroupCell)
    return cells.insert_column(0, pl.Series("group", group, pl.Int64))


def _verdicts(result: MotifResult) -> pl.DataFrame:
    tests = flatten([group.tests.get(result.methods[0]) for group in result.groups], LocalTest)
    return tests.with_columns(pl.col("rejected").fill_null(False))


def _density(prefix: str) -> pl.Expr:
    return pl.col(f"{prefix}edges") / pl.col(f"{prefix}pairs")


def _by_level(cells: Sequence[Cell], result: ResultBase) -> list[pl.Series]:
    """Where paths have several steps, a column for each, to filter and group by."""
    levels = levels_of(result)
    ends = {"from": [cell.from_ for cell in cells], "to": [cell.to for cell in cells]}
    columns = {
        f"{end}_{level}": [path[depth] for path in paths]
        for end, paths in ends.items()
        for depth, level in enumerate(levels if len(levels) > 1 else [])
    }
    return [pl.Series(name, labels, pl.String) for name, labels in columns.items()]
