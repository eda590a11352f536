"""A local run's data goes nowhere else, and does not outlive it."""

import signal
import socket
import subprocess

import pytest

from blockmotif.cli.processes import BLOCKMOTIF
from support.servers import wait_until
from support.service import Site, tiny_files


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_and_a_proxy_has_seen_nothing(tmp_path, stop):
    for _, (name, text) in tiny_files():
        (tmp_path / "study").mkdir(exist_ok=True)
        (tmp_path / "study" / name).write_text(text)
    (temporary := tmp_path / "tmp").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {"http_proxy": url, "all_proxy": url, "no_proxy": "", "NO_PROXY": ""}
        with Site(tmp_path, TMPDIR=str(temporary), **proxies) as site:
            question = ["--levels=side,region", "--repeat=side"]
            command = [*BLOCKMOTIF, "run", "study", *question]
            run = site.start(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
            wait_until(lambda: list(temporary.glob("*/files/*")))
            run.send_signal(stop)
            assert run.wait() in (128 + stop, -signal.SIGKILL)
            wait_until(lambda: not list(temporary.glob("blockmotif-*")))
            assert not list(temporary.glob("*/*"))
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
