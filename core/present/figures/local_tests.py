"""The local tests, one by one: their p-values and their effects."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.present.figures.canvas import (
    INK,
    MUTED,
    RED,
    WHITE,
    legend_above,
    notice,
    plain_log_ticks,
    shorten,
    tick_percents,
    tick_powers,
    two_lines,
)
from blockmotif.core.present.findings import Finding, Scale
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import CORRECTIONS

_MOST_EFFECTS = 15


def profile(view: LocalTestsView) -> Figure:
    tests = view.tests.drop_nulls("log10_p").sort("log10_p")
    if tests.is_empty():
        return notice(f"No {view.noun} could be tested.")
    log10_p, rejected = tests["log10_p"].to_numpy(), tests["rejected"].to_numpy()
    bound = _bound(len(tests), view.spec["alpha"], view.correction)
    shown = _thinned(len(tests))
    figure = Figure((6.6, 2.7))
    whole, tail = figure.subplots(1, 2, gridspec_kw={"wspace": 0.32, "bottom": 0.17})
    keys = _ranked(whole, shown + 1, 10 ** log10_p[shown], rejected[shown], 10 ** bound[shown])
    _ranked(tail, shown + 1, log10_p[shown], rejected[shown], bound[shown])
    for key, label in zip(keys, [*view.verdicts, CORRECTIONS[view.correction]], strict=True):
        key.set_label(label)
    keys += whole.plot([0, len(tests) + 1], [0, 1], ":", c=MUTED, lw=0.8, label="Uniform")
    whole.set(xlabel=f"Rank of {view.noun}", ylabel="p-value", ylim=(-0.03, 1.03))
    whole.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    whole.xaxis.set_major_formatter("{x:,.0f}")
    tail.set(
        xscale="log",
        xlabel=f"Rank of {view.noun} (log scale)",
        xlim=(0.8, 1.25 * max(len(tests), 2)),
    )
    plain_log_ticks(tail.xaxis, max(np.log10(len(tests)), 1))
    tick_powers(tail, min(log10_p[0], np.nan_to_num(bound[0])))
    legend_above(whole, [key for key in keys if np.isfinite(key.get_ydata()).any()], points=6)
    return figure


def _bound(size: int, alpha: float, correction: str) -> Floats:
    """The log10 p-value that each rank is held against. Corrections by permutation have no line."""
    rank = np.arange(1, size + 1)
    bounds = {
        "fdr_bh": alpha * rank / size,
        "fdr_by": alpha * rank / size / np.sum(1 / rank),
        "holm": alpha / (size - rank + 1),
        "bonferroni": alpha / size,
        "sidak": 1 - (1 - alpha) ** (1 / size),
        "none": alpha,
    }
    return np.broadcast_to(np.log10(bounds.get(correction, np.nan)), size)


def _thinned(size: int) -> Ints:
    """Enough ranks to draw the curve on a linear and on a log axis."""
    ranks = np.concatenate([np.linspace(1, size, 300), np.geomspace(1, size, 300)])
    return np.unique(ranks.round().astype(np.int64)) - 1


def _ranked(axes: Axes, rank: Ints, values: Floats, rejected: Bools, bound: Floats) -> list[Line2D]:
    size = 3.5 if len(rank) < 80 else 2.2
    return [
        *axes.plot(rank[rejected], values[rejected], "D", c=RED, ms=size, mew=0),
        *axes.plot(rank[~rejected], values[~rejected], "o", c=MUTED, ms=size, mew=0),
        *axes.plot(rank, bound, "--", c=INK, lw=0.9, marker="_" if len(rank) == 1 else ""),
    ]


def effects(view: LocalTestsView) -> Figure:
    """The tests with the smallest p-values, a panel for each kind of effect."""
    by_scale: dict[Scale, list[Finding]] = {}
    for each in view.strongest(_MOST_EFFECTS, rejected=False):
        if each.claim.effect and each.claim.scale:
            by_scale.setdefault(each.claim.scale, []).append(each)
    if not by_scale:
        return notice(f"No {view.noun} has an effect to show.")
    heights = [(len(each) + 0.6) * 0.24 for each in by_scale.values()]
    figure = Figure((3.3, sum(heights) + 0.95 * (len(heights) - 1)))
    layout = {"hspace": 0.95 / np.mean(heights), "left": 0, "right": 1, "top": 1, "bottom": 0}
    made = figure.subplots(len(heights), squeeze=False, height_ratios=heights, gridspec_kw=layout)
    for (axes,), (scale, findings) in zip(made, by_scale.items(), strict=True):
        _forest(axes, scale, findings, 100 * (1 - view.spec["alpha"]))
    keys = [
        Line2D([], [], label=label, **_STYLES[rejected])
        for label, rejected in zip(view.verdicts, (True, False), strict=True)
    ]
    legend_above(made[0, 0], keys, points=26)
    return figure


_STYLES: dict[bool, dict[str, Any]] = {
    True: {"marker": "D", "color": RED, "linestyle": ""},
    False: {"marker": "o", "color": MUTED, "markerfacecolor": WHITE, "linestyle": ""},
}


def _forest(axes: Axes, scale: Scale, findings: list[Finding], level: float) -> None:
    intervals = [each.claim.effect for each in findings if each.claim.effect]
    given = values = np.array([[each.estimate, each.low, each.high] for each in intervals], float)
    if scale.logarithmic:
        axes.set_xscale("log")
        values = np.where(given > 0, given, np.nan)
    axes.axvline(scale.null, c=INK, lw=0.7)
    axes.update_datalim([(value, 0) for value in [scale.null, *values[np.isfinite(values)]]])
    axes.autoscale_view()
    left, right = axes.get_xlim()
    bounded = np.isfinite(given[:, 1:]).any(axis=1)
    for y, (finding, (effect, low, high)) in enumerate(zip(findings, values, strict=True)):
        style = _STYLES[finding.rejected]
        if bounded[y]:
            axes.plot([np.fmax(low, left), np.fmin(high, right)], [y, y], c=style["color"], lw=1.1)
        if np.isnan(effect) and scale.logarithmic:  # one side has no edges
            style = style | {"marker": "<" if given[y, 0] == 0 else ">"}
            effect = left if given[y, 0] == 0 else right
        axes.plot(effect, y, clip_on=False, **style)
        name, term = finding.claim.connection, finding.claim.term
        label = f"{shorten(name, 48)}\n{shorten(term, 48)}" if term else two_lines(name)
        place: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "ha": "right",
            "va": "center",
        }
        axes.text(-0.025, y, label, size=7, linespacing=1, **place)
    axes.set(
        xlim=(left, right),
        ylim=(len(findings) - 0.3, -0.7),
        yticks=[],
        xlabel=fill(
            shorten(scale.name, 90) + f", with {level:g}% interval" * bool(bounded.any()), 60
        ),
    )
    if scale.above:
        ways = {"left": f"← {shorten(scale.below, 48)}", "right": f"{shorten(scale.above, 48)} →"}
        for side, text in ways.items():
            axes.set_title(fill(text, 28), loc=side, size=7, color=MUTED, pad=3)  # type: ignore[arg-type]
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if scale.logarithmic:
        plain_log_ticks(axes.xaxis, np.log10(right / left))
    elif scale.as_percent:
        tick_percents(axes.xaxis)
