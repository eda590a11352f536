"""The main job on a simulated cohort, where the right answer is known."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from blockmotif.cli.connect import connect
from blockmotif.cli.terminal import echo_paragraph, echo_table
from blockmotif.schema.example import COHORT, MODEL

if TYPE_CHECKING:
    from blockmotif.schema.motif import MotifResult
    from blockmotif.schema.simulation import SimulationResult


@click.command()
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    default="demo-report.html",
    show_default=True,
)
def demo(seed: int, report: Path) -> None:
    """Simulate a cohort with planted asymmetries, and find them through the service."""
    with connect(None) as client:
        cohort = cast("SimulationResult", client.run(COHORT, seed=seed))
        echo_paragraph(cohort.summary)
        click.echo()
        result = client.motif_test({"dataset": cohort.dataset}, MODEL, seed=seed)
        echo_paragraph(result.summary)
        click.echo()
        _echo_found_beside_planted(result, set(cohort.untied_groups))
        result.save_report(report)
    click.echo(f"\nReport: {report}")


def _echo_found_beside_planted(result: "MotifResult", planted: set[int]) -> None:
    from blockmotif.cli.findings import HEADER, row

    tests = [group.tests.get(result.methods[0]) for group in result.groups]
    found = {index for index, test in enumerate(tests) if test and test.rejected}
    rows = [[*row(each), "yes" if each.index in planted else "no"] for each in result.highlights]
    echo_table([*HEADER, "Planted"], rows)
    click.echo(
        f"\nFound {len(found & planted)} of {len(planted)} planted asymmetries, "
        f"and {len(found - planted)} that were not planted."
    )
