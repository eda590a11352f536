"""What the figures and the report of one result draw on, each piece made once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Ints
from blockmotif.core.context import Outcome
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.present.tables import make_table
from blockmotif.schema.model import Cell


@dataclass(frozen=True)
class Grid:
    """Where each of a list of cells lies in the matrix."""

    blocks: Blocks
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, sources: Sequence[list[str]], targets: Sequence[list[str]], directed: bool) -> Self:
        blocks = Blocks.in_order(map(tuple, chain(sources, targets)), directed=directed)
        index = blocks.index
        rows, columns = (
            np.array([index[tuple(path)] for path in end]) for end in (sources, targets)
        )
        return cls(blocks, rows, columns)

    def spread(self, values: Array, blank: object) -> Array:
        """An undirected cell shows on both sides of the diagonal."""
        size = len(self.blocks)
        matrix = np.full((size, size, *values.shape[1:]), blank, values.dtype)
        matrix[self.rows, self.columns] = values
        if not self.blocks.directed:
            matrix[self.columns, self.rows] = values
        return matrix


class Material:
    def __init__(self, outcome: Outcome[Any]) -> None:
        self.result = outcome.result
        self.spec: dict[str, Any] = self.result.provenance.spec
        self.table = cache(partial(make_table, outcome))
        self.is_motif: bool = self.result.kind == "motif_test"
        self.noun = "group" if self.is_motif else "cell"
        """What one local test is about."""

    @property
    def directed(self) -> bool:
        simulated = self.result.kind == "simulation"
        return bool((self.result if simulated else self.result.data[0]).directed)

    @cached_property
    def grid(self) -> Grid:
        """Places the rows of the table `cells`."""
        result = self.result
        cells: list[Cell] = (
            [cell for group in result.groups for cell in group.cells]
            if self.is_motif
            else result.cells
        )
        return Grid.of([cell.from_ for cell in cells], [cell.to for cell in cells], self.directed)

    @cached_property
    def tests(self) -> pl.DataFrame:
        """The local tests that ran, strongest evidence first, in columns that both kinds share."""
        if self.is_motif:
            table = self.table("groups").rename({"group": "index"})
        else:
            table = self.table("cells").with_row_index()
            signed = (
                self.spec["measure"] == "mean_weight"
                and table.select(pl.min_horizontal("a_mean", "b_mean").min() < 0).item()
            )
            kind = "difference" if self.spec["model"] or signed else "ratio"
            effect = {f"effect{end}": pl.col(f"{kind}{end}") for end in ("", "_low", "_high")}
            table = table.with_columns(effect_kind=pl.lit(kind), **effect)
        size = (
            pl.when(pl.col("effect_kind") == "ratio")
            .then(pl.col("effect").log())
            .otherwise("effect")
        )
        tested = table.filter(pl.col("log10_p").is_not_null())
        return tested.sort("log10_p", -size.abs(), nulls_last=True, maintain_order=True)

    @property
    def correction(self) -> str:
        """The one behind the verdict: a method that does not permute has Holm's for the maximum."""
        asked: str = self.spec["correction"] if self.is_motif else self.result.correction
        holm = (
            asked == "max_statistic"
            and self.is_motif
            and "permutation" not in self.result.methods[0]
        )
        return "holm" if holm else asked

    def cells_of(self, index: int) -> list[Cell]:
        """The cells behind one local test."""
        cells: list[Cell] = (
            self.result.groups[index].cells if self.is_motif else [self.result.cells[index]]
        )
        return cells

    def name_cell(self, cell: Cell, show: Callable[[str], str] = str) -> str:
        source, target = (" ".join(map(show, path)) for path in (cell.from_, cell.to))
        return f"{source} {'→' if self.directed else '↔'} {target}"

    def name_test(self, index: int, show: Callable[[str], str] = str) -> str:
        """A line for the first cell, and another for what it is tied to."""
        first, *others = self.cells_of(index)
        if len(others) > 1:
            return f"{self.name_cell(first, show)}\nand {len(others):,} tied cells"
        return "\nvs ".join(self.name_cell(cell, show) for cell in (first, *others))
