"""Run the calibration, print a table in Markdown, and fail if a method exceeds its level."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import polars as pl
from tqdm import tqdm

from benchmarks.calibration import (
    designs,
    discovery,
    fit,
    motif,
    nodes,
    required,
    subnetworks,
    two_sample,
    verdicts,
)
from benchmarks.calibration.judge import ALLOWED, Row, failures, measure

FAMILIES = [designs, subnetworks, motif, two_sample, nodes, verdicts, fit, discovery]
_REQUIRED_REPLICATES = 40_000
_ENOUGH = 2_000  # replicates from which one setting's rate at 0.05 is worth showing


@click.command()
@click.option("--method", "wanted", multiple=True, help="Only methods with this in their name.")
@click.option("--full", is_flag=True, help="The whole grid, instead of a balanced part of it.")
@click.option("--effort", type=click.FloatRange(0.01), default=1.0, help="Scales the replicates.")
@click.option("--seed", type=click.IntRange(0), default=1)
@click.option("--csv", type=click.Path(dir_okay=False, path_type=Path), help="Save every row.")
def main(wanted: tuple[str], full: bool, effort: float, seed: int, csv: Path | None) -> None:
    """Measure the level and power of every method."""
    chosen = [
        (setting, methods)
        for family in FAMILIES
        for setting in family.settings(full)
        if (methods := [m for m in setting.methods if any(w in m for w in wanted or [""])])
    ]
    if not chosen:
        raise click.UsageError("No method has that in its name.")
    rows = [row for each in tqdm(chosen, disable=None) for row in measure(*each, seed, effort)]
    failed = failures(rows)
    click.echo(summary(rows, failed))
    for row in failed:
        rates = ", ".join(f"{row.null.rate(alpha):.4f} at {alpha}" for alpha in ALLOWED)
        click.echo(f"FAILED {row.method} in {row.setting}: {rates}, of {row.null.tested:,}")
    click.echo(f"{len(chosen):,} settings in {time.process_time():.0f} s of CPU", err=True)
    if csv:
        pl.DataFrame([_flat(row) for row in rows]).write_csv(csv)
    short: list[str] = []
    if not wanted:
        cases, short = required.table(int(_REQUIRED_REPLICATES * effort), seed)
        click.echo("\n".join(["", cases, *(f"FAILED {name}" for name in short)]))
    if any(each in discovery.METHOD for each in wanted or [""]):
        click.echo("\n" + discovery.recovery(seed, effort, full))
    sys.exit(bool(failed or short))


def summary(rows: Sequence[Row], failed: Sequence[Row]) -> str:
    lines = [
        "| Method | Settings | Failed | Replicates | Level at 0.05 | Highest | Level at 0.001 "
        "| Power | Textbook's power | Out of scope |",
        "|---|" + "--:|" * 9,
    ]
    for method in dict.fromkeys(row.method for row in rows if row.meets_null and row.null.tested):
        met = [row for row in rows if row.method == method and row.meets_null and row.null.tested]
        unmet = [row for row in rows if row.method == method and not row.meets_null]
        tested = sum(row.null.tested for row in met)
        textbook = [row.textbook_power for row in met if row.textbook_power is not None]
        columns = [
            f"`{method}`",
            str(len(met)),
            str(sum(row.method == method for row in failed)),
            f"{tested:,}",
            f"{sum(row.null.rejected[0.05] for row in met) / tested:.3f}",
            _highest([row for row in met if row.null.tested >= _ENOUGH]),
            f"{sum(row.null.rejected[0.001] for row in met) / tested:.4f}",
            f"{np.median([row.power for row in met]):.2f}",
            f"{np.median(textbook):.2f}" if textbook else "",
            _highest([row for row in unmet if row.null.tested >= 100]),
        ]
        lines.append(f"| {' | '.join(columns)} |")
    return "\n".join(lines)


def _highest(rows: Sequence[Row]) -> str:
    return f"{max(row.null.rate(0.05) for row in rows):.3f}" if rows else ""


def _flat(row: Row) -> dict[str, object]:
    return {
        "method": row.method,
        "setting": repr(row.setting),
        "meets_null": row.meets_null,
        "tested": row.null.tested,
        **{f"level_{alpha}": row.null.rate(alpha) for alpha in ALLOWED},
        "power": row.power,
        "textbook_power": row.textbook_power,
    }


if __name__ == "__main__":
    main()
