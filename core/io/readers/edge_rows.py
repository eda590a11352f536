"""Which rows of a table of edges make a graph. Rows of different things never merge unasked."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from blockmotif.core.io.readers.names import find_column, squashed, weight_column
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.values import as_ids, is_word, spelling_key, trimmed
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some

_DIVIDES = (
    "(subj(ect)?|participant|sub|session|ses|animal|graph|dataset|scan|visit|run|timepoint|wave"
    "|condition|specimen|sample|individual|patient|mouse|rat|worm|fly|file|time|year|date|day|age"
    "|slice|window|epoch|layer)(id|name)?|(edge|synapse|connection|link)?(type|kind)"
)
_PLACES = (
    "roi|neuropil|region|compartment|side|nttype|label|notes?|comments?|key"
    "|(pre|post)?(pt|position|pos)*[xyz](pre|post)?"
)


@dataclass(frozen=True)
class Rows:
    """None stands for all the table's."""

    kept: pl.Series | None
    named: pl.Series | None = None
    """Also those that `where` leaves out, whose nodes stay."""
    attributes: dict[str, str] | None = None

    def of(self, values: pl.Series) -> pl.Series:
        return values if self.kept is None else values.gather(self.kept)

    def place(self, row: int) -> int:
        return row if self.kept is None else int(self.kept[row])


@dataclass(frozen=True)
class EdgeTable:
    names: Sequence[str]
    column: Callable[[int], pl.Series]
    options: DatasetOptions

    def chosen(self) -> set[int]:
        """The columns that `where` and `split_by` name."""
        return {*self._filters(), *self._splits()}

    def _filters(self) -> dict[int, list[str]]:
        return {find_column(n, self.names, "where"): v for n, v in self.options.where.items()}

    def _splits(self) -> list[int]:
        return [find_column(name, self.names, "split_by") for name in self.options.split_by or []]

    def graphs(self) -> Iterator[Rows]:
        masks = {index: _matches(self.column(index), v) for index, v in self._filters().items()}
        kept = pl.select(pl.all_horizontal(masks.values())).to_series() if masks else None
        if not (splits := self._splits()):
            yield Rows(None if kept is None else kept.arg_true())
            return
        frame = pl.DataFrame({str(index): as_ids(self.column(index)) for index in splits})
        if any(frame.null_count().row(0)):
            raise InputError("Some rows are blank in a column of `split_by`. Fill them in.")
        keys = spelling_key(pl.all()) if self.options.spellings == "merge" else pl.all()
        groups = frame.select(keys).with_row_index().group_by(frame.columns).agg("index")
        for rows in groups.sort(frame.columns)["index"]:
            if all(masks[index][rows[0]] for index in splits if index in masks):
                values = zip(splits, frame.row(rows[0]), strict=True)
                attributes = {self.names[index] or f"column_{index}": v for index, v in values}
                yield Rows(rows if kept is None else rows.filter(kept[rows]), rows, attributes)

    def finished(self, graph: RawGraph, rows: Rows, used: Collection[int | None]) -> RawGraph:
        """Name the graph after its rows, which no column but the `used` ones may tell apart."""
        if rows.attributes:
            graph.attributes, graph.label = rows.attributes, "_".join(rows.attributes.values())
        others = set(range(len(self.names))).difference(used, self.chosen())
        if others and self.options.split_by is not False:
            self._refuse_mixed(graph, {index: rows.of(self.column(index)) for index in others})
        return graph

    def _refuse_mixed(self, graph: RawGraph, others: dict[int, pl.Series]) -> None:
        """A synapse's place or transmitter divides nothing: such rows are there to be summed."""
        pairs = pl.Series(graph.source.astype(np.int64) * len(graph.nodes) + graph.target)
        distinct = pairs.n_unique()
        for index, values in sorted(others.items()):
            name = squashed(self.names[index])
            divides = re.fullmatch(_DIVIDES, name) is not None
            is_free = re.fullmatch(_PLACES, name) or weight_column([name]) is not None
            if not divides and distinct < len(pairs) and not is_free:
                # Few values, which tell apart the rows of a pair.
                cells = values if values.dtype.is_numeric() else trimmed(values)
                are_words = any(is_word(str(cell)) for cell in cells.drop_nulls().head(1))
                is_few = cells.n_unique() <= max(len(cells) / 2, 10 * are_words)
                divides = (
                    is_few and pl.DataFrame([pairs, cells.alias("cell")]).n_unique() > distinct
                )
            if divides and len(found := as_ids(values.unique()).drop_nulls().unique().sort()) > 1:
                column = self.names[index] or str(index)
                raise InputError(
                    f"Its column {column!r} holds {quote_some(found, 3)}, so it may be several "
                    "graphs or kinds of edge. Keep some rows with `where`, make a graph of each "
                    f"with `split_by` set to {column!r}, or merge them with `split_by` false.",
                    {
                        "split_by": [[*(self.options.split_by or []), column], False],
                        "where": [{**self.options.where, column: [v]} for v in found.head(10)],
                    },
                )


def _matches(column: pl.Series, listed: list[str]) -> pl.Series:
    values, wanted = as_ids(column), as_ids(pl.Series(listed))
    seen = values.drop_nulls().unique().sort()
    others = seen.filter(~seen.is_in(wanted.implode()))
    keys = [each.to_frame().select(spelling_key(pl.all())).to_series() for each in (others, wanted)]
    if len(seen) and (len(others) == len(seen) or keys[0].is_in(keys[1].implode()).any()):
        raise InputError(
            f"`where` asks for {quote_some(listed)}, but the column holds "
            f"{quote_some(seen, 20)}. List the values as they are spelt there."
        )
    return values.is_in(wanted.implode()).fill_null(False)
