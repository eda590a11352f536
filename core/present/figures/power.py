"""Power and false alarms against the number of subjects."""

from itertools import cycle
from math import ceil
from textwrap import fill
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from blockmotif.core.present.figures.canvas import (
    INK,
    SERIES,
    legend_above,
    notice,
    shifted,
    tick_percents,
)
from blockmotif.core.present.kinds.power_study.summary import change
from blockmotif.core.present.view import View
from blockmotif.core.present.words import opening

_MOST_PANELS = 12


def power(view: View[Any]) -> Figure:
    points = view.table("points").drop_nulls("power")
    settings = list(points.group_by("effect", "corrupted", maintain_order=True))[:_MOST_PANELS]
    if not settings:
        return notice("No setting changes a cell, so there is no power to show.")
    figure, made = _panels(len(settings))
    for axes, ((effect, corrupted), rows) in zip(made, settings, strict=True):
        keys = _curves(axes, rows, "power", view)
        keys.append(axes.axhline(view.result.target_power, c=INK, ls="--", lw=0.8, label="Target"))
        axes.set(
            title=fill(opening(change(view, corrupted, effect)), 60 if len(made) == 1 else 30),
            ylim=(-0.02, 1.02),
        )
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel("Power")
        else:
            axes.tick_params(labelleft=False)
    legend_above(made[0], keys, columns=3 if len(made) == 1 else 4, points=34)
    return figure


def errors(view: View[Any]) -> Figure:
    rows = view.table("points").filter(pl.col("corrupted") == 0)
    figure, (axes,) = _panels(1)
    # Stated probabilities may break the model themselves, and then a study is right to reject.
    sound = rows["power"].is_null().all() or view.spec.get("tolerance")
    keys = _curves(axes, rows, "rejection_rate" if sound else "level", view)
    keys.append(axes.axhline(view.result.alpha, c=INK, ls="--", lw=0.8, label="Nominal level"))
    axes.set(
        title="Nothing changed",
        ylabel="Studies that reject" if sound else "True ties rejected, uncorrected",
        ylim=(0, None),
    )
    legend_above(axes, keys, columns=3, points=22)
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    across = 2 if count == 4 else min(count, 3)
    down = ceil(count / across)
    figure = Figure((4.2, 2.6) if count == 1 else (6.4, 2.6 * down - 0.7))
    layout = figure.add_gridspec(
        down, across, left=0, right=1, top=1, bottom=0, hspace=0.55, wspace=0.14
    )
    return figure, [figure.add_subplot(layout[index]) for index in range(count)]


def _curves(axes: Axes, rows: pl.DataFrame, column: str, view: View[Any]) -> list[Line2D]:
    keys = []
    methods = view.result.methods
    for index, (method, (colour, marker)) in enumerate(zip(methods, cycle(SERIES))):
        own = rows.filter(method=method).drop_nulls(column).sort("subjects")
        if own.is_empty():
            continue
        subjects, rate, low, high = (
            own.select("subjects", column, f"{column}_low", f"{column}_high").to_numpy().T
        )
        # A nudge to the side keeps the methods' intervals from hiding each other.
        nudge = shifted(axes, axes.transData, 2.5 * index - 1.25 * (len(methods) - 1), 0)
        axes.update_datalim([*zip(subjects, high, strict=True), (subjects[0], 0)])
        axes.vlines(subjects, low, high, color=colour, alpha=0.5, lw=1, transform=nudge)
        keys += axes.plot(subjects, rate, c=colour, marker=marker, label=method, transform=nudge)
    sizes = rows["subjects"].unique().sort().to_list()
    ticks = sizes[:: ceil(len(sizes) / 7)]
    if sizes[-1] >= 8 * sizes[0] and sizes[len(sizes) // 2] < 0.4 * sizes[-1]:
        axes.set_xscale("log")
    axes.autoscale_view()
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    tick_percents(axes.yaxis)
    axes.set_xlabel("Subjects per side" if view.result.design == "two_sample" else "Subjects")
    axes.grid(axis="y")
    return keys
