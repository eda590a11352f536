"""Found blocks as a matrix, and each motif's copies side by side."""

import numpy as np
import polars as pl
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from blockmotif.core.present.figures.canvas import shorten
from blockmotif.core.present.figures.fits import heatmaps
from blockmotif.core.present.figures.matrix import Panel
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.kinds.discovery import DiscoveryView

_MOST_MOTIFS, _MOST_COPIES = 8, 6
_PAGE, _GAP, _TITLE = 6.5, 0.3, 0.55  # inches


def matrix(view: DiscoveryView) -> Figure:
    grid, density = _densities(view)
    return heatmaps(grid, {"": density}, "Density")[0]


def motifs(view: DiscoveryView) -> Figure:
    """A row shares a colour scale. A block that a copy lacks is blank there."""
    grid, density = _densities(view)
    whole = np.pad(grid.spread(density.to_numpy(), np.nan), (0, 1), constant_values=np.nan)
    shown = [copies[:_MOST_COPIES] for copies in view.result.model.motifs.values()][:_MOST_MOTIFS]
    across = max(map(len, shown))
    inches = min(_PAGE / across - _GAP, 2.9 if len(shown) == 1 else 1.8)
    width, height = across * (inches + _GAP), len(shown) * (inches + _TITLE)
    figure = Figure((width, height))
    for row, copies in enumerate(shown):
        places = [[" ".join(path[len(copy) :])] for copy in copies for path in view.blocks_of(copy)]
        inner = Grid.of(places, places, grid.blocks.directed)
        tables = []
        for copy in copies:
            paths = ((*copy, *place.split()) for (place,) in inner.blocks.paths)
            blocks = [grid.blocks.index.get(path, -1) for path in paths]
            tables.append(whole[np.ix_(blocks, blocks)])
        norm = PowerNorm(0.5, 0, np.nanmax(tables, initial=1e-12))
        for column, (copy, table) in enumerate(zip(copies, tables, strict=True)):
            corner = column / across, 1 - (row * (inches + _TITLE) + inches) / height
            axes = figure.add_axes((*corner, inches / width, inches / height))
            panel = Panel(axes, inner, inches, row_labels=column == 0)
            mesh = panel.paint(table, norm=norm, cmap="YlGnBu")
            panel.title(shorten(f"Motif {row + 1}: {view.names.block(copy)}", int(13 * inches)))
        figure.colorbar(mesh, cax=panel.beside(), label="Density").outline.set_linewidth(0.4)
    return figure


def _densities(view: DiscoveryView) -> tuple[Grid, pl.Series]:
    cells = view.result.matrix.frame
    grid = Grid.of(cells["from"], cells["to"], view.names.directed, view.labels, view.result.levels)
    return grid, (cells["edges"] / cells["pairs"]).fill_nan(None)
