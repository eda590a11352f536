"""A result's local tests, of which there may be millions.

They are counted and ranked as columns, and only the few that are shown become objects.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.findings import Claim, Finding
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.view import View
from blockmotif.schema.model import Cell
from blockmotif.schema.rows import Rows


class RankedView(View[Any]):
    listed_in: ClassVar[str] = "cells"
    """The field of the result, and the table, with a row for each local test."""

    @abstractmethod
    def claim(self, record: Any) -> Claim:
        """Of one of the `rows`."""

    def test_column(self, name: str) -> pl.Expr:
        """A field of the test that gives the verdict, in `rows`."""
        return pl.col(name)

    def cells(self) -> pl.LazyFrame:
        """A row for each cell, with the `index` of its test."""
        return self.rows.lazy().with_row_index()

    @property
    def rows(self) -> Rows[Any]:
        rows: Rows[Any] = getattr(self.result, self.listed_in)
        return rows

    @property
    def levels(self) -> list[str]:
        return list((self.spec.get("model") or {}).get("levels") or self.spec["blocks"])

    @cached_property
    def grid(self) -> Grid:
        """Places the rows of `cells`."""
        sources, targets = self.cells().select("from", "to").collect()
        return Grid.of(sources, targets, self.names.directed, self.labels, self.levels)

    @cached_property
    def tests(self) -> pl.DataFrame:
        """The decision on each of the `rows`."""
        rows, names = self.rows.lazy(), ("log10_p", "p_adjusted", "statistic", "rejected")
        near = "tolerance" in rows.collect_schema()
        return (
            rows.select(
                *(self.test_column(name).alias(name) for name in names),
                verdict=pl.col("tolerance").struct["verdict"] if near else pl.lit(None, pl.String),
            )
            .with_columns(pl.col("rejected").fill_null(False))
            .with_row_index()
            .collect()
        )

    @property
    def tested(self) -> int:
        return self.tests["log10_p"].count()

    @property
    def rejected(self) -> int:
        return int(self.tests["rejected"].sum())

    def cell_columns(self, *names: str, **columns: pl.Expr) -> pl.DataFrame:
        """Columns of `cells`, each row with the decision of its test."""
        cells = self.cells().select("index", *names, **columns).collect()
        return cells.hstack(self.tests.select("log10_p", "rejected", "verdict")[cells["index"]])

    def strongest(self, most: int, *, rejected: bool = True) -> list[Finding]:
        """Strongest evidence first: of the tests that reject, or else of all."""
        kept = self.tests.lazy().filter("rejected" if rejected else pl.col("log10_p").is_not_null())
        order = [pl.col("log10_p"), -pl.col("statistic").abs(), pl.col("index")]
        tests = kept.sort(order, nulls_last=True).head(most).drop("statistic").collect()
        records = self.records_at(tests["index"].to_list()) if len(tests) else []
        return [
            Finding(record=record, claim=self.claim(record), **test)
            for record, test in zip(records, tests.to_dicts(), strict=True)
        ]

    def records(self, frame: pl.DataFrame) -> Iterable[Any]:
        return self.rows.records(frame)

    def records_at(self, indices: Sequence[int]) -> list[Any]:
        """Some of the `rows`, without loading the others."""
        kept = self.rows.lazy().with_row_index().filter(pl.col("index").is_in(indices))
        frame = kept.collect(engine="streaming")
        records = dict(zip(frame["index"], self.records(frame.drop("index")), strict=True))
        return [records[index] for index in indices]

    def values_in(self, cells: Sequence[Cell]) -> pl.DataFrame:
        """The rows of the table `values` for some cells, cell after cell."""
        table = self.outcome.tables["values"].lazy()
        ends = [(PATH_SEPARATOR.join(cell.from_), PATH_SEPARATOR.join(cell.to)) for cell in cells]
        parts = [
            table.filter(pl.col("from") == source, pl.col("to") == target).with_columns(cell=place)
            for place, (source, target) in enumerate(ends)
        ]
        return pl.concat(parts).collect()

    def touches(self, blocks: Sequence[list[str]]) -> bool:
        found = self.tests.filter("rejected")["index"].implode()
        cells = self.cells().filter(pl.col("index").is_in(found))
        ends = cells.select(pl.col("from").append(pl.col("to")).unique()).collect()["from"]
        return any(end in blocks for end in ends.to_list())
