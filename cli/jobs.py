"""List, show and cancel the jobs of a running service."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blockmotif.cli.connect import connect, json_option
from blockmotif.cli.flags import label_option
from blockmotif.cli.terminal import echo_table, printable

if TYPE_CHECKING:
    from blockmotif.schema.resources import Job

url_option = click.option(
    "--url", envvar="BLOCKMOTIF_URL", default="http://127.0.0.1:8000", show_default=True
)


@click.group()
def jobs() -> None:
    """List, show and cancel jobs. A service's key is read from BLOCKMOTIF_API_KEY."""


@jobs.command("list")
@click.option("--status", help="Only jobs in this state, such as running.")
@click.option("--tag", help="Only jobs with this tag.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@url_option
@json_option
def list_jobs(status: str | None, tag: str | None, limit: int, url: str, as_json: bool) -> None:
    """List jobs, the newest first."""
    with connect(url) as client:
        found = list(islice(client.jobs(status=status, tag=tag), limit))
    if as_json:
        click.echo(json.dumps([job.model_dump(mode="json") for job in found]))
    else:
        _echo_jobs(found)


@jobs.command()
@click.argument("job_id")
@click.option("--wait", is_flag=True, help="Wait for the job to end.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Wait, and write the report, figures and tables to this folder.",
)
@label_option
@url_option
@json_option
def show(
    job_id: str, wait: bool, out: Path | None, labels: dict[str, str], url: str, as_json: bool
) -> None:
    """Show a job's findings, or its state if it has none."""
    from blockmotif.cli.outputs import deliver

    with connect(url) as client:
        job = client.job(job_id)
        if wait or out or job.status == "succeeded":
            deliver(client, job, out, labels, as_json=as_json)
            return
    _echo_job(job, as_json)
    if job.status == "failed" and job.error:
        raise click.ClickException(printable(job.error.detail))


@jobs.command()
@click.argument("job_id")
@url_option
@json_option
def cancel(job_id: str, url: str, as_json: bool) -> None:
    """Stop a job that is queued or running."""
    with connect(url) as client:
        _echo_job(client.cancel(job_id), as_json)


def _echo_job(job: "Job", as_json: bool) -> None:
    if as_json:
        click.echo(job.model_dump_json())
    else:
        _echo_jobs([job])


def _echo_jobs(found: Sequence["Job"]) -> None:
    rows = [
        [
            *(job.id, job.kind, _state(job), f"{job.created_at.astimezone():%F %R}"),
            *(",".join(job.tags), job.name or ""),
        ]
        for job in found
    ]
    echo_table(["Job", "Kind", "Status", "Submitted", "Tags", "Name"], rows)


def _state(job: "Job") -> str:
    if job.status == "running":
        return f"running: {job.progress.stage} {job.progress.fraction:.0%}"
    return job.status
