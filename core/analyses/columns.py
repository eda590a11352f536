"""From arrays to the columns of a result's `Rows`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Bools, Floats, Ints
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.stats import Decision, Reference, p_and_log10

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
    rows = frame(row=np.repeat(np.arange(len(sizes)), sizes), items=items).set_sorted("row")
    filled = rows.group_by("row", maintain_order=True).agg("items")["items"]
    if len(filled) == len(sizes):
        return filled
    places = np.where(sizes > 0, np.cumsum(sizes > 0) - 1, len(filled))
    return filled.append(pl.Series([[]], dtype=filled.dtype)).gather(places)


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


def _series(values: Column) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if values.dtype.kind == "f":
        return pl.Series(np.where(np.isinf(values), np.nan, values), nan_to_null=True)
    return pl.Series(values)
