"""Models and their probabilities, as matrices."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure

from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.figures.canvas import INK, RED, WHITE, plain_log_ticks
from blockmotif.core.present.figures.matrix import Panel, panels
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.local_tests import LocalTestsView

_WITHIN, _BETWEEN = colormaps["Blues"], colormaps["Oranges"]
_MOST_NUMBERED = 16  # blocks
TIE_LEGEND = [("Tied, within", _WITHIN(0.55)), ("Tied, between", _BETWEEN(0.45)), ("Free", WHITE)]


def model(view: LocalTestsView) -> Figure:
    cells = view.table("cells")
    figure, (panel,) = panels(view.grid)
    paint_ties(panel, cells["group"].to_numpy(), (cells["part"] == "within").to_numpy())
    panel.legend(TIE_LEGEND, columns=3)
    return figure


def paint_ties(panel: Panel, group: Ints, within: Bools) -> None:
    """Cells of one group share a shade, so that copies show the same pattern."""
    tied = np.bincount(group)[group] > 1
    place = np.zeros(len(group))
    for part in (tied & within, tied & ~within):
        place[part] = np.unique(group[part], return_inverse=True)[1]
    shade = 0.18 + 0.7 * ((0.3 + place * 0.618034) % 1)  # the golden ratio keeps neighbours apart
    colours = np.where(within[:, None], _WITHIN(shade), _BETWEEN(0.85 * shade))
    colours[~tied] = to_rgba(WHITE)
    panel.paint(panel.grid.spread(colours, 1))
    if panel.size > _MOST_NUMBERED:
        return
    for (row, column), cell in np.ndenumerate(panel.grid.spread(np.arange(len(group)), -1)):
        if cell >= 0 and tied[cell]:
            ink = WHITE if colours[cell, :3].mean() < 0.55 else INK
            style = {
                "size": min(8, 0.38 * panel.cell_points),
                "ha": "center",
                "va": "center_baseline",
            }
            panel.write(column + 0.5, row + 0.5, str(group[cell]), c=ink, in_layout=False, **style)


def probabilities(view: LocalTestsView) -> Figure:
    return _heatmaps(view.grid, view.matrices())[0]


def truth(view: LocalTestsView) -> Figure:
    cells, depth = view.table("truth"), len(view.spec["model"]["levels"])
    ends = [
        [name.split(PATH_SEPARATOR, depth - 1) for name in cells[end]] for end in ("from", "to")
    ]
    grid = Grid.of(ends[0], ends[1], view.result.directed)
    figure, (panel,) = _heatmaps(grid, {"True probabilities": cells["probability"]})
    rows, columns = np.nonzero(grid.spread(cells["changed"].to_numpy(), False))
    size = min(max(0.5 * panel.cell_points, 3), 8)
    panel.axes.plot(columns + 0.5, rows + 0.5, "o", ms=size, mfc=RED, mec=WHITE, mew=0.6)
    if len(rows):
        panel.legend([("Changed cell", RED)])
    return figure


def _heatmaps(grid: Grid, columns: Mapping[str, pl.Series]) -> tuple[Figure, list[Panel]]:
    """Matrices on one colour scale, which is logarithmic if the values span orders of magnitude."""
    figure, made = panels(grid, len(columns))
    matrices: list[Floats] = [grid.spread(each.to_numpy(), np.nan) for each in columns.values()]
    positive = np.concatenate([matrix[matrix > 0] for matrix in matrices])
    top = positive.max() if positive.size else 1.0
    wide = positive.size and np.median(positive) < top / 10
    norm = LogNorm(positive.min(), top) if wide else Normalize(0, top)
    colours = colormaps["YlGnBu"]
    for panel, title, matrix in zip(made, columns, matrices, strict=True):
        mesh = panel.paint(np.where(matrix > 0, matrix, np.nan), norm=norm, cmap=colours)
        panel.title(title)
    bar = figure.colorbar(mesh, cax=made[-1].beside(), label="Edge probability")
    bar.outline.set_linewidth(0.4)
    if wide:
        plain_log_ticks(bar.ax.yaxis, np.log10(top / positive.min()))
    return figure, made
