"""The embedded service, for the length of a `with` block."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import click

from blockmotif.cli.processes import BLOCKMOTIF

_SERVERS = {"BLOCKMOTIF_DATABASE_URL", "BLOCKMOTIF_BROKER_URL", "BLOCKMOTIF_STORAGE_URL"}


@contextmanager
def embedded(
    data_dir: Path, *, workers: int | None = None, disposable: bool = False
) -> Iterator[str]:
    """Yield the URL of a service on a free port. It logs to `service.log` in its data folder."""
    data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    log = data_dir / "service.log"
    options = ["--attached", "--port=0", f"--data-dir={data_dir}"]
    log.touch(0o600)
    if disposable:
        options.append(f"--disposable={data_dir}")
    if workers is not None:
        options.append(f"--workers={workers}")
    with (
        log.open("a+") as errors,
        subprocess.Popen(
            [*BLOCKMOTIF, "serve", *options],
            env={name: value for name, value in os.environ.items() if name not in _SERVERS},
            stdin=subprocess.PIPE,  # `serve` stops when this closes
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,  # Ctrl-C is for the caller, who may yet cancel its job
        ) as service,
    ):
        import_module("blockmotif.client")  # the caller needs it next, and must wait anyway
        assert service.stdout
        if not (announcement := service.stdout.readline()):
            service.wait()
            errors.seek(0)
            raise click.ClickException(f"The service did not start:\n{errors.read()[-2000:]}")
        yield announcement.split()[-1]
