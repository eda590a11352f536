"""Commands that run and look after the service."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from shutil import rmtree
from typing import TYPE_CHECKING

import click

from blockmotif.cli.processes import stop_when_stdin_closes, supervised

if TYPE_CHECKING:
    from blockmotif.store.database import Database
    from blockmotif.store.settings import Settings


def _export_data_dir(context: click.Context, option: click.Parameter, folder: Path | None) -> None:
    if folder:  # in the environment, child processes see it too
        os.environ["BLOCKMOTIF_DATA_DIR"] = str(folder.absolute())


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_export_data_dir,
    expose_value=False,
    help="Where data is kept.  [default: BLOCKMOTIF_DATA_DIR, or ~/.blockmotif]",
)
attached_option = click.option("--attached", is_flag=True, hidden=True)
_WORKERS_HELP = "Jobs to run at once.  [default: one a core, at most 8]"


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, use keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(0), help=f"0 is the API alone. {_WORKERS_HELP}")
@data_dir_option
@attached_option
@click.option("--disposable", type=click.Path(path_type=Path), hidden=True)
def serve(
    host: str, port: int, workers: int | None, attached: bool, disposable: Path | None
) -> None:
    """Run the API and a worker. With no settings, no other server is needed."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    if attached:
        stop_when_stdin_closes()
    if disposable:  # even if whoever made the folder has been killed
        click.get_current_context().call_on_close(partial(rmtree, disposable, ignore_errors=True))
    count = [f"--workers={workers}"] if workers else []
    # The worker starts first, so that it loads its libraries while the API loads its own.
    with (
        _listen(host, port) as listener,
        nullcontext() if workers == 0 else supervised("worker", *count),
        _settings() as settings,
    ):
        from blockmotif.service.server import run_server

        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        run_server(settings, listener, lambda: click.echo(f"blockmotif is serving at {url}"))


@click.command()
@click.option("--workers", type=click.IntRange(1), help=_WORKERS_HELP)
@data_dir_option
@attached_option
def worker(workers: int | None, attached: bool) -> None:
    """Run a Celery worker alone."""
    if attached:
        stop_when_stdin_closes()
    with _settings() as settings:
        from blockmotif.worker.main import run_worker

        run_worker(settings, workers)


@click.command()
@data_dir_option
def migrate() -> None:
    """Bring the database up to date."""
    from blockmotif.migrations import upgrade

    with _settings() as settings:
        upgrade.migrate(settings)
    click.echo("The database is up to date.")


@click.group()
def keys() -> None:
    """Make, list and revoke API keys."""


@keys.command()
@click.argument("name")
@data_dir_option
def create(name: str) -> None:
    """Print a new key for the owner NAME. An owner's keys all see the same data."""
    from blockmotif.store.keys import create_key

    with _database() as database:
        click.echo(create_key(database, name))


@keys.command(name="list")
@data_dir_option
def list_() -> None:
    """Show each key's id, date, state and owner."""
    from blockmotif.store.keys import list_keys

    with _database() as database:
        for key in list_keys(database):
            state = "revoked" if key.revoked_at else "valid"
            click.echo(f"{key.id}  {key.created_at:%Y-%m-%d %H:%M}  {state:7}  {key.owner}")


@keys.command()
@click.argument("id_or_name")
@data_dir_option
def revoke(id_or_name: str) -> None:
    """Revoke the key with this id, or every key of this owner. No data is removed."""
    from blockmotif.store.keys import revoke_keys

    with _database() as database:
        click.echo(f"Revoked {', '.join(revoke_keys(database, id_or_name))}.")


@click.group()
def backup() -> None:
    """Keep every stored file in place while a running service is copied."""


@backup.command()
@click.option("--hours", type=click.FloatRange(0, 720), default=24, show_default=True)
@data_dir_option
def begin(hours: float) -> None:
    """Remove no file until `backup end`, or for this many hours."""
    from blockmotif.store import backups

    with _database() as database:
        backups.begin(database, hours)
    click.echo("Now copy the database, then the files, then run `blockmotif backup end`.")


@backup.command()
@data_dir_option
def end() -> None:
    """Let files be removed again. Fails if the hold did not last until now."""
    from blockmotif.store import backups

    with _database() as database:
        backups.end(database)
    click.echo("No file was removed during the backup.")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise click.ClickException(f"{error.strerror}. Choose another --host or --port.") from None


@contextmanager
def _settings() -> Iterator["Settings"]:
    """What an operator can put right ends the command with a message, not a traceback."""
    from pydantic import ValidationError

    from blockmotif.schema.errors import InputError
    from blockmotif.store.errors import UnavailableError
    from blockmotif.store.settings import Settings

    try:
        settings = Settings()
    except ValidationError as invalid:
        wrong = (f"BLOCKMOTIF_{str(e['loc'][0]).upper()}: {e['msg']}." for e in invalid.errors())
        raise click.ClickException(" ".join(wrong)) from None
    try:
        yield settings
    except UnavailableError as error:
        raise click.ClickException(f"{error} {getattr(error.__cause__, 'orig', '')}") from None
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def _database() -> Iterator["Database"]:
    from blockmotif.migrations import upgrade
    from blockmotif.store.database import Database

    with _settings() as settings:
        database = Database(settings)
        if settings.embedded:
            upgrade.migrate(settings)
        elif not upgrade.is_current(database):
            raise click.ClickException("The database is out of date. Run `blockmotif migrate`.")
        yield database
