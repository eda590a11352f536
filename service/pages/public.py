"""What a browser may have before it signs in."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import FileResponse

from blockmotif.service import cookie
from blockmotif.service.calls import TheService
from blockmotif.service.pages.layout import page
from blockmotif.service.problems import Refusal

_STATIC = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
# Python asks the system for media types, and Windows often calls a script plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter()


@router.get("/static/{name}")
async def get_static(name: str) -> Response:
    if not (path := _STATIC.get(name)):
        raise Refusal(404, "The pages have no such file.")
    return FileResponse(path, headers={"Cache-Control": "no-cache"}, media_type=_TYPES[path.suffix])


@router.get("/sign-in")
async def show_sign_in(request: Request) -> Response:
    return page(request, "sign_in")


@router.post("/sign-in", status_code=204)
def sign_in(
    request: Request,
    response: Response,
    service: TheService,
    authorization: Annotated[str, Header(pattern=r"^Bearer \S+$")],
) -> None:
    cookie.require_own_origin(request)
    key = authorization.removeprefix("Bearer ")
    service.gate.admit(request, key)
    cookie.remember(request, response, key)


@router.post("/sign-out", status_code=204)
async def sign_out(request: Request, response: Response) -> None:
    cookie.require_own_origin(request)
    cookie.forget(response)
