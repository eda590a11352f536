"""Kombu's filesystem transport, made safe from files that are only half written."""

import json
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    supports_fanout = False  # so there is no routing table on disk

    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        """Readers go by the name, so a message takes it only once it is whole."""
        draft = Path(self.data_folder_out, uuid.uuid4().hex)
        try:
            draft.write_text(json.dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)  # type: ignore[no-untyped-call]
        except ValueError:  # a power cut left it empty; the sweeper sends another
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
