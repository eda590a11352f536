"""From arrays to the columns of a result's `Rows`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Bools, Floats, Ints, alike, finite_or_none
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.stats import VERDICTS, Decision, Reference, Verdicts, p_and_log10
from blockmotif.schema.analysis import Overall, Unit

Column = Array | pl.Series


def frame(**columns: Column) -> pl.DataFrame:
    """What is not finite becomes null."""
    return pl.DataFrame({name: _series(values) for name, values in columns.items()})


def nested(present: Bools | None = None, /, **columns: Column) -> pl.Series:
    """A record in each row, or null where it is not `present`."""
    records = frame(**columns).to_struct()
    return records if present is None else where(present, records)


def lists(sizes: Ints, items: Column) -> pl.Series:
    """A list in each row, of the next so many `items`."""
    series, starts = _series(items), np.cumsum(sizes) - sizes
    # Lists of one size are a reshaped column. Grouping would take a kilobyte for each.
    made, places = pl.Series([[]], dtype=pl.List(series.dtype)), np.zeros(len(sizes), np.int64)
    for size, rows in alike(sizes):
        if size:
            places[rows] = len(made) + np.arange(len(rows))
            members = series.gather((starts[rows, None] + np.arange(size)).ravel())
            made.append(members.reshape((-1, size)).arr.to_list())
    return made.rechunk().gather(places)


def where(present: Bools, values: Column) -> pl.Series:
    return pl.select(pl.when(pl.Series(present)).then(_series(values))).to_series()


def names(codes: Array, choices: Sequence[str | None]) -> pl.Series:
    return pl.Series(choices, dtype=pl.String).gather(codes)


def cell_ends(blocks: Blocks, cells: Ints | slice = slice(None)) -> dict[str, pl.Series]:
    paths = pl.Series([list(path) for path in blocks.paths], dtype=pl.List(pl.String))
    source, target = blocks.ends
    return {"from": paths.gather(source[cells]), "to": paths.gather(target[cells])}


def interval(rows: Floats) -> pl.Series:
    """From rows of estimate, low and high. An infinite ratio keeps its finite end."""
    estimate, low, high = rows
    return nested(np.isfinite(estimate) | np.isfinite(low), estimate=estimate, low=low, high=high)


def decided(decision: Decision) -> dict[str, Column]:
    """The fields that every local test has."""
    tests = decision.tests
    p_value, log10_p = p_and_log10(tests.log_p)
    return {
        "statistic": tests.statistic,
        "p_value": p_value,
        "p_asymptotic": np.exp(tests.log_p_asymptotic),
        "log10_p": log10_p,
        "p_adjusted": np.exp(decision.log_p_adjusted),
        "rejected": decision.rejected,
        "reference": where(tests.tested, names(tests.reference, [r.label for r in Reference])),
    }


def overall(decision: Decision, method: str, unit: Unit) -> Overall:
    p_value, log10_p = (finite_or_none(float(x)) for x in p_and_log10(decision.log_p_overall))
    rejected = bool(decision.rejected_overall)
    return Overall(method=method, unit=unit, p_value=p_value, log10_p=log10_p, rejected=rejected)


def tolerance(verdicts: Verdicts) -> pl.Series:
    return nested(
        ~np.isnan(verdicts.log_p_differs),
        verdict=names(verdicts.verdict, VERDICTS),
        p_differs=np.exp(verdicts.log_p_differs),
        p_equivalent=np.exp(verdicts.log_p_equivalent),
    )


def first_reason(untestable: Mapping[str, Bools]) -> pl.Series:
    """A `status`: the first condition that each row meets, or else `tested`."""
    codes = np.select(list(untestable.values()), list(range(len(untestable))), len(untestable))
    return names(codes, [*untestable, "tested"])


def places(**numbers: Ints | None) -> dict[str, pl.Series]:
    """Those that are given, with null for -1."""
    return {name: where(each >= 0, each) for name, each in numbers.items() if each is not None}


def _series(values: Column) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if values.dtype.kind == "f":
        infinite = np.isinf(values)
        finite = np.where(infinite, np.nan, values) if infinite.any() else values
        return pl.Series(finite, nan_to_null=True)
    return pl.Series(values)
