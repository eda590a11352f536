"""Tell a caller's own server that work has ended, in the form of Standard Webhooks."""

import asyncio
import base64
import hmac
import json
import logging
from contextlib import suppress

import httpx
from standardwebhooks import Webhook
from starlette.concurrency import run_in_threadpool

from blockmotif.schema.errors import InputError, quote_some
from blockmotif.service.resources import show
from blockmotif.store import webhooks
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.logs import log_context
from blockmotif.store.settings import Settings
from blockmotif.store.tables import DATASET, now
from blockmotif.store.webhooks import Delivery

RETRY_SECONDS = (1, 5, 30, 300, 1800, 7200, 21600, 57600)
_TIMEOUT_SECONDS = 15
_PAUSE_SECONDS = 0.25
_MOST_AT_ONCE = 50

log = logging.getLogger(__name__)


def check_webhook(settings: Settings, webhook: str | None) -> None:
    if webhook is None:
        return
    if not settings.webhook_hosts:
        raise InputError(
            "webhook: this service sends none. Its operator can list hosts in "
            "BLOCKMOTIF_WEBHOOK_HOSTS; until then, remove it and use `Prefer: wait`."
        )
    if not _is_listed(webhook, settings.webhook_hosts):
        raise InputError(
            "webhook: give an http or https URL on a host that the operator allows: "
            f"{quote_some(settings.webhook_hosts)}."
        )


def _is_listed(webhook: str, hosts: list[str]) -> bool:
    """Read by the parser that will send it, so that the two cannot disagree on the host."""
    try:
        url = httpx.URL(webhook)
    except (httpx.InvalidURL, UnicodeError):
        return False
    host = f"[{url.raw_host.decode()}]" if b":" in url.raw_host else url.raw_host.decode()
    port = url.port or (443 if url.scheme == "https" else 80)
    listed = {entry.lower() for entry in hosts}
    return url.scheme in ("http", "https") and not listed.isdisjoint({host, f"{host}:{port}"})


def secret_of(settings: Settings, owner: str) -> str:
    """Derived from the operator's, so that no owner can sign as another."""
    if settings.webhook_secret is None:
        raise InputError("BLOCKMOTIF_WEBHOOK_HOSTS needs BLOCKMOTIF_WEBHOOK_SECRET; set both.")
    root = settings.webhook_secret.get_secret_value().encode()
    return f"whsec_{base64.b64encode(hmac.digest(root, owner.encode(), 'sha256')).decode()}"


class Notifier:
    def __init__(self, store: Store) -> None:
        secret_of(store.settings, "")  # refuses to start without one
        self._store = store
        self._http = httpx.AsyncClient(
            follow_redirects=False, timeout=None, limits=httpx.Limits(max_keepalive_connections=0)
        )

    async def watch(self) -> None:
        sending: set[asyncio.Task[None]] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                for delivery in await self._claim(_MOST_AT_ONCE - len(sending)):
                    sending.add(task := group.create_task(self._deliver(delivery)))
                    task.add_done_callback(sending.discard)
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _claim(self, most: int) -> list[Delivery]:
        try:
            lease = 2 * _TIMEOUT_SECONDS
            return await run_in_threadpool(webhooks.claim_due, self._store.database, most, lease)
        except UnavailableError:
            return []

    async def _deliver(self, delivery: Delivery) -> None:
        retry = None
        with log_context(job_id=delivery.entry.id, attempt=delivery.attempt):
            if failure := await self._send(delivery):
                retry = dict(enumerate(RETRY_SECONDS, 1)).get(delivery.attempt)
                log.warning("webhook %s: %s", "will be retried" if retry else "given up", failure)
            else:
                log.info("webhook delivered")
        with suppress(UnavailableError):
            await run_in_threadpool(webhooks.settle, self._store.database, delivery, retry)

    async def _send(self, delivery: Delivery) -> str | None:
        """Return why it failed, if it did. The answer's body is never read."""
        try:
            check_webhook(self._store.settings, delivery.url)  # the list may have changed
            body, headers = self._message(delivery)
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                self._http.stream("POST", delivery.url, content=body, headers=headers) as answer,
            ):
                return None if answer.is_success else f"answered {answer.status_code}"
        except Exception as error:
            return repr(error)

    def _message(self, delivery: Delivery) -> tuple[str, dict[str, str]]:
        entry, sent_at = delivery.entry, now()
        shown = show(entry).model_dump(mode="json", exclude_unset=True)
        event = f"{'dataset' if entry.kind == DATASET else 'job'}.{entry.status}"
        body = json.dumps({"type": event, "timestamp": shown["finished_at"], "data": shown})
        signer = Webhook(secret_of(self._store.settings, entry.owner))
        return body, {
            "content-type": "application/json",
            "webhook-id": entry.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": signer.sign(entry.id, sent_at, body),
        }
