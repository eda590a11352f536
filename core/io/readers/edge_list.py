"""A table with a row for each edge."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

import polars as pl

from blockmotif.core.io.readers.doubts import doubt_first_row, doubt_guessed_ends
from blockmotif.core.io.readers.edge_rows import EdgeTable, Rows
from blockmotif.core.io.readers.grid import Grid, counts_rows
from blockmotif.core.io.readers.names import (
    end_columns,
    find_column,
    is_synaptic,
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


def read_edge_list(grid: Grid, options: DatasetOptions) -> Iterator[RawGraph]:
    if grid.width < 2:
        raise InputError(
            "It has one column, and an edge list needs two. Separate the cells with commas, "
            "tabs, semicolons or spaces; a list of labels belongs in `nodes`."
        )
    header = _has_header(grid, options)
    names = grid.top if header else [""] * grid.width
    table = EdgeTable(names, cache(partial(grid.column, with_top=not header)), options)
    wanted = options.columns or Columns()
    ends = _find_ends(grid, names, wanted, table.chosen())
    weight = _find_weight(grid, names, ends, wanted, table.chosen())
    notes = list(grid.notes)
    if not header and options.header is None and options.layout is None:
        notes += doubt_first_row(grid, ends)

    def title(index: int) -> str:
        return repr(names[index]) if names[index] else f"column {index}"

    if weight is not None and wanted.weight is None and header and weight_column(names) is None:
        notes.append(f"{title(weight)} was taken as the weight; `columns.weight` changes that.")
    weighted = "no weights" if weight is None else f"weights in {title(weight)}"

    def graph_of(rows: Rows) -> RawGraph:
        def place(row: int) -> str:
            return f"Line {grid.lines[header + rows.place(row)]}"

        sources, targets = (table.column(end) for end in ends)
        ids, source, target = number_nodes(rows.of(sources), rows.of(targets), place)
        if options.layout is None and wanted.source is None and not end_columns(names):
            doubt_guessed_ends(grid, ends, header, ids)
        nodes = ids
        if options.where:
            named = (as_ids(Rows(rows.named).of(end).unique()) for end in (sources, targets))
            nodes = pl.concat([ids, pl.concat(named).drop_nulls().sort()]).unique(
                maintain_order=True
            )
        graph = RawGraph(
            nodes=nodes.to_frame("id"),
            spare_nodes=len(nodes) - len(ids),
            ids="ends",
            source=source,
            target=target,
            weight=None,
            read_as=f"edge list in {grid.format}, {title(ends[0])} to {title(ends[1])}, {weighted}",
            declared_directed=_declared_direction(grid, names, ends, rows),
            notes=notes,
        )
        if weight is not None:
            graph.weight = as_weights(rows.of(table.column(weight)), options, place)
            graph.weight_name = names[weight] or title(weight)
        return table.finished(graph, rows, [*ends, weight])

    return map(graph_of, table.graphs())


def _has_header(grid: Grid, options: DatasetOptions) -> bool:
    if (told := grid.has_header or options.header) is not None:
        return told
    wanted = options.columns.model_dump().values() if options.columns else []
    named = {
        name.lower()
        for name in [*wanted, *options.where, *(options.split_by or [])]
        if isinstance(name, str)
    }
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


def _find_ends(
    grid: Grid, names: Sequence[str], wanted: Columns, chosen: set[int]
) -> tuple[int, int]:
    usual = end_columns(names)
    is_guess = not usual and wanted.source is None and 0 not in chosen
    first = int(is_guess and _has_row_numbers(grid, names))
    free = [index for index in range(first, grid.width) if index not in chosen]
    free = free if len(free) > 1 else [0, 1]
    found = []
    for side, (option, given) in enumerate([("source", wanted.source), ("target", wanted.target)]):
        choices = usual[side] if usual else [free[side]]
        if given is None and len(choices) > 1:
            raise InputError(
                f"The {option} may be {quote_some(names[i] for i in choices)}. "
                f"Name it in `columns.{option}`.",
                {f"columns.{option}": [names[i] for i in choices]},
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
        'to {"source": 1, "target": 2} or to {"source": 0, "target": 1}.',
        {"columns": [{"source": 1, "target": 2}, {"source": 0, "target": 1}]},
    )


def _find_weight(
    grid: Grid, names: Sequence[str], ends: tuple[int, int], wanted: Columns, chosen: set[int]
) -> int | None:
    if wanted.weight is False:
        return None
    if wanted.weight is not None:
        return find_column(wanted.weight, names, "columns.weight")
    usual = weight_column(["" if i in ends else name for i, name in enumerate(names)])
    if usual is not None:
        return usual

    def is_numeric(index: int) -> bool:
        if grid.sample(index):
            return not grid.holds_words(index)
        return not any(names) and bool(grid.top[index]) and not is_word(grid.top[index])

    after = [i for i in range(min(ends), grid.width) if i not in {*ends, *chosen} and is_numeric(i)]
    choices = [i for i in after if may_be_weight(names[i])] if any(names) else after[:1]
    if len(choices) > 1:
        raise InputError(
            f"The weight may be {quote_some(names[i] for i in choices)}. Name it in "
            "`columns.weight`, or set that to false for no weights. If each row is a subject, name "
            "each column after its two nodes, like A.B.",
            {"columns.weight": [*(names[i] for i in choices), False]},
        )
    return choices[0] if choices else None


def _declared_direction(
    grid: Grid, names: Sequence[str], ends: tuple[int, int], rows: Rows
) -> bool | None:
    """KONECT declares it in the first comment, Gephi in a column, and others by pre and post."""
    if grid.comments and (konect := re.match(r"%\s*(sym|asym|bip) \w+\s*$", grid.comments[0])):
        if konect[1] == "bip":
            raise InputError("Its two columns number different nodes. Give each node its own id.")
        return konect[1] == "asym"
    if "Type" in names and grid.sample(names.index("Type"))[:1] in (["Directed"], ["Undirected"]):
        column = grid.column(names.index("Type"), with_top=False)
        kinds = rows.of(column).unique().to_list()
        if len(kinds) > 1:
            raise InputError(
                'It mixes directed and undirected edges. Keep one "Type" with `where`.'
            )
        return kinds == ["Directed"]
    return all(is_synaptic(names[end]) for end in ends) or None
