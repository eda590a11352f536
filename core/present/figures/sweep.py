"""How the findings depend on the edge threshold."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from blockmotif.core.present.figures.canvas import (
    BLUE,
    GREY,
    INK,
    MUTED,
    RED,
    WHITE,
    legend_above,
    two_lines,
)
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.sweep import THRESHOLDS
from blockmotif.schema.sweep import SweepFinding

_MOST_FINDINGS = 15
_KEYS = {
    "A finding, effect above 0": RED,
    "A finding, effect below 0": BLUE,
    "No finding": GREY,
    "Not tested": WHITE,
}


def sweep(view: LocalTestsView) -> Figure:
    """Counts of rejections above; below, the most persistent findings at each threshold."""
    swept = view.result.sweep
    steps = swept.steps
    order = [-pl.col("rejected").list.sum().cast(int), pl.col("p_across")]
    persistent = swept.findings.frame.sort(order, maintain_order=True).head(_MOST_FINDINGS)
    findings = list(swept.findings.records(persistent))
    heights = [1.2, len(findings) * 0.24][: 1 + bool(findings)]
    figure = Figure((min(2.4 + 0.2 * len(steps), 4.5), sum(heights) + 0.5 * bool(findings)))
    layout = {"hspace": 0.5 / np.mean(heights), "left": 0, "right": 1, "top": 1, "bottom": 0}
    made = figure.subplots(
        len(heights), sharex=True, squeeze=False, height_ratios=heights, gridspec_kw=layout
    )[:, 0]
    places = np.arange(len(steps)) + 0.5
    tested = made[0].bar(places, [step.tested for step in steps], color=GREY, label="Tested")
    rejected = made[0].bar(places, [step.rejected for step in steps], color=INK, label="Findings")
    made[0].set_ylabel(f"{view.noun.capitalize()}s")
    made[0].yaxis.set_major_locator(MaxNLocator(4, integer=True))
    legend_above(made[0], [tested, rejected], points=4)
    if findings:
        _findings(made[1], findings, view)
    every = -(-len(steps) // 12)
    labels = [f"{step.threshold:,g}" for step in steps[::every]]
    made[-1].set_xticks(places[::every], labels, rotation=90 * (len("".join(labels)) > 36))
    made[-1].set(xlabel=THRESHOLDS[swept.parameter], xlim=(0, len(steps)))
    return figure


def _findings(axes: Axes, findings: list[SweepFinding], view: LocalTestsView) -> None:
    rejected = np.array([each.rejected for each in findings])
    effect = np.array([each.effect for each in findings], float)
    untested = np.isnan(np.array([each.p_adjusted for each in findings], float))
    code = np.select([rejected & (effect < 0), rejected, untested], [1, 0, 3], 2)
    axes.pcolormesh(to_rgba_array(list(_KEYS.values()))[code], edgecolors=WHITE, linewidth=0.8)
    records = view.records_at([each.index for each in findings])
    axes.set_yticks(
        np.arange(len(findings)) + 0.5,
        [two_lines(view.claim(each).connection) for each in records],
        size=7,
        linespacing=1.1,
    )
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    keys = [Patch(label=label, fc=colour, ec=MUTED, lw=0.4) for label, colour in _KEYS.items()]
    legend_above(axes, [keys[each] for each in np.unique(code)], columns=2, points=3)
