"""A result as one HTML page that needs nothing else."""

from blockmotif.core.present.report.page import render_report

__all__ = ["render_report"]
