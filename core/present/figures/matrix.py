"""A matrix of blocks against blocks, with its hierarchy marked."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from blockmotif.core.arrays import Array, Bools, Ints
from blockmotif.core.present.figures.canvas import (
    FONT_SIZE,
    INK,
    MUTED,
    WHITE,
    legend_above,
    shorten,
)
from blockmotif.core.present.grid import MOST_DOTS, Grid

_SMALLEST_FONT = 5.0
_BAND = 13.0  # points that each level of metablocks takes beside the matrix
_MOST_DRAWN_AS_SHAPES = 20  # blocks; a larger matrix is a picture, which keeps an SVG small
_MOST_DRAWN_AS_MESH = 100  # blocks; beyond, there is no room for rules between cells


@dataclass(frozen=True)
class Category:
    label: str
    cells: Bools
    colour: str
    mark: str | None = None
    """A marker, so that the category does not rest on colour alone."""
    finding: bool = False


class Panel:
    """One matrix of a figure. Block labels go left and below, metablocks above and right."""

    def __init__(self, axes: Axes, grid: Grid, inches: float, *, row_labels: bool) -> None:
        self.axes, self.grid, self.size = axes, grid, len(grid.blocks)
        self.cell_points = 72 * inches / self.size
        axes.set(xlim=(0, self.size), ylim=(self.size, 0), xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=INK, zorder=4)
        self.bands = self._mark_metablocks()
        self.headroom = self.bands + 5
        self._label_blocks(row_labels)

    def paint(self, values: Array, **colouring: Any) -> Any:
        """`values` is a matrix of numbers, or of colours."""
        if self.size > _MOST_DRAWN_AS_MESH:
            shown = _pooled(values, np.nanmean, np.nan) if values.ndim == 2 else _sampled(values)
            extent = (0, self.size, self.size, 0)
            return self.axes.imshow(
                shown, aspect="auto", interpolation="none", extent=extent, **colouring
            )
        rules = WHITE if self.cell_points > 5 else "none"
        picture = self.size > _MOST_DRAWN_AS_SHAPES
        return self.axes.pcolormesh(
            values, rasterized=picture, edgecolors=rules, linewidth=0.4, **colouring
        )

    def paint_categories(self, categories: Sequence[Category]) -> None:
        # Where several cells share a dot, a finding shows.
        ordered = sorted(categories, key=lambda category: category.finding)
        codes = np.zeros(len(self.grid.rows), np.int8)
        for code, category in enumerate(ordered, 1):
            codes[category.cells] = code
        matrix = self.grid.spread(codes, 0)
        palette = to_rgba_array([WHITE, *(each.colour for each in ordered)])
        self.paint(palette[_pooled(matrix, np.max, 0)])
        for code, category in enumerate(ordered, 1):
            if category.finding or self.size <= _MOST_DRAWN_AS_MESH:
                self._mark(category, *np.nonzero(matrix == code))

    def title(self, text: str) -> None:
        self.axes.set_title(shorten(text, 40), pad=self.headroom + 1, y=1)
        self.headroom += 16

    def legend(self, entries: Sequence[tuple[str, Any]], columns: int = 2) -> None:
        keys = [
            Patch(label=shorten(text, 49), fc=colour, ec=MUTED, lw=0.4) for text, colour in entries
        ]
        legend_above(self.axes, keys, columns=columns, points=self.headroom + 2)

    def beside(self) -> Axes:
        """Narrow axes to the right, for a colour bar."""
        width = self.size * self.cell_points
        return self.axes.inset_axes((1 + (self.bands + 9) / width, 0.15, 7 / width, 0.7))

    def write(self, x: float, y: float, text: str, **style: Any) -> Any:
        return self.axes.text(x, y, text, rotation_mode="anchor", **style)

    def _mark(self, category: Category, rows: Ints, columns: Ints) -> None:
        if self.cell_points >= 7 and category.mark:
            colour = WHITE if category.finding else MUTED
            size = min(0.36 * self.cell_points, 7)
            style = {
                "marker": category.mark,
                "ms": size,
                "mec": colour,
                "mfc": "none",
                "mew": size / 6,
            }
        elif self.cell_points < 2.5 and category.finding and len(rows) <= self.size:
            # A few findings among very many cells would be specks at their true size.
            style = {"marker": "s", "ms": 3, "color": category.colour, "mew": 0}
        else:
            return
        self.axes.plot(columns + 0.5, rows + 0.5, linestyle="", zorder=5, clip_on=False, **style)  # type: ignore[arg-type]

    def _label_blocks(self, row_labels: bool) -> None:
        """Label every block if there is room, and otherwise evenly spaced ones."""
        crowded = self.cell_points < _SMALLEST_FONT
        step = ceil(14 / self.cell_points) if crowded else 1
        size = min(
            FONT_SIZE, max(_SMALLEST_FONT, 0.8 * step * self.cell_points), 7 if crowded else 99
        )
        labels = {
            i: shorten(self.grid.label(self.grid.blocks.paths[i][-1]))
            for i in range(0, self.size, step)
        }
        upright = max(map(len, labels.values())) * 0.7 * size < step * self.cell_points
        below = (
            {"ha": "center", "va": "top"}
            if upright
            else {"ha": "right", "va": "center", "rotation": 90}
        )
        gap = 3.5 / self.cell_points
        for block, label in labels.items():
            self.write(block + 0.5, self.size + gap, label, size=size, **below)
            if row_labels:
                self.write(-gap, block + 0.5, label, size=size, ha="right", va="center")
        if self.grid.blocks.directed and row_labels:
            style = {"size": 6.5, "c": MUTED, "ha": "right", "va": "top", "style": "italic"}
            self.write(-gap, self.size + gap, "rows: from\ncolumns: to", **style)
        if crowded:
            middles = [block + 0.5 for block in labels]
            ticks = [[(m, self.size), (m, self.size + gap / 2)] for m in middles]
            self._lines(ticks + [[(0, m), (-gap / 2, m)] for m in middles if row_labels], 0.5)

    def _mark_metablocks(self) -> float:
        """Rule off and name the metablocks that are wide enough. Returns the points used above."""
        used = 0.0
        for depth in range(len(self.grid.blocks.paths[0]) - 1, 0, -1):
            runs = list(self._metablocks(depth))
            if self.size * self.cell_points / len(runs) < 6:
                continue
            cuts = [start for _, start, _ in runs[1:]]
            rules = [[(0, c), (self.size, c)] for c in cuts] + [
                [(c, 0), (c, self.size)] for c in cuts
            ]
            self._lines(rules, (1.0 if len(runs) < 10 else 0.5) / depth)
            self._name_metablocks(runs, (used + 3) / self.cell_points)
            used += _BAND
        return used

    def _metablocks(self, depth: int) -> Iterator[tuple[str, int, int]]:
        start = 0
        for path, members in groupby(self.grid.blocks.paths, lambda path: path[:depth]):
            end = start + len(list(members))
            label = self.grid.label(path[-1])
            if len(label) < 3 and self.grid.levels:  # such as L or 2, which say little alone
                full = f"{self.grid.label(self.grid.levels[depth - 1])} {label}"
                label = (
                    full
                    if (end - start) * self.cell_points > 0.62 * FONT_SIZE * len(full)
                    else label
                )
            yield label, start, end
            start = end

    def _name_metablocks(self, runs: list[tuple[str, int, int]], out: float) -> None:
        inset, bars = 1 / self.cell_points, []
        for label, start, end in runs:
            bars += [[(start + inset, -out), (end - inset, -out)]]
            bars += [[(self.size + out, start + inset), (self.size + out, end - inset)]]
            room = (end - start) * self.cell_points
            size = FONT_SIZE if room > 0.62 * FONT_SIZE * len(label) else 6
            if (most := int(room / (0.6 * size))) >= min(len(label), 4):
                text, middle = shorten(label, most), (start + end) / 2
                style = {"size": size, "ha": "center", "va": "baseline"}
                self.write(middle, -out - 3 * inset, text, **style)
                turned = {"rotation": -90} if len(text) > 1 else {"ha": "left", "va": "center"}
                self.write(self.size + out + 3 * inset, middle, text, **style | turned)
        self._lines(bars, 1.2)

    def _lines(self, segments: Sequence[Sequence[tuple[float, float]]], width: float) -> None:
        lines = LineCollection(segments, colors=INK, linewidths=width, clip_on=False, zorder=4)
        self.axes.add_collection(lines, autolim=False)


def _pooled(matrix: Array, combine: Callable[..., Array], blank: float) -> Array:
    """No finer than a page can show."""
    if (step := ceil(len(matrix) / MOST_DOTS)) == 1:
        return matrix
    padded = np.pad(matrix, (0, -len(matrix) % step), constant_values=blank)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-blank squares
        return combine(padded.reshape(-1, step, len(padded) // step, step), axis=(1, 3))


def _sampled(colours: Array) -> Array:
    step = ceil(len(colours) / MOST_DOTS)
    return colours[::step, ::step]


def panels(grid: Grid, count: int = 1, *, across: int = 2) -> tuple[Figure, list[Panel]]:
    """Matrices in rows, each large enough for its blocks, up to the width of a page."""
    size, across = len(grid.blocks), min(count, across)
    inches = min(max(2.0, 1.4 + 0.16 * size), 6.0, 6.0 / across + 0.01 * min(size, 100))
    bands = _BAND / 72 * (len(grid.blocks.paths[0]) - 1)
    longest = max(len(shorten(grid.label(path[-1]))) for path in grid.blocks.paths)
    right, down = inches + bands + 0.25, inches + bands + 0.5 + 0.07 * longest
    width, height = across * right, ceil(count / across) * down
    figure = Figure((width, height), dpi=max(72, 1.5 * min(size, MOST_DOTS) / inches))
    made = []
    for index in range(count):
        row, column = divmod(index, across)
        left, bottom = column * right / width, 1 - (row * down + inches) / height
        axes = figure.add_axes((left, bottom, inches / width, inches / height))
        made.append(Panel(axes, grid, inches, row_labels=column == 0))
    return figure, made
