"""The look that all figures share, and their way into bytes."""

import textwrap
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Transform, offset_copy

from blockmotif.core.present.words import MINUS, superscript

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY = "#cc79a7", "#56b4e9"
INK, MUTED, GREY, WHITE = "#22262a", "#6a7178", "#d5d8dc", "#ffffff"
SERIES = list(zip([BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK], "osD^vPX", strict=True))

FONT_SIZE = 8.0
_WIDER_FONTS = ["Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS", "Microsoft YaHei"]

# Matplotlib is not thread-safe, and reads these options only from its process-wide settings.
_LOCK = threading.Lock()
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "blockmotif",
    "font.size": FONT_SIZE,
    "font.sans-serif": ["Verdana", "DejaVu Sans"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": "#e9ebee",
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
}


def render(draw: Callable[[], Figure], image_format: str, dpi: float = 300) -> bytes:
    return render_each(draw, [image_format], dpi)[0]


def render_each(draw: Callable[[], Figure], formats: Sequence[str], dpi: float) -> list[bytes]:
    """The same figure always gives the same bytes, whatever the caller's own settings."""
    files = {each: BytesIO() for each in formats}
    with _LOCK, mpl.rc_context(_settings()), warnings.catch_warnings():
        # A glyph that no installed font has is a box in a PNG; an SVG keeps the character.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        # Asking savefig for a tight box would draw everything twice.
        ruler = RendererAgg(1, 1, figure.dpi)  # type: ignore[no-untyped-call]
        box = figure.get_tightbbox(ruler).padded(0.08)
        for kind, file in files.items():
            metadata = {"Date": None, "Creator": None} if kind == "svg" else {"Software": None}
            figure.savefig(
                file, format=kind, dpi=max(dpi, figure.dpi), bbox_inches=box, metadata=metadata
            )
    return [file.getvalue() for file in files.values()]


@cache
def _settings() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _WIDER_FONTS if font in installed), "sans-serif"]
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return defaults | _STYLE | {"font.family": fonts}


def shorten(label: str, most: int = 32) -> str:
    """One printable line. It is cut in the middle, since labels tend to differ at their ends."""
    text = "".join(each if each.isprintable() else " " for each in label)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def two_lines(label: str) -> str:
    """A long name for a row, broken where it sets one thing against another if it does."""
    first, joint, second = label.partition(" against ")
    lines = [first, f"against {second}"] if joint else textwrap.wrap(shorten(label, 76), 44)
    return "\n".join(shorten(line, 48) for line in lines[:2])


def shifted(axes: Axes, transform: Transform, right: float, up: float) -> Transform:
    """By so many points."""
    return offset_copy(transform, axes.get_figure(root=True), right, up, "points")


def legend_above(axes: Axes, handles: Any, *, columns: int = 4, points: float = 2) -> None:
    axes.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        bbox_transform=shifted(axes, axes.transAxes, 0, points),
        ncols=columns,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.2,
        handleheight=1.2,
    )


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """Ordinary numbers on a log axis, whose own labels would need mathtext."""
    steps = (
        (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else (1, 1.25, 1.5, 2, 3, 5, 6.5, 8)
    )
    axis.set_major_locator(LogLocator(subs=steps, numticks=8))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))


def tick_percents(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 9):g}%".replace("-", MINUS))


def tick_powers(axes: Axes, least: float) -> None:
    """Label a y axis of log10 p-values, and compress it where they reach far down."""
    least = min(least, -1)
    if least < -12:
        axes.set_yscale("asinh", linear_width=3)
        powers = [0, -2, -5, *(-step * 10**k for k in range(1, 12) for step in (1, 3))]
        powers = [power for power in powers if power >= 1.3 * least]
        powers = powers[:: 1 + len(powers) // 10]
    else:
        powers = list(range(0, int(least) - 2, -1 if least > -6 else -2))
    axes.set_yticks(powers, [f"10{superscript(power)}" if power else "1" for power in powers])
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(min(1.3 * least if least < -12 else least - 0.4, powers[-1]), 0.25)


def notice(text: str) -> Figure:
    """What stands in for a figure with nothing to show."""
    figure = Figure((3, 0.5))
    figure.text(0, 0.5, text, color=MUTED)
    return figure
