"""From arrays to the fields of a result."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from blockmotif.core.analyses.two_sample.analysis import Decision
from blockmotif.core.analyses.two_sample.comparison import TESTED, Comparison
from blockmotif.core.arrays import Array, Floats, finite_or_none, nullable
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import is_rejected, p_and_log10
from blockmotif.schema.analysis import Overall, Unit
from blockmotif.schema.two_sample import DensityTest

Rows = Iterator[dict[str, Any]]
"""Made as they are validated, so that millions of them never stand in memory at once."""


def overall_test(decision: Decision, unit: Unit, alpha: float) -> Overall:
    (p,), (log10_p,) = map(nullable, p_and_log10([decision.log_p]))
    rejected = bool(is_rejected(decision.log_p, alpha))
    return Overall(method=decision.method, unit=unit, p_value=p, log10_p=log10_p, rejected=rejected)


def density_test(densities: Comparison) -> DensityTest:
    (p,), (log10_p,) = map(nullable, p_and_log10(densities.log_p))
    a, b = map(finite_or_none, densities.means[:, 0])
    return DensityTest(a=a, b=b, p_value=p, log10_p=log10_p)


def cell_rows(
    a: Counts, b: Counts, comparison: Comparison, decision: Decision, model: Model | None
) -> Rows:
    p, log10_p = p_and_log10(comparison.log_p)
    source, target = zip(*a.blocks.cell_paths(), strict=True)
    group = np.full(len(p), -1) if model is None else model.group
    return _rows(
        from_=source,
        to=target,
        a=_side(a, comparison.means[0]),
        b=_side(b, comparison.means[1]),
        status=comparison.status.tolist(),
        statistic=nullable(comparison.statistic),
        p_value=nullable(p),
        p_asymptotic=nullable(np.exp(comparison.log_p_asymptotic)),
        reference=_or_none(comparison.reference, comparison.status == TESTED),
        log10_p=nullable(log10_p),
        p_adjusted=nullable(np.exp(decision.log_p_adjusted)),
        rejected=decision.rejected.tolist(),
        ratio=_intervals(comparison.ratio),
        difference=_intervals(comparison.difference),
        group=_or_none(group, group >= 0),
    )


def _side(counts: Counts, means: Floats) -> Rows:
    edges, pairs = counts.edges.sum(axis=0).tolist(), counts.pairs.sum(axis=0).tolist()
    return _rows(edges=edges, pairs=pairs, mean=nullable(means))


def _intervals(rows: Floats) -> Iterator[dict[str, Any] | None]:
    """An infinite ratio keeps its interval's finite end."""
    return (
        None
        if estimate is None and low is None
        else {"estimate": estimate, "low": low, "high": high}
        for estimate, low, high in zip(*map(nullable, rows), strict=True)
    )


def _or_none(values: Array, kept: Array) -> list[Any]:
    return list(np.where(kept, values.astype(object), np.array(None)).tolist())


def _rows(**columns: Any) -> Rows:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
