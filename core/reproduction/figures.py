"""Draw the paper's figures from the experiments' numbers."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.present.figures.canvas import BLUE, GREY, INK, MUTED, RED, WHITE
from blockmotif.core.reproduction.design import LAWS, MODELS, Case
from blockmotif.core.reproduction.experiments import ALPHA, Numbers

_VARIATION_COLOURS = {"none": RED, "per subject": BLUE}


def global_tests(numbers: Numbers) -> Figure:
    figure = Figure((8.5, 6), layout="constrained")
    panels = figure.subplots(len(LAWS), len(MODELS)).flat
    for axes, (law, model) in zip(panels, product(LAWS, reversed(MODELS)), strict=True):
        points = [p for p in numbers["points"] if (p["law"], p["model"]) == (law, model)]
        _global_panel(axes, points)
        axes.set_title(f"{model}, {law} probabilities")
    keys = [Patch(color=c, label=f"variation: {name}") for name, c in _VARIATION_COLOURS.items()]
    lines = [
        Line2D([], [], color=INK, label="BIC difference, with 5% to 95% of graphs"),
        Line2D([], [], color=INK, linestyle="--", marker="o", label="rejection rate"),
    ]
    figure.legend(handles=[*keys, *lines], loc="outside upper center", ncols=4)
    return _laid_out(figure)


def _global_panel(axes: Axes, points: Sequence[Numbers]) -> None:
    rates = axes.twinx()
    for variation, colour in _VARIATION_COLOURS.items():
        curve = [point for point in points if point["variation"] == variation]
        x, bic, band, rate = (
            np.array([point[key] for point in curve])
            for key in ("corrupted", "bic_difference", "bic_difference_5_to_95", "rejection_rate")
        )
        axes.plot(x, bic / 1000, color=colour)
        axes.fill_between(x, *band.T / 1000, color=colour, alpha=0.15, linewidth=0)
        rates.plot(x, rate, "o--", color=colour, markersize=3)
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.set_xscale("symlog", linthresh=2)
    axes.set_xticks(x, [str(each) for each in x])
    axes.set_yscale("symlog", linthresh=50, linscale=1.5)
    ticks = [tick for tick in (-50, -25, 0, 25, 50, 200, 1000) if tick <= axes.get_ylim()[1]]
    axes.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set(
        xlabel="Changed parameters", ylabel="BIC difference (thousands)", xlim=(-0.1, x[-1] * 1.1)
    )
    rates.set(ylim=(0, 1.03), ylabel="Rejection rate")
    rates.spines["right"].set_visible(True)


def model_matrix(numbers: Numbers) -> Figure:
    blocks = Case(numbers["model"]).population().blocks
    figure = Figure((4.6, 4.8), layout="constrained")
    axes, colours = figure.subplots(), _blend(WHITE, INK, np.array(numbers["probabilities"]))
    colours[numbers["changed_cells"]] = to_rgb(BLUE)
    _matrix(axes, blocks, colours)
    axes.set_title(f"{numbers['model']}: darker is more probable, blue is changed")
    return _laid_out(figure)


def local_tests(numbers: Numbers) -> Figure:
    case = numbers["cases"][0]
    model = Case(case["model"]).population().model
    corrupted = np.isin(np.arange(model.group_count), case["corrupted_groups"])
    figure = Figure((11, 5.9), layout="constrained")
    columns = figure.subplots(2, len(case["methods"]), height_ratios=(1.25, 1)).T
    for (above, below), (method, found) in zip(columns, case["methods"].items(), strict=True):
        rate = np.array(found["rejection_rates"])
        colours = np.where(
            corrupted[:, None], _blend(RED, INK, rate), _blend(WHITE, BLUE, rate**0.5)
        )
        _matrix(above, model.blocks, colours[model.group])
        above.set_title(method)
        _profile(below, found)
    figure.suptitle(f"{case['model']}, variation: {case['variation']}", x=0.01, ha="left")
    meanings = {
        INK: "changed, found",
        RED: "changed, missed",
        BLUE: "tied, rejected (root of the rate)",
    }
    keys = [Patch(color=colour, label=text) for colour, text in meanings.items()]
    figure.legend(handles=[*keys, *below.get_lines()], loc="outside lower center", ncols=7)
    return _laid_out(figure)


def _profile(axes: Axes, found: Numbers) -> None:
    rank = np.arange(1, len(found["profile"]) + 1)
    straight = ((rank - (changed := found["changed"])) / (len(rank) + 1 - changed)).clip(min=0)
    axes.plot(rank, straight, color=GREY, linewidth=3, label="ideal")
    axes.plot(rank, found["profile"], color=INK, label="the paper's p-value")
    axes.plot(rank, found["ours"]["profile"], color=BLUE, linewidth=0.8, label="our p_value")
    axes.plot(rank, ALPHA * rank / len(rank), "--", color=MUTED, label="Benjamini-Hochberg")
    axes.set(xlabel="Rank", ylabel="Mean p-value", xlim=(0, len(rank)), ylim=(0, 1))
    axes.set_title(f"{found['level']:.1%} of ties have p ≤ {ALPHA}")


def _matrix(axes: Axes, blocks: Blocks, colours: Floats) -> None:
    size = len(blocks)
    axes.imshow(colours[blocks.cell_of], interpolation="nearest", extent=(0, size, size, 0))
    names, starts, sizes = np.unique(
        [p[0] for p in blocks.paths], return_index=True, return_counts=True
    )
    for axis, rule in ((axes.xaxis, axes.axvline), (axes.yaxis, axes.axhline)):
        axis.set_ticks(starts + sizes / 2, names.tolist())
        for start in starts[1:]:
            rule(start, color=MUTED, linewidth=0.4)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)


def _laid_out(figure: Figure) -> Figure:
    """Rendering crops to where the parts are, so they must have their places already."""
    figure.draw_without_rendering()
    return figure


def _blend(start: str, end: str, shares: Floats) -> Floats:
    return np.outer(1 - shares, to_rgb(start)) + np.outer(shares, to_rgb(end))
