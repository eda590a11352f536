"""Models and their probabilities, as matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm, LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure

from blockmotif.core.arrays import Bools, Ints
from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.figures.canvas import INK, RED, WHITE, notice, plain_log_ticks
from blockmotif.core.present.figures.matrix import Panel, panels
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.view import View
from blockmotif.core.present.words import opening

_WITHIN, _BETWEEN = colormaps["Blues"], colormaps["Oranges"]
_MOST_NUMBERED = 16  # blocks
TIE_LEGEND = [("Tied, within", _WITHIN(0.55)), ("Tied, between", _BETWEEN(0.45)), ("Free", WHITE)]


def model(view: LocalTestsView) -> Figure:
    cells = view.cell_columns("part")
    figure, (panel,) = panels(view.grid)
    paint_ties(panel, cells["index"].to_numpy(), (cells["part"] == "within").to_numpy())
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
    titles = view.matrices()
    columns = view.cells().select(each.alias(str(n)) for n, each in enumerate(titles.values()))
    matrices = dict(zip(titles, columns.collect(), strict=True))
    if not any(column.count() for column in matrices.values()):
        return notice(f"This result does not hold each connection's {view.measure.name}.")
    logged = view.spec["measure"] == "log_mean_weight" and not view.by_contrast
    return heatmaps(view.grid, matrices, opening(view.value_name), ratio_scale=not logged)[0]


def truth(view: View[Any]) -> Figure:
    cells, depth = view.table("truth"), len(view.spec["model"]["levels"])
    sources, targets = (
        cells[end]
        .cast(pl.String)
        .str.splitn(PATH_SEPARATOR, depth)
        .struct.unnest()
        .select(pl.concat_list(pl.all()))
        .to_series()
        for end in ("from", "to")
    )
    grid = Grid.of(
        sources, targets, view.result.directed, view.labels, view.spec["model"]["levels"]
    )
    figure, (panel,) = heatmaps(grid, {"True probabilities": cells["probability"]})
    rows, columns = np.nonzero(grid.spread(cells["changed"].to_numpy(), False))
    size = min(max(0.5 * panel.cell_points, 3), 8)
    panel.axes.plot(columns + 0.5, rows + 0.5, "o", ms=size, mfc=RED, mec=WHITE, mew=0.6)
    if len(rows):
        panel.legend([("Changed cell", RED)])
    return figure


def heatmaps(
    grid: Grid,
    columns: Mapping[str, pl.Series],
    label: str = "Edge probability",
    *,
    ratio_scale: bool = True,
) -> tuple[Figure, list[Panel]]:
    """Matrices on one colour scale: about 0 if values have signs, and logarithmic if they span
    orders of magnitude. Values that are logarithms already are on no `ratio_scale`."""
    figure, made = panels(grid, len(columns), across=3 if len(columns) == 3 else 2)
    values = pl.concat(each.cast(float) for each in columns.values()).drop_nulls().to_numpy()
    positive = values[values > 0]
    top = positive.max() if positive.size else 1.0
    colours, norm, wide = "YlGnBu", Normalize(0, top), False
    if not ratio_scale:
        norm = Normalize(values.min(), values.max())
    elif (values < 0).any():
        colours, norm = "RdBu_r", CenteredNorm(0, np.abs(values).max())
    elif wide := bool(positive.size and np.median(positive) < top / 10):
        norm = LogNorm(positive.min(), top)
    for panel, (title, column) in zip(made, columns.items(), strict=True):
        matrix = grid.spread(column.cast(float).to_numpy(), np.nan)
        mesh = panel.paint(np.where(matrix != 0, matrix, np.nan), norm=norm, cmap=colours)
        panel.title(title)
    bar = figure.colorbar(mesh, cax=made[-1].beside(), label=label)
    bar.outline.set_linewidth(0.4)
    if wide:
        plain_log_ticks(bar.ax.yaxis, np.log10(top / positive.min()))
    return figure, made
