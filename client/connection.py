"""Requests that are safe to repeat, repeated until the service answers."""

import ipaddress
import time
import uuid
from contextlib import closing, suppress
from typing import IO, Any

import httpx
from pydantic import ValidationError

from blockmotif.client.errors import ProblemError, UnreachableError
from blockmotif.schema.resources import Problem

_PASSING = {429, 502, 503, 504}
_FIRST_CONTACT_SECONDS = 2.0  # a wrong address should fail soon
_LONGEST_PAUSE_SECONDS = 10.0


class Connection:
    def __init__(self, url: str, key: str | None, patience: float) -> None:
        self._patience = patience
        self._answered = False
        verify = not url.startswith("http://")  # loading certificates takes a while
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            verify=verify,
            # With a transport of its own, it takes no proxy from the environment.
            transport=httpx.HTTPTransport(verify=verify) if _is_this_machine(url) else None,
            timeout=httpx.Timeout(300, connect=10),
        )

    def close(self) -> None:
        self._http.close()

    def request(
        self,
        method: str,
        path: str,
        *,
        wait: int = 0,
        into: IO[bytes] | None = None,
        **content: Any,
    ) -> httpx.Response:
        """A successful answer's body goes `into` that file, if one is given."""
        headers = {"Prefer": f"wait={wait}"} if wait else {}
        if method == "POST":
            headers["Idempotency-Key"] = uuid.uuid4().hex
        response = self._retry(
            self._http.build_request(method, path, headers=headers, **content), into
        )
        if not response.is_success:
            raise ProblemError(_problem(response))
        return response

    def _retry(self, request: httpx.Request, into: IO[bytes] | None) -> httpx.Response:
        failing_since: float | None = None
        pause = 0.1
        while True:
            answer = self._send(request, into)
            if isinstance(answer, httpx.Response) and answer.status_code not in _PASSING:
                return answer
            failing_since = failing_since or time.monotonic()
            patience = self._patience if self._answered else _FIRST_CONTACT_SECONDS
            if time.monotonic() - failing_since + pause > min(patience, self._patience):
                break
            time.sleep(max(pause, _retry_after(answer)))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        if isinstance(answer, httpx.Response):
            return answer
        raise UnreachableError(
            f"No blockmotif service answers at {self._http.base_url} ({answer}). "
            "Check the address, or start one with `blockmotif serve`."
        ) from answer

    def _send(
        self, request: httpx.Request, into: IO[bytes] | None
    ) -> httpx.Response | httpx.TransportError:
        try:
            with closing(self._http.send(request, stream=True)) as response:
                if into and response.is_success:
                    into.seek(0)
                    into.truncate()
                    into.writelines(response.iter_bytes())
                else:
                    response.read()
        except httpx.TransportError as error:
            return error
        self._answered = True
        return response


def _is_this_machine(url: str) -> bool:
    host = httpx.URL(url).host
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def _retry_after(answer: httpx.Response | httpx.TransportError) -> float:
    seconds = answer.headers.get("Retry-After", "") if isinstance(answer, httpx.Response) else ""
    return min(float(seconds), _LONGEST_PAUSE_SECONDS) if seconds.isdecimal() else 0


def _problem(response: httpx.Response) -> Problem:
    try:
        return Problem.model_validate_json(response.content)
    except ValidationError:  # a proxy answered, or another program
        detail = f"{response.url} answered {response.status_code} {response.reason_phrase}."
        return Problem(title=response.reason_phrase, status=response.status_code, detail=detail)
