"""Every error, answered as an RFC 9457 problem."""

import errno
import json
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from blockmotif.schema.errors import InputError
from blockmotif.schema.validation import explain_errors
from blockmotif.store import errors

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = {429: 5, 503: 2, 507: 60}
STATUSES: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.KeyReusedError: 422,
    InputError: 422,
    errors.QueueFullError: 429,
    errors.QuotaError: 507,
    errors.DiskFullError: 507,
    errors.UnavailableError: 503,
    errors.StorageError: 503,
}

log = logging.getLogger(__name__)


class Refusal(HTTPException):
    """Its detail names the cause and the fix, which the framework's own errors do not."""


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    # The standard encoder escapes lone surrogates, which a detail may quote from the request.
    response = Response(json.dumps(body), status, headers, MEDIA_TYPE)
    if status in RETRY_SECONDS:
        response.headers["Retry-After"] = str(RETRY_SECONDS[status])
    return response


def answer_with_problems(app: FastAPI) -> None:
    for kind in STATUSES:
        app.exception_handler(kind)(_known)
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(OSError)(_storage_failed)


async def _known(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    if status >= 500:
        log.warning("%s Cause: %s", error, error.__cause__)
    return problem(status, str(error))


async def _refused(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if not isinstance(error, Refusal):
        detail = f"{request.method} {request.scope['path']:.200}: {detail}. /docs has the API."
    return problem(error.status_code, detail, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(415, "Send the body as JSON, with `Content-Type: application/json`.")
    if isinstance(error.body, str) and isinstance(cause := error.__cause__, json.JSONDecodeError):
        return problem(422, f"The body is not valid JSON. {cause}.")
    found = error.errors()
    named = {place[1]: None for place in (e["loc"] for e in found) if len(place) > 1}
    given = {"body": error.body, "query": named, "header": named, "path": named}
    return problem(422, explain_errors(found, given))


async def _storage_failed(request: Request, error: OSError) -> Response:
    if not (errors.is_disk_full(error) or error.errno == errno.EFBIG):
        if not errors.is_storage_outage(error):
            raise error
        log.error("Storage failed: %s", error)
        return problem(503, "The stored files cannot be reached just now.")
    log.error("The disk has no room: %s", error)
    return problem(507, "The service's disk is full, and nothing was kept. Try again later.")
