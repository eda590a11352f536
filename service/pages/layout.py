"""What all pages share: templates that escape everything, and a policy that allows little."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from blockmotif.service import cookie
from blockmotif.service.access import GuardedRoute
from blockmotif.service.problems import STATUSES, Refusal

HEADERS = {
    # With trusted types, a script that tried to turn text into markup would fail.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; frame-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(numbers: list[int]) -> str:
    least, most = min(numbers), max(numbers)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"counted": count, "span": span}


def page(request: Request, name: str, status: int = 200, /, **values: Any) -> Response:
    owner = getattr(request.state, "owner", None) if cookie.NAME in request.cookies else None
    html = _TEMPLATES.get_template(f"{name}.html").render(signed_in_as=owner, **values)
    return HTMLResponse(html, status, HEADERS)


class PageRoute(GuardedRoute):
    """Guarded as the API is, but a person who opens a page is refused with a page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except Refusal as refusal:
                status, detail = refusal.status_code, refusal.detail
            except RequestValidationError:
                status, detail = 422, "This address is not one that a page made."
            except tuple(STATUSES) as error:
                status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
                detail = str(error)
            return page(request, "problem", status, missing=status == 404, detail=detail)

        return explained
