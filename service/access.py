"""Who is calling, settled before a byte of the body is read."""

import re
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from blockmotif.migrations.upgrade import is_current
from blockmotif.service import cookie
from blockmotif.service.problems import Refusal
from blockmotif.store import keys
from blockmotif.store.handle import Store

KEYLESS_OWNER = "local"
MAX_JSON_BYTES = 4 * 2**20
BEARER = HTTPBearer(
    auto_error=False,
    scheme_name="key",
    description="A key from `blockmotif keys create NAME`. None is needed on loopback until the "
    "first key is made.",
)

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Gate:
    def __init__(self, store: Store, *, on_loopback: bool) -> None:
        self._store, self._on_loopback = store, on_loopback
        self._migrated = False

    def admit(self, request: Request, key: str | None) -> str:
        """Return the owner whose datasets and jobs the request may see."""
        self.require_migrated()
        if key:
            if owner := keys.owner_of(self._store.database, key):
                return owner
            raise Refusal(401, "This key is unknown or revoked. Ask for a new one.", _CHALLENGE)
        remembered = request.cookies.get(cookie.NAME)
        if remembered and (owner := keys.owner_of(self._store.database, remembered)):
            cookie.require_own_origin(request)
            return owner
        if not self._on_loopback or keys.any_key_made(self._store.database):
            detail = "Send `Authorization: Bearer KEY`. `blockmotif keys create NAME` makes a key."
            raise Refusal(401, detail, _CHALLENGE)
        _require_local_caller(request)
        return KEYLESS_OWNER

    def require_migrated(self) -> None:
        self._migrated = self._migrated or is_current(self._store.database)
        if not self._migrated:
            raise Refusal(503, "The database does not fit this version. Run `blockmotif migrate`.")


def _require_local_caller(request: Request) -> None:
    """Any web page can make a browser call loopback, directly or by rebinding its own name."""
    host = request.headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise Refusal(403, "Without a key, the Host must be localhost or a loopback address.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "Without a key, requests from another Origin are refused.")
    if any(name in request.headers for name in _PROXY_HEADERS):
        raise Refusal(403, "Requests through a proxy need a key: `blockmotif keys create NAME`.")


class GuardedRoute(APIRoute):
    """Dependencies would not do: the framework reads and parses a body before it runs them."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            service, bearer = request.app.state.service, await BEARER(request)
            key = bearer.credentials if bearer else None
            try:
                request.state.owner = await run_in_threadpool(service.gate.admit, request, key)
            except Refusal as refusal:
                if refusal.status_code == 401 and not key and _is_browsing(request):
                    return _to_sign_in(request)
                raise
            # A route that declares its body has it held in memory; an upload streams.
            limit = MAX_JSON_BYTES if self.body_field else service.store.settings.max_upload_bytes
            return await handle(_limited(request, limit))

        return guarded


def _is_browsing(request: Request) -> bool:
    return request.method == "GET" and request.headers.get("accept", "").startswith("text/html")


def _to_sign_in(request: Request) -> Response:
    wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
    return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)


def _limited(request: Request, limit: int) -> Request:
    received = 0

    def require_within(size: int) -> None:
        if size > limit:
            detail = (
                f"The body is over the limit of {limit:,} bytes. Send less at once; "
                "files may be compressed, or added to a dataset with `extends`."
            )
            raise Refusal(413, detail)

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        require_within(received)
        return message

    require_within(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
