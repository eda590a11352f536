"""Turn arrays into the plain lists that a result is validated from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.analyses.motif_test.decisions import Decision, Verdicts
from blockmotif.core.analyses.motif_test.effects import Effects
from blockmotif.core.analyses.motif_test.local import LocalTests
from blockmotif.core.arrays import Array, Floats, nullable, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import Fits, LikelihoodRatios
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import p_and_log10

Rows = list[dict[str, Any]]


def rows(**columns: Any) -> Rows:
    """Equally long arrays or lists, as a dictionary for each place."""
    lists = [_plain(column) for column in columns.values()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def _plain(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    column = np.atleast_1d(column)
    return nullable(column) if column.dtype.kind == "f" else list(column.tolist())


def _p_columns(tests: Fits | LocalTests, which: Any = ...) -> dict[str, Floats]:
    p_value, log10_p = p_and_log10(tests.log_p[which])
    return {
        "statistic": tests.statistic[which],
        "p_value": p_value,
        "p_asymptotic": np.exp(tests.log_p_asymptotic[which]),
        "log10_p": log10_p,
    }


def fit_rows(fits: Fits, **more: Any) -> Rows:
    named = {"df": fits.df, "reference": fits.reference, "bic_difference": fits.bic_difference}
    return rows(**_p_columns(fits), **named, **more)


def pooled_fit(ratios: LikelihoodRatios) -> dict[str, Any]:
    parts = {"within": fit_rows(ratios.within), "between": fit_rows(ratios.between)}
    return fit_rows(ratios.pooled, **parts)[0]


def overall(decision: Decision) -> dict[str, Any]:
    p_value, log10_p = p_and_log10(decision.log_p_overall)
    return rows(p_value=p_value, log10_p=log10_p, rejected=decision.rejected_overall)[0]


def tolerance_rows(verdicts: Verdicts) -> list[dict[str, Any] | None]:
    every = rows(
        verdict=verdicts.verdict,
        p_differs=np.exp(verdicts.log_p_differs),
        p_equivalent=np.exp(verdicts.log_p_equivalent),
    )
    return [row if row["verdict"] else None for row in every]


def group_rows(
    counts: Counts,
    model: Model,
    decisions: Mapping[str, Decision],
    effects: Effects,
    *,
    reasons: Mapping[int, str],
    verdicts: Verdicts | None,
    deviations: Floats | None,
) -> Rows:
    """`reasons` says why the first method could not test some groups that have the edges."""
    cells, starts = model.cells_by_group()
    edges, pairs = counts.edges.sum(axis=0)[cells], counts.pairs.sum(axis=0)[cells]
    source, target = (ends[cells].tolist() for ends in model.blocks.ends)
    paths = [list(path) for path in model.blocks.paths]
    ends = {"from": [paths[block] for block in source], "to": [paths[block] for block in target]}
    extra = {} if deviations is None else {"deviation": deviations[cells]}
    members = rows(**ends, edges=edges, pairs=pairs, **extra)
    sizes = np.diff(starts, append=len(cells))
    density = ratio(np.add.reduceat(edges, starts), np.add.reduceat(pairs, starts))
    tested = np.any([~np.isnan(each.tests.log_p) for each in decisions.values()], axis=0)
    status = _status(tested, sizes, density, reasons)
    groups = rows(
        cells=[
            members[a:b] for a, b in zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        ],
        part=np.where(model.within, "within", "between"),
        status=status,
        estimate=density,
        effect=[None] * len(starts),
        tests=[{} for _ in starts],
    )
    sized = rows(**{name: column[tested] for name, column in vars(effects).items()})
    tests = rows(**{method: _test_rows(each, tested) for method, each in decisions.items()})
    near = tolerance_rows(verdicts) if verdicts else [None] * len(groups)
    for place, effect, test in zip(np.flatnonzero(tested).tolist(), sized, tests, strict=True):
        groups[place].update(effect=effect, tests=test, tolerance=near[place])
    return groups


def _status(tested: Array, sizes: Array, density: Floats, reasons: Mapping[int, str]) -> Array:
    other = np.full(len(sizes), "too_few_subjects", object)
    other[list(reasons)] = list(reasons.values())
    causes = [tested, sizes == 1, density == 0, density == 1]
    return np.select(causes, ["tested", "one_cell", "no_edges", "all_edges"], other)


def _test_rows(decision: Decision, which: Array) -> Rows:
    columns: dict[str, Array] = _decided_columns(decision, which)
    if decision.graphs:
        columns["rejection_rate"] = decision.graphs.rejected.mean(axis=0)[which]
    return rows(**columns, reference=decision.tests.reference[which])


def _decided_columns(decision: Decision, which: Array) -> dict[str, Array]:
    return {
        **_p_columns(decision.tests, which),
        "p_adjusted": np.exp(decision.log_p_adjusted[which]),
        "rejected": decision.rejected[which],
    }


def individual_table(counts: Counts, graphs: Decision) -> pl.DataFrame:
    """A row for each group in each graph where it could be tested."""
    tested = ~np.isnan(graphs.tests.log_p)
    graph, group = np.nonzero(tested)
    names = pl.Series(counts.names, dtype=pl.String).gather(graph)
    return pl.DataFrame({"graph": names, "group": group, **_decided_columns(graphs, tested)})
