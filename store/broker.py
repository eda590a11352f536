"""Tell the workers that there is work.

The database says what the work is, so a message carries nothing, and it does no harm to lose one
or to send one twice.
"""

import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from blockmotif.store.files import make_private
from blockmotif.store.settings import Settings

TASK = "blockmotif.work"
_MOST_AT_ONCE = 32

log = logging.getLogger(__name__)


def celery_app(settings: Settings) -> Any:
    from celery import Celery

    # Celery obeys these over its own configuration, and they are meant for another program.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        os.environ.pop(name, None)
    app = Celery("blockmotif", set_as_current=False)
    app.conf.update(
        task_default_queue="blockmotif",
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        **_transport(settings),
    )
    return app


def _transport(settings: Settings) -> dict[str, Any]:
    url = settings.broker_url
    return _redis(settings, url) if url else _folder(settings.data_dir)


def _redis(settings: Settings, url: str) -> dict[str, Any]:
    timeouts = {"socket_timeout": 3, "socket_connect_timeout": 3}
    options: dict[str, Any] = {**timeouts, "max_retries": 0}
    parts = urlsplit(url)
    if parts.scheme == "rediss":
        # Left alone, kombu accepts any certificate.
        query = {"ssl_cert_reqs": "required", **dict(parse_qsl(parts.query))}
        query.setdefault("ssl_check_hostname", str(query["ssl_cert_reqs"][-4:].lower() != "none"))
        url = parts._replace(query=urlencode(query)).geturl()
    elif parts.scheme == "sentinel":
        password = settings.sentinel_password and settings.sentinel_password.get_secret_value()
        options["master_name"] = settings.sentinel_master
        options["sentinel_kwargs"] = {**timeouts, "password": password}
    return {"broker_url": url, "broker_transport_options": options}


def _folder(data_dir: Path) -> dict[str, Any]:
    folder = data_dir / "messages"
    make_private(folder)
    places = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(folder))
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "blockmotif.store.folder_transport:Transport",
        "broker_transport_options": {**places, "polling_interval": 0.005},
    }


class Broker:
    """Sends from a thread of its own, so that nobody waits for a broker that is down."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="broker")
        self._unsent = threading.Semaphore(_MOST_AT_ONCE)

    @cached_property
    def _app(self) -> Any:
        return celery_app(self._settings)

    def call_workers(self, count: int = 1) -> None:
        for _ in range(min(count, _MOST_AT_ONCE)):
            if self._unsent.acquire(blocking=False):
                self._sender.submit(self._send)

    def ping(self) -> None:
        """Raises ConnectionError."""
        with self._app.connection_for_write() as connection:
            try:
                connection.ensure_connection(max_retries=0)
            except Exception as error:
                raise ConnectionError("The broker cannot be reached.") from error

    def close(self) -> None:
        self._sender.shutdown(wait=False, cancel_futures=True)

    def _send(self) -> None:
        try:
            self._app.send_task(TASK, ignore_result=True)
        except Exception as error:
            log.warning("The broker took no message; the work will run later: %s", error)
        finally:
            self._unsent.release()
