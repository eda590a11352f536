"""Long answers, which a renderer writes to a file and the API sends on without holding them."""

import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fastapi import Response
from fastapi.responses import StreamingResponse

from blockmotif.store import scratch
from blockmotif.store.settings import Settings

_PIECE_BYTES = 2**20


async def download(
    settings: Settings,
    write: Callable[[Path], Awaitable[str]],
    headers: Mapping[str, str] | None = None,
) -> Response:
    """`write` fills the file, and returns its media type."""
    with scratch.holding(scratch.new_path(settings)) as folder, ExitStack() as stack:
        path = Path(folder, "download")
        media_type = await write(path)
        file = stack.enter_context(path.open("rb"))  # it outlasts its name, and no more
        if (size := os.fstat(file.fileno()).st_size) <= _PIECE_BYTES:
            return Response(file.read(), headers=headers, media_type=media_type)
        opened = stack.pop_all()

    def pieces() -> Iterator[bytes]:
        with opened:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")

    headers = {**(headers or {}), "Content-Length": str(size)}
    return StreamingResponse(pieces(), headers=headers, media_type=media_type)
