"""Subnetworks, as lines between blocks on a circle."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.present.figures.canvas import BLUE, INK, MUTED, RED, notice, shorten
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import counted, opening, p_value

_MOST_PANELS, _MOST_LINES, _MOST_LABELS, _MOST_AS_SHAPES = 3, 5000, 70, 300


def components(view: LocalTestsView) -> Figure:
    """Those that are findings, or else the largest."""
    listed = view.result.components.lazy().select("size", "p_value", "rejected").collect()
    if listed.is_empty():
        return notice(f"No {view.noun} passed the threshold.")
    shown = listed.head(min(max(listed["rejected"].sum(), 1), _MOST_PANELS))
    lean, more, less = view.lean()
    cells = view.cell_columns("component", lean=lean.fill_null(0)).with_row_index("cell")
    figure = Figure((4.6, 5.0 * len(shown)))
    for place, (size, p, rejected) in enumerate(shown.rows()):
        axes = figure.add_axes((0, 1 - (place + 0.92) / len(shown), 1, 0.92 / len(shown)))
        own = cells.filter(component=place).sort("log10_p").head(_MOST_LINES)
        ends = np.stack([view.grid.rows, view.grid.columns])[:, own["cell"]]
        sign = np.sign(own["lean"].to_numpy()).astype(int)
        _circle(axes, ends, np.array([INK, RED, BLUE] if rejected else [MUTED] * 3)[sign], view)
        verdict = "" if rejected else ", no finding"
        axes.set_title(f"{counted(size, view.noun)}, p = {p_value(p)} as a whole{verdict}")
        if rejected and more and not place:
            keys = [
                Line2D([], [], c=colour, label=shorten(opening(way), 49))
                for way, colour in [(more, RED), (less, BLUE)]
            ]
            axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(0, 0), borderpad=0)
    return figure


def _circle(axes: Axes, ends: Ints, colours: Array, view: LocalTestsView) -> None:
    blocks, place, degree = np.unique(ends.ravel(), return_inverse=True, return_counts=True)
    angle = np.pi / 2 + 2 * np.pi * (np.arange(len(blocks)) + 0.5) / len(blocks)
    points = np.column_stack([np.cos(angle), np.sin(angle)])
    many = ends.shape[1] > _MOST_AS_SHAPES
    lines = LineCollection(
        list(_curves(*points[place.reshape(ends.shape)])),
        colors=list(colours),
        linewidths=0.4 if many else 1.1,
        alpha=0.4 if many else 0.85,
        rasterized=many,
    )
    axes.add_collection(lines)
    axes.scatter(
        points[:, 0], points[:, 1], s=4 + 46 * degree / degree.max(), c=INK, lw=0, zorder=3
    )
    step = -(-len(blocks) // _MOST_LABELS)
    for start in range(0, len(blocks), step):  # of crowded neighbours, the most connected
        at = start + int(degree[start : start + step].argmax())
        x, y = 1.16 * points[at]
        axes.text(
            x,
            y,
            shorten(view.names.block(view.grid.blocks.paths[blocks[at]]), 24),
            size=7,
            rotation=np.degrees(angle[at]) + 180 * (x < 0),
            rotation_mode="anchor",
            ha="right" if x < 0 else "left",
            va="center",
        )
    longest = max(len(text.get_text()) for text in axes.texts)
    reach = 1.2 + 0.05 * longest
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)
    axes.set_axis_off()


def _curves(source: Floats, target: Floats) -> Floats:
    """Arcs that bow towards the centre; a small ring for a block's connection with itself."""
    t = np.linspace(0, 1, 24)[:, None]
    first, last = source[:, None], target[:, None]
    arcs = (1 - t) ** 2 * first + t * (1 - t) * 0.5 * (first + last) + t**2 * last
    rings = 1.06 * first + 0.06 * np.hstack([np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)])
    return np.where((first == last).all(axis=2, keepdims=True), rings, arcs)
