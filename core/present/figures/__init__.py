"""A result's figures, as PNG or SVG. Matplotlib loads when the first is drawn."""

from blockmotif.core.present.figures.catalogue import (
    FIGURE_TYPES,
    ImageFormat,
    draw_figure,
    figure_names,
)

__all__ = ["FIGURE_TYPES", "ImageFormat", "draw_figure", "figure_names"]
