"""A result, as a command prints it."""

import click

from blockmotif.cli.terminal import echo_paragraph, echo_table
from blockmotif.schema.analysis import Highlight, ResultBase

HEADER = ["Connection", "Finding", "Adjusted p"]


def echo_findings(result: ResultBase) -> None:
    echo_paragraph(result.summary)
    if result.highlights:
        click.echo("\nThe strongest findings:")
        echo_table(HEADER, [row(each) for each in result.highlights])


def row(highlight: Highlight) -> list[str]:
    p = highlight.p_adjusted
    shown = "" if p is None else f"{p:.2g}" if p else "< 1e-300"
    return [highlight.connection, highlight.finding, shown]
