"""A browser's key, kept where no script can read it and no other site can use it."""

from urllib.parse import urlsplit

from fastapi import Request, Response

from blockmotif.service.problems import Refusal

NAME = "blockmotif_key"
_SECONDS = 30 * 24 * 3600


def remember(request: Request, response: Response, key: str) -> None:
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response.set_cookie(NAME, key, _SECONDS, secure=secure, httponly=True, samesite="lax")


def forget(response: Response) -> None:
    response.delete_cookie(NAME, httponly=True, samesite="lax")


def require_own_origin(request: Request) -> None:
    """SameSite is not enough: it takes other ports and sibling hosts for the same site."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        own = site in ("same-origin", "none") or follows_link
    elif "origin" in headers:  # over plain HTTP, browsers say no more than this
        own = urlsplit(headers["origin"]).netloc == headers.get("host")
    else:
        own = request.method == "GET"
    if not own:
        raise Refusal(403, "A sign-in holds only for this service's own pages. Send a key instead.")
