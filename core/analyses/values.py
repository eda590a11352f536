"""The table `values`: what was tested, in a row for each subject and cell."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from blockmotif.core.analyses.columns import Column, frame
from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.graphs.blocks import PATH_SEPARATOR, Counts
from blockmotif.core.graphs.sliced import cell_slices, of_cells
from blockmotif.schema.notes import Note, note

MOST_ROWS = 10_000_000


def values_table(
    sides: Sequence[Counts],
    values_of: Callable[[Ints], Floats],
    log_p: Floats,
    per_row: Mapping[str, Sequence[str] | Floats] | None = None,
    **per_cell: Array,
) -> tuple[pl.DataFrame, list[Note]]:
    """`values_of` gives some cells' values, with a row for each row of the sides in turn.
    `per_row` and `per_cell` are further columns.

    Cells in which nobody has a pair are left out. Past `MOST_ROWS` only those of least `log_p`
    stay, and a note says so. Labels are coded and counts narrow, for about 16 bytes a row.
    """
    height = sum(len(side.names) for side in sides)
    cells = np.flatnonzero(sum(_pairs(side) for side in sides))
    notes = []
    if len(cells) > (most := max(1, MOST_ROWS // height)):
        notes = [note("values_cut", kept=most, cells=len(cells), most_rows=MOST_ROWS)]
        cells = np.sort(cells[np.argsort(log_p[cells], kind="stable")[:most]])

    slices = list(cell_slices((height, len(cells))))
    values = np.empty((len(cells), height))
    for some in slices:
        values[some] = values_of(cells[some]).T

    def narrow(name: str) -> Array:
        def read(some: Ints) -> Array:
            parts = [of_cells(getattr(side, name), some) for side in sides]
            dtype = np.min_scalar_type(max(part.max() for part in parts))
            return np.concatenate(parts, dtype=dtype, casting="unsafe").T

        return np.concatenate([np.empty(0, np.uint8), *(read(cells[x]) for x in slices)], axis=None)

    def by_row(labels: Iterable[str] | Floats) -> Column:
        if isinstance(labels, np.ndarray) and labels.dtype.kind in "fiu":
            return np.tile(labels, len(cells))
        return _coded(labels, lambda codes: np.tile(codes, len(cells)))

    def by_cell(ends: Ints) -> pl.Series:
        paths = map(PATH_SEPARATOR.join, sides[0].blocks.paths)
        return _coded(paths, lambda codes: codes[ends[cells]].repeat(height))

    source, target = sides[0].blocks.ends
    side_names = (name for name, side in zip("ab", sides, strict=False) for _ in side.names)
    table = frame(
        **({"side": by_row(side_names)} if len(sides) > 1 else {}),
        subject=by_row(subject for side in sides for subject in side.subjects),
        graph=by_row(name for side in sides for name in side.names),
        **{name: by_row(each) for name, each in (per_row or {}).items()},
        **{name: each[cells].repeat(height) for name, each in per_cell.items()},
        **{"from": by_cell(source), "to": by_cell(target)},
        edges=narrow("edges"),
        pairs=narrow("pairs"),
        value=values.ravel(),
    )
    return table, notes


def _pairs(counts: Counts) -> Ints:
    shared = isinstance(counts.pairs, np.ndarray) and not counts.pairs.strides[0]
    return np.asarray(counts.pairs[0] if shared else counts.pairs.sum(axis=0))


def _coded(labels: Iterable[str], spread: Callable[[Array], Array]) -> pl.Series:
    texts = pl.Series(list(labels), dtype=pl.String)
    coded = texts.cast(pl.Enum(texts.unique(maintain_order=True)))
    return pl.Series(spread(coded.to_physical().to_numpy())).cat.to(coded.dtype)
