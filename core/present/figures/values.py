"""Each subject's value, for the tests with the smallest p-values."""

from math import ceil
from textwrap import fill

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from blockmotif.core.present.figures.canvas import (
    GREY,
    INK,
    SERIES,
    legend_above,
    notice,
    shorten,
)
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import opening, p_value

_MOST_PANELS, _ACROSS, _MOST_LEVELS = 6, 3, 12
_MOST_JOINED, _MOST_AS_SHAPES = 100, 500  # subjects, and points


def values(view: LocalTestsView) -> Figure:
    shown = view.strongest(_MOST_PANELS) or view.strongest(_ACROSS, rejected=False)
    if not shown:
        return notice(f"No {view.noun} could be tested.")
    across, down = min(len(shown), _ACROSS), ceil(len(shown) / _ACROSS)
    figure = Figure((2.1 * across, 2.6 * down - 0.9))
    layout = figure.add_gridspec(
        down, across, left=0, right=1, top=1, bottom=0, hspace=0.75, wspace=0.36
    )
    for place, finding in enumerate(shown):
        axes = figure.add_subplot(layout[place])
        points, x_label = view.subject_values(finding.record)
        keys = _panel(axes, points.drop_nulls("value"))
        verdict = "" if finding.rejected else ", no finding"
        name = fill(shorten(finding.claim.connection, 56), 30)
        axes.set_title(
            f"{name}\np = {p_value(10**finding.log10_p, finding.log10_p)}{verdict}", size=7.5
        )
        axes.set(
            xlabel=shorten(x_label),
            ylabel=fill(opening(view.value_name), 24) * (place % across == 0),
        )
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if len(keys) > 1 and not place:
            legend_above(axes, keys, points=40)
    return figure


def _panel(axes: Axes, points: pl.DataFrame) -> list[Line2D]:
    """Values against `x`: a number, or levels in their order. A `series` has its own colour."""
    if numeric := points["x"].dtype.is_numeric():
        points = points.with_columns(at=pl.col("x"))
    else:
        points = _placed(axes, points)
    keys = []
    by_series = points.group_by("series", maintain_order=True)
    for ((name,), own), (colour, marker) in zip(by_series, SERIES, strict=False):
        x, y = own["at"].to_numpy(), own["value"].to_numpy()
        many = len(own) > _MOST_AS_SHAPES
        style = {"ms": 1.2 if many else 3, "mew": 0, "alpha": 0.25 if many else 0.7}
        axes.plot(x, y, marker, c=colour, rasterized=many, **style)  # type: ignore[arg-type]
        keys.append(Line2D([], [], c=colour, marker=marker, label=shorten(name)))
        if numeric and np.ptp(x):
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, np.polynomial.Polynomial.fit(x, y, 1)(ends), c=colour)
        elif not numeric:
            means = own.group_by("x").agg(pl.first("centre", "reach"), pl.mean("value"))
            centre, reach, mean = means.drop("x").to_numpy().T
            axes.hlines(mean, centre - reach, centre + reach, color=INK, zorder=3)
    return keys


def _placed(axes: Axes, points: pl.DataFrame) -> pl.DataFrame:
    """Levels side by side, the points of each jittered, and those of one subject joined."""
    levels = points["x"].unique(maintain_order=True).head(_MOST_LEVELS)
    series = points["series"].unique(maintain_order=True)
    level, member = (
        pl.col(each.name)
        .cast(pl.String)
        .cast(pl.Enum(each.cast(pl.String)), strict=False)
        .to_physical()
        for each in (levels, series)
    )
    width = 0.8 / max(len(series), 1)
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(points))
    placed = points.with_columns(
        centre=level + (member + 0.5) * width - 0.4, reach=0.35 * width, jitter=jitter
    ).drop_nulls("centre")
    placed = placed.with_columns(at=pl.col("centre") + width * pl.first("jitter").over("subject"))
    if placed["subject"].n_unique() <= _MOST_JOINED:
        for own in placed.sort("at").partition_by("subject"):
            axes.plot(own["at"], own["value"], c=GREY, lw=0.5, zorder=1)
    names = [shorten(str(name), 24) for name in levels]
    turned = {"rotation": 40, "ha": "right"} if len("  ".join(names)) > 26 else {}
    axes.set_xticks(range(len(names)), names, size=7, **turned)  # type: ignore[arg-type]
    axes.set_xlim(-0.55, len(names) - 0.45)
    return placed
