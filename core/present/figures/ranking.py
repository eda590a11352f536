"""Models in order of BIC."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from blockmotif.core.present.figures.canvas import BLUE, MUTED, shorten
from blockmotif.core.present.kinds.model_selection import CRITERIA
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted


def ranking(view: View[Any]) -> Figure:
    result = view.result
    scores = [getattr(model, result.rank_by) for model in result.models]
    behind = [score.bic - scores[0].bic for score in scores]
    figure = Figure((3.8, 0.34 * len(scores) + 0.1))
    axes = figure.add_axes((0, 0, 1, 1))
    for y, (model, gap) in enumerate(zip(result.models, behind, strict=True)):
        colour = MUTED if model.role == "end_point" else BLUE
        axes.plot([0, gap], [y, y], c=colour, marker="o", markevery=[1], ms=5.5, clip_on=False)
        note = "best" if scores[y].rank == 1 else f"+{gap:,.{0 if gap >= 100 else 1}f}"
        axes.annotate(note, (gap, y), (7, 0), textcoords="offset points", va="center_baseline")
    names = [
        f"{shorten(model.name, 40)}\n{counted(model.parameters, 'parameter')}"
        for model in result.models
    ]
    axes.set_yticks(range(len(names)), names, size=7.5)
    axes.tick_params(axis="y", length=0, pad=7)
    # Gaps run from a few units to millions, so the axis is linear up to 10 and then logarithmic.
    axes.set_xscale("symlog", linthresh=10)
    axes.xaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(
        xlim=(0, 4 * max(*behind, 10)),
        ylim=(len(names) - 0.4, -0.6),
        xlabel=f"{CRITERIA[result.rank_by]}, less the best model's",
    )
    axes.grid(axis="x")
    return figure
