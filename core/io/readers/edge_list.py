"""A table with a row for each edge."""

import re
from collections.abc import Sequence

import polars as pl

from blockmotif.core.io.readers.doubts import (
    doubt_first_row,
    doubt_guessed_ends,
    doubt_other_columns,
)
from blockmotif.core.io.readers.grid import Grid, counts_rows
from blockmotif.core.io.readers.names import (
    end_columns,
    find_column,
    may_be_weight,
    names_ends_plainly,
    weight_column,
)
from blockmotif.core.io.readers.numbering import number_nodes
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.values import (
    as_ids,
    as_weights,
    is_number,
    is_word,
)
from blockmotif.schema.datasets import Columns, DatasetOptions
from blockmotif.schema.errors import InputError, quote_some


def read_edge_list(grid: Grid, options: DatasetOptions) -> RawGraph:
    if grid.width < 2:
        raise InputError(
            "It has one column, and an edge list needs two. Separate the cells with commas, "
            "tabs, semicolons or spaces; a list of labels belongs in `nodes`."
        )
    header = _has_header(grid, options)
    names = grid.top if header else [""] * grid.width
    wanted = options.columns or Columns()
    ends = _find_ends(grid, names, wanted)
    weight = _find_weight(grid, names, ends, wanted)
    filters = {find_column(name, names, "where"): kept for name, kept in options.where.items()}
    rows = matching_rows([(grid.column(i, with_top=not header), v) for i, v in filters.items()])

    def column(index: int) -> pl.Series:
        values = grid.column(index, with_top=not header)
        return values if rows is None else values.gather(rows)

    def place(row: int) -> str:
        return f"Line {grid.lines[header + (row if rows is None else rows[row])]}"

    def title(index: int) -> str:
        return repr(names[index]) if names[index] else f"column {index}"

    ids, source, target = number_nodes(column(ends[0]), column(ends[1]), place)
    if options.layout is None and wanted.source is None and not end_columns(names):
        doubt_guessed_ends(grid, ends, header, ids)
    notes = grid.notes + doubt_other_columns(grid, names, [*ends, weight, *filters])
    if not header and options.header is None and options.layout is None:
        notes += doubt_first_row(grid, ends)
    if weight is not None and wanted.weight is None and header and weight_column(names) is None:
        notes.append(f"{title(weight)} was taken as the weight; `columns.weight` changes that.")
    nodes = ids
    if rows is not None:
        ends_of_all = (as_ids(grid.column(end, with_top=not header).unique()) for end in ends)
        others = pl.concat(ends_of_all).drop_nulls().sort()
        nodes = pl.concat([ids, others]).unique(maintain_order=True)
    weighted = "no weights" if weight is None else f"weights in {title(weight)}"
    return RawGraph(
        nodes=nodes.to_frame("id"),
        spare_nodes=len(nodes) - len(ids),
        ids="ends",
        source=source,
        target=target,
        weight=None if weight is None else as_weights(column(weight), options, place),
        read_as=f"edge list in {grid.format}, {title(ends[0])} to {title(ends[1])}, {weighted}",
        declared_directed=_declared_direction(grid, names, rows),
        notes=notes,
    )


def _has_header(grid: Grid, options: DatasetOptions) -> bool:
    if (told := grid.has_header or options.header) is not None:
        return told
    wanted = options.columns.model_dump().values() if options.columns else []
    named = {name.lower() for name in [*wanted, *options.where] if isinstance(name, str)}
    if any(is_word(cell) and cell.lower() in named for cell in grid.top):
        return True
    positions = [str(index) for index in range(grid.width)]
    if grid.top == ["", *positions[:-1]] or (grid.top == positions and grid.holds_words(0)):
        return True  # pandas numbers the columns that have no names
    if grid.top[-3:] in (["level_0", "level_1", "0"], ["", "", "0"]):
        return True  # a stacked data frame
    seen = {cell for index in (0, 1) for cell in grid.sample(index)}
    if any(map(is_number, grid.top)) or (
        seen.intersection(grid.top[:2]) and not names_ends_plainly(grid.top)
    ):
        return False
    if any(
        is_word(c) and grid.sample(i) and not grid.holds_words(i) for i, c in enumerate(grid.top)
    ):
        return True
    if (ends := end_columns(grid.top)) is None:
        return not grid.top[0] and counts_rows(grid.column(0, with_top=False))
    # Nodes too can be called node1 and node2, or u and v.
    shapes = {_shape(cell) for side in ends for cell in grid.sample(side[0])}
    return _shape(grid.top[ends[0][0]]) not in shapes


def _shape(name: str) -> str:
    return "a" if len(name) == 1 else re.sub(r"\d+$", "0", name)


def _find_ends(grid: Grid, names: Sequence[str], wanted: Columns) -> tuple[int, int]:
    usual = end_columns(names)
    first = 0 if usual or wanted.source is not None else int(_has_row_numbers(grid, names))
    found = []
    for side, (option, given) in enumerate([("source", wanted.source), ("target", wanted.target)]):
        choices = usual[side] if usual else [first + side]
        if given is None and len(choices) > 1:
            raise InputError(
                f"The {option} may be {quote_some(names[i] for i in choices)}. "
                f"Name it in `columns.{option}`."
            )
        found.append(
            choices[0] if given is None else find_column(given, names, f"columns.{option}")
        )
    if found[0] == found[1] or (not wanted.target and names[found[1]].lower() == "weight"):
        raise InputError("It seems to lack a source or a target. Name both in `columns`.")
    return found[0], found[1]


def _has_row_numbers(grid: Grid, names: Sequence[str]) -> bool:
    if grid.width < 3:
        return False
    if names[1] and re.fullmatch(r"|unnamed: 0|#|index|row|no\.?|(edge_?)?id", names[0].lower()):
        return True
    first = grid.column(0, with_top=not any(names))
    if not counts_rows(first):
        return False
    if grid.holds_words(1) or (grid.width > 3 and not grid.holds_words(2) and len(first) > 3):
        return True
    is_path = grid.sample(0)[1:9] == grid.sample(1)[:8]
    if len(first) < 10 or is_path:
        return False
    raise InputError(
        "Its first column counts the rows, so it may hold row numbers or sources. Set `columns` "
        'to {"source": 1, "target": 2} or to {"source": 0, "target": 1}.'
    )


def _find_weight(
    grid: Grid, names: Sequence[str], ends: tuple[int, int], wanted: Columns
) -> int | None:
    if wanted.weight is False:
        return None
    if wanted.weight is not None:
        return find_column(wanted.weight, names, "columns.weight")
    usual = weight_column(["" if i in ends else name for i, name in enumerate(names)])
    if usual is not None:
        return usual if grid.sample(usual) or grid.rest[:, usual].count() else None

    def is_numeric(index: int) -> bool:
        if grid.sample(index):
            return not grid.holds_words(index)
        return not any(names) and bool(grid.top[index]) and not is_word(grid.top[index])

    after = [i for i in range(min(ends), grid.width) if i not in ends and is_numeric(i)]
    choices = [i for i in after if may_be_weight(names[i])] if any(names) else after[:1]
    if len(choices) > 1:
        raise InputError(
            f"The weight may be {quote_some(names[i] for i in choices)}. Name it in "
            "`columns.weight`, or set that to false for no weights."
        )
    return choices[0] if choices else None


def matching_rows(filters: Sequence[tuple[pl.Series, list[str]]]) -> pl.Series | None:
    """The rows that `where` keeps, or None for all."""
    kept = None
    for column, listed in filters:
        values, wanted = as_ids(column), as_ids(pl.Series(listed)).to_list()
        seen = set(values.drop_nulls().unique())
        misspelt = {v.lower() for v in seen.difference(wanted)} & {v.lower() for v in wanted}
        if seen and (misspelt or seen.isdisjoint(wanted)):
            raise InputError(
                f"`where` asks for {quote_some(listed)}, but the column holds "
                f"{quote_some(sorted(seen), 20)}. List the values as they are spelt there."
            )
        kept = values.is_in(wanted) if kept is None else kept & values.is_in(wanted)
    return None if kept is None else kept.arg_true()


def _declared_direction(grid: Grid, names: Sequence[str], rows: pl.Series | None) -> bool | None:
    """KONECT declares it in the first comment, and Gephi in a column."""
    if grid.comments and (konect := re.match(r"%\s*(sym|asym|bip) \w+\s*$", grid.comments[0])):
        if konect[1] == "bip":
            raise InputError("Its two columns number different nodes. Give each node its own id.")
        return konect[1] == "asym"
    if "Type" in names and grid.sample(names.index("Type"))[:1] in (["Directed"], ["Undirected"]):
        column = grid.column(names.index("Type"), with_top=False)
        kinds = (column if rows is None else column.gather(rows)).unique().to_list()
        if len(kinds) > 1:
            raise InputError(
                'It mixes directed and undirected edges. Keep one "Type" with `where`.'
            )
        return kinds == ["Directed"]
    return None
