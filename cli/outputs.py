"""A job's result, printed and written to a folder."""

from pathlib import Path

import click

from blockmotif.cli.findings import echo_findings
from blockmotif.cli.terminal import printable
from blockmotif.client import Client
from blockmotif.schema.jobs import JobResult
from blockmotif.schema.reading import Reading
from blockmotif.schema.resources import Dataset, Job
from blockmotif.schema.views import Labels

_MOST_VALUES_AS_TEXT = 1_000_000  # about the rows that a spreadsheet opens


def echo_reading(dataset: Dataset) -> None:
    """So that a file that was read in another way than meant does not pass unseen."""
    kind = "directed" if dataset.directed else "undirected"
    read = f"Read {len(dataset.graphs):,} {kind} graph(s). {dataset.directed_reason}"
    reading = dataset.reading or Reading()
    assumed = [*(f"Read as {each}." for each in reading.read_as), *map(str, reading.joins)]
    for line in [read, *assumed, *dataset.notes]:
        click.echo(printable(line), err=True)


def deliver(
    client: Client, job: Job, folder: Path | None, labels: Labels, *, as_json: bool
) -> None:
    result = client.result(job)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        echo_findings(result)
    if folder:
        _write(client, job, result, folder, labels)
        click.echo(f"\nReport: {folder / 'report.html'}", err=as_json)


def _write(client: Client, job: Job, result: JobResult, folder: Path, labels: Labels) -> None:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    (folder / "tables").mkdir(exist_ok=True)
    result.save_json(folder / "result.json")
    result.save_report(folder / "report.html", labels)
    for name in client.views(job, "figures"):
        result.save_figure(name, folder / "figures" / Path(f"{name}.svg").name, labels)
    long = sum(used.graphs * used.blocks**2 for used in result.data) > _MOST_VALUES_AS_TEXT
    for name in client.views(job, "tables"):
        ending = "parquet" if long and name == "values" else "csv"
        result.save_table(name, folder / "tables" / Path(f"{name}.{ending}").name)
