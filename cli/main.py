"""The blockmotif command. Commands import what they need as they run, to keep --help quick."""

import gc

import click

from blockmotif.cli import admin, demo, jobs, reproduce, run


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="blockmotif")
def main() -> None:
    """Test whether structure repeats within networks, and where networks differ."""
    gc.set_threshold(20_000)  # loading libraries makes many objects, and no garbage


for command in (
    run.run,
    demo.demo,
    jobs.jobs,
    reproduce.reproduce,
    admin.serve,
    admin.worker,
    admin.migrate,
    admin.keys,
    admin.backup,
):
    main.add_command(command)
