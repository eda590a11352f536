"""A table with a row for each graph, and a column for each edge, named like A.B."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.names import (
    is_margin_name,
    plain_names,
    session_column,
    subject_column,
)
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.values import as_ids, as_labels, is_number, require_finite
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

_ARROWS = ("->", "\N{RIGHTWARDS ARROW}")
_LINKS = ("<->", *_ARROWS, "_to_", " to ", "--", "__", "..", " - ", *"|~:/.-_ ,")


@dataclass(frozen=True)
class Pairs:
    columns: list[int]
    nodes: pl.DataFrame
    source: Array
    target: Array
    link: str


def find_pairs(grid: Grid, options: DatasetOptions) -> Pairs | None:
    told = options.layout == "wide"
    if options.layout and not told:
        return None
    pairs = _pairs(tuple(grid.top)) or _pairs(_without_prefix(tuple(grid.top)))
    if told and not pairs:
        raise InputError("Its columns do not name pairs of nodes. Name each like A.B, or A--B.")
    if pairs and not told:
        if set(grid.top[1:]).intersection(grid.sample(0)):
            return None  # a matrix of nodes that are named like 1_2
        is_square = len(grid.rest) == grid.width and len(pairs.columns) == grid.width
        if is_square:
            raise InputError(
                'Its columns may name nodes or edges. Set `layout` to "matrix" or "wide".',
                {"layout": ["matrix", "wide"]},
            )
    return pairs


@lru_cache(1)
def _without_prefix(names: tuple[str, ...]) -> tuple[str, ...]:
    """Such as the fc_ of fc_A_B, or the X that R puts before 1.2."""
    starts = Counter(
        found[0] for name in names if (found := re.match(r"X(?=\d)|[^\W_]+[\W_]+", name))
    )
    prefix = starts.most_common(1)[0][0] if starts else ""
    link = "--" if prefix == "X" else "."  # 1.2 alone is a number
    return tuple(name.removeprefix(prefix).replace(".", link) for name in names)


@lru_cache(2)
def _pairs(names: tuple[str, ...]) -> Pairs | None:
    if len(names) < 3:
        return None
    header = "\n".join(names)
    found = [(link, _ends(names, link)) for link in _LINKS if header.count(link) > 2]
    link, ends = max(found, key=lambda each: len(each[1]), default=("", {}))
    sources, targets = ({pair[side] for pair in ends.values()} for side in (0, 1))
    # In L_front, R_front, L_back... no part stands on both sides.
    if len(ends) < min(max(3, len(names) / 4), 10) or 3 * len(sources & targets) < len(
        sources | targets
    ):
        return None
    spelt = as_ids(pl.Series([end for pair in ends.values() for end in pair]))
    ids = spelt.unique(maintain_order=True)
    source, target = spelt.cast(pl.Enum(ids)).to_physical().to_numpy().reshape(-1, 2).T.copy()
    return Pairs(list(ends), ids.to_frame("id"), source, target, link)


def _ends(names: tuple[str, ...], link: str) -> dict[int, tuple[str, str]]:
    """Nodes' names may hold the link too, so a column is cut where both parts recur most."""
    pattern = re.compile(re.escape(link))
    cuts = [
        [(name[: at.start()].strip(), name[at.end() :].strip()) for at in pattern.finditer(name)]
        for name in ("" if is_number(name) or len(name) > 1000 else name for name in names)
    ]
    seen = Counter(end for each in cuts for cut in each for end in cut if end)
    best = {
        index: max(each, key=lambda cut: sorted(seen[end] for end in cut))
        for index, each in enumerate(cuts)
        if each
    }
    degree = Counter(end for pair in best.values() for end in pair if end)
    ends = {i: pair for i, pair in best.items() if min(degree[end] for end in pair) > 1}
    nodes = {end for pair in ends.values() for end in pair}
    if 2 * len(ends) >= len(nodes) * (len(nodes) - 1):
        return ends  # every pair is there, so ACC.volume is no edge
    return {i: pair for i, pair in best.items() if all(pair) and nodes.intersection(pair)}


def read_wide(pieces: Iterable[Grid], pairs: Pairs, options: DatasetOptions) -> Iterator[RawGraph]:
    """A long table comes in pieces, each below the same header."""
    layer, taken, empty = 0, Counter[str](), list[int]()
    last = None
    for grid in pieces:
        if grid.ragged:
            raise InputError(f"{grid.ragged}. Write every row in full.")

        def place(row: int, column: int, grid: Grid = grid) -> str:
            return f"Line {grid.lines[row + 1]}, column {grid.top[pairs.columns[column]]!r}"

        weights, _ = grid.numbers(pairs.columns, options, place, with_top=False)
        for row, attributes in enumerate(_attributes(grid, pairs)):
            layer += 1
            weight = np.ascontiguousarray(weights[row])
            if np.isnan(weight).all():
                empty.append(grid.lines[row + 1])
                continue
            weight[(pairs.source == pairs.target) & ~np.isfinite(weight)] = 1
            label = _label(attributes) or str(layer)
            taken[label] += 1
            if last:
                yield last
            last = RawGraph(
                nodes=pairs.nodes,
                ids="listed",
                source=pairs.source,
                target=pairs.target,
                weight=require_finite(weight, options, lambda i, row=row: place(row, i)),  # type: ignore[misc]
                read_as=f"a row for each graph and a column for each edge in {grid.format}",
                declared_directed=True if pairs.link in _ARROWS else None,
                layer=layer,
                label=label if taken[label] == 1 else f"{label}_{taken[label]}",
                attributes=attributes,
            )
    if last is None:
        raise InputError("It holds names but no weights. Check that the export finished.")
    if empty:
        last.notes.append(
            f"{len(empty):,} row(s) without weights, from line {empty[0]}, were skipped."
        )
    yield last


def _attributes(grid: Grid, pairs: Pairs) -> list[dict[str, str]]:
    others = sorted(set(range(grid.width)).difference(pairs.columns))
    if others[:1] == [0] and not grid.top[0] and not grid.holds_words(0):
        others = others[1:]  # row numbers
    names = plain_names([grid.top[index] or "id" for index in others])
    columns = as_labels([grid.rest.to_series(index) for index in others])
    rows = zip(*columns, strict=True) if columns else [()] * len(grid.rest)
    return [{n: v for n, v in zip(names, row, strict=True) if v is not None} for row in rows]


def _label(attributes: dict[str, str]) -> str:
    names = tuple(attributes)
    if (subject := subject_column(names)) is None:
        return ""
    if is_margin_name(attributes[subject]):
        raise InputError(f"Its row {attributes[subject]!r} is no subject. Remove it.")
    return "_".join(attributes[name] for name in (subject, session_column(names)) if name)
