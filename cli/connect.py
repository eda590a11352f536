"""Reaching a service from a command, and turning what goes wrong into an exit code."""

import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blockmotif.cli.embedded import embedded
from blockmotif.cli.terminal import printable

if TYPE_CHECKING:
    from blockmotif.client import Client

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


class ServiceDown(click.ClickException):
    exit_code = 3


@contextmanager
def connect(url: str | None) -> Iterator["Client"]:
    """With no URL, an embedded service runs for as long as the command does."""
    with ExitStack() as stack:
        if url is None:
            for stop in (signal.SIGTERM, signal.SIGHUP):  # these would skip the cleaning up
                if signal.getsignal(stop) == signal.SIG_DFL:
                    signal.signal(stop, lambda number, _: sys.exit(128 + number))
                    stack.callback(signal.signal, stop, signal.SIG_DFL)
            data_dir = stack.enter_context(tempfile.TemporaryDirectory(prefix="blockmotif-"))
            address = stack.enter_context(embedded(Path(data_dir), disposable=True))

        from blockmotif.client import Client, ProblemError, UnreachableError
        from blockmotif.schema.errors import InputError

        progress = sys.stderr.isatty()
        client = Client(url, progress=progress) if url else Client(address, "", progress=progress)
        try:
            yield stack.enter_context(client)
        except UnreachableError as error:
            raise ServiceDown(str(error)) from None
        except ProblemError as error:
            failure = ServiceDown if error.problem.status in (502, 503) else click.ClickException
            raise failure(printable(str(error))) from None
        except (InputError, OSError) as error:
            raise click.ClickException(printable(str(error))) from None
