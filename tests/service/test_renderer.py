"""No caller's previews, tables, figures or reports can take the API from the rest."""

import asyncio
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from starlette.requests import ClientDisconnect

from blockmotif.schema.errors import LimitError
from blockmotif.service.renderer import Renderer
from blockmotif.store.settings import Settings
from support import views
from support.cluster import is_gone
from support.servers import wait_until
from support.service import succeeded, tiny_spec


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(views.__file__).parents[1]))
    return Settings(data_dir=tmp_path / "data", view_memory_bytes=600 * 2**20)


def test_memory_size_and_time_are_limited(settings, tmp_path):
    def make(view, argument):
        return asyncio.run(renderer.run("owner", view, [argument], asyncio.Event().wait))

    renderer = Renderer(settings)
    with pytest.raises(LimitError, match=r"0\.6 GiB of memory"):
        make(views.hog, 600 * 2**20)
    with pytest.raises(LimitError, match="takes 129 MiB"):
        make(views.answer, 129 * 2**20)
    assert make(views.answer, 3) == bytes(3)
    settings.view_time_limit_seconds = 1
    with pytest.raises(LimitError, match="over 1 seconds"):
        make(views.wait, tmp_path)
    assert [is_gone(int(path.name)) for path in tmp_path.glob("[0-9]*")] == [True]


def test_one_owner_cannot_take_every_process_and_leaving_ends_the_work(settings, tmp_path):
    def working():
        return [int(path.name) for path in tmp_path.glob("[0-9]*")]

    async def crowd():
        left = asyncio.Event()
        calls = [renderer.run("greedy", views.wait, [tmp_path], left.wait) for _ in range(6)]
        abandoned = asyncio.gather(*calls, return_exceptions=True)
        await asyncio.to_thread(wait_until, lambda: len(working()) == 2)
        assert await renderer.run("other", views.answer, [1], asyncio.Event().wait) == b"\0"
        left.set()
        assert {type(error) for error in await abandoned} == {ClientDisconnect}

    renderer = Renderer(settings)
    asyncio.run(crowd())
    renderer.close()
    assert [is_gone(pid) for pid in working()] == [True, True]


def test_hanging_up_ends_the_making_of_a_report(embedded_api):
    def renderers():
        children = psutil.Process(embedded_api.process.pid).children()
        return [child for child in children if "render_loop" in " ".join(child.cmdline())]

    links = succeeded(embedded_api.submit(tiny_spec(embedded_api.tiny)))["links"]
    embedded_api.get(links["tables"]).raise_for_status()
    for renderer in (frozen := renderers()):
        renderer.suspend()
    with socket.create_connection(("127.0.0.1", embedded_api.base_url.port)) as connection:
        connection.sendall(f"GET {links['report']} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        connection.settimeout(3)
        with pytest.raises(TimeoutError):
            connection.recv(1)
    try:
        wait_until(lambda: any(is_gone(renderer.pid) for renderer in frozen))
    finally:
        for renderer in frozen:
            with suppress(psutil.NoSuchProcess):
                renderer.resume()
