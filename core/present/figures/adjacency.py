"""One graph's matrix as it was read, so that a misread file shows at a glance."""

from math import ceil

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from blockmotif.core.arrays import Array
from blockmotif.core.dataset import Edges, Graph
from blockmotif.core.present.figures.canvas import BLUE, INK, RED, SKY, WHITE, render, shorten

_MOST_SQUARES = 400  # a side; more nodes than this share squares
_MOST_NAMES = 24
_EDGES_AT_ONCE = 2**22
_STRENGTH = LinearSegmentedColormap.from_list("strength", ["#d6eaf7", SKY, BLUE, INK])
_SIGNED = LinearSegmentedColormap.from_list("signed", [RED, WHITE, BLUE])


def draw_adjacency(graph: Graph, *, directed: bool) -> bytes:
    """A PNG, with the nodes in the order of their table."""
    ids = graph.scan_nodes().collect().to_series().to_list()
    per_square = max(1, ceil(len(ids) / _MOST_SQUARES))
    weights = summed_weights(graph.load_edges(), len(ids), per_square, directed=directed)
    return render(lambda: _figure(weights, ids, per_square, directed), "png", dpi=250)


def summed_weights(edges: Edges, nodes: int, per_square: int, *, directed: bool) -> Array:
    side, square = max(1, ceil(nodes / per_square)), np.arange(nodes) // per_square
    sums = np.zeros(side * side)
    for start in range(0, len(edges), _EDGES_AT_ONCE):
        some = edges.keep(slice(start, start + _EDGES_AT_ONCE))
        rows, columns = some.at_ends(square)
        sums += np.bincount(rows * side + columns, some.weight, len(sums))
    matrix = sums.reshape(side, side)
    return matrix if directed else matrix + matrix.T


def _figure(weights: Array, ids: list[str], per_square: int, directed: bool) -> Figure:
    figure = Figure((3.5, 3))
    axes = figure.add_axes((0, 0, 3 / 3.5, 1))
    end = len(weights) * per_square
    image = axes.imshow(
        np.ma.masked_equal(weights, 0),
        cmap=_SIGNED if weights.min() < 0 else _STRENGTH,
        norm=_scale(weights[weights != 0]),
        extent=(0, end, end, 0),
        interpolation="nearest",
    )
    named = np.arange(0, len(ids), 1 if len(ids) <= _MOST_NAMES else ceil(len(ids) / 12))
    names = [shorten(ids[row], 16) for row in named]
    axes.set_xticks(named + 0.5, names, rotation=90)
    axes.set_yticks(named + 0.5, names)
    axes.spines[:].set_visible(True)
    if directed:
        axes.set(ylabel="From", xlabel="To")
    label = "Weight" if per_square == 1 else f"Weight, summed over {per_square} nodes a side"
    bar = figure.colorbar(image, figure.add_axes((0.89, 0.25, 0.025, 0.5)), label=label)
    bar.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    return figure


def _scale(weights: Array) -> Normalize:
    least, most = weights.min(initial=np.inf), np.abs(weights).max(initial=0) or 1
    if least < 0:
        return Normalize(-most, most)
    return LogNorm(least, most) if most > 100 * least else Normalize(0, most)
