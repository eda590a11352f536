import numpy as np
import pytest

from blockmotif.core.analyses import values
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs import sliced
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.schema.selection import Selection
from support.graphs import random_cohort


@pytest.mark.parametrize(("most_rows", "cells"), [(99, [0, 1, 2, 4]), (13, [1, 4])])
def test_values_have_a_row_for_each_graph_and_strong_cell(monkeypatch, most_rows, cells):
    monkeypatch.setattr(values, "MOST_ROWS", most_rows)
    monkeypatch.setattr(sliced, "VALUES_AT_ONCE", 13)
    selected = select(random_cohort([4] * 3, blocks=3), Selection(dataset="d"), ["block"])
    counts = count(selected, LocalContext(), weights=True)
    both = np.concatenate([counts.weights, -counts.weights])
    log_p = np.array([np.nan, -2, -1, -9, -3, -9])
    table, notes = values.values_table(
        [counts, counts], lambda some: both[:, some], log_p, {"age": np.tile([7.5, 8.5, 9.5], 2)}
    )
    paths = counts.blocks.cell_paths()
    assert table.rows() == [
        (
            *(side, f"s{row // 2}", f"g{row}", 7.5 + row, *paths[cell][0], *paths[cell][1]),
            *(counts.edges[row, cell], counts.pairs[row, cell], sign * counts.weights[row, cell]),
        )
        for cell in cells
        for side, sign in (("a", 1), ("b", -1))
        for row in range(3)
    ]
    assert [note.values["kept"] for note in notes] == ([2] if len(cells) == 2 else [])
