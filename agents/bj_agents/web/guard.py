"""Who gets in: a browser that came by a link with its token, and only from our own pages."""

import secrets

from starlette.requests import Request
from starlette.responses import Response

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# A plan's sheet holds its own style, so that it can be saved whole. It runs and fetches nothing.
SHEET_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'; form-action 'none'"
}
_COOKIE_SECONDS = 30 * 24 * 3600


def new_token() -> str:
    return secrets.token_urlsafe(24)


def is_from_another_site(request: Request) -> bool:
    """A link may lead here from anywhere. Nothing else may come from elsewhere.

    Browsers say where a request is from only over HTTPS and to loopback. Otherwise its origin must
    be the host asked for or, since a proxy may change that, one that our page put in a cookie.
    Forwarding headers are never read: anybody can send them.
    """
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    if request.method == "GET":
        return False  # it changes nothing, and HEADERS keep its answer from other sites
    origin = headers.get("origin")
    if origin is None or origin.partition("://")[2] == headers.get("host"):
        return False
    ours = [value for name, value in request.cookies.items() if name.startswith("bj-origin-")]
    return origin not in ours


class Door:
    """For the owner or for guests. A link's token is traded for a cookie that names the browser."""

    def __init__(self, role: str, port: int) -> None:
        self._cookie = f"bj-{role}-{port}"  # cookies are shared among a host's ports

    def browser_of(self, request: Request, token: str | None) -> str | None:
        shown, _, browser = request.cookies.get(self._cookie, "").partition(".")
        return browser if browser and _matches(shown, token) else None

    def admit(self, request: Request, response: Response, token: str | None) -> bool:
        """For a page. A browser that was let in before keeps its name, and so its game."""
        if self.browser_of(request, token):
            return True
        if not _matches(request.query_params.get("token", ""), token):
            return False
        value = f"{token}.{new_token()}"
        # With no path, the browser keeps it to the page's folder, which is a proxy's prefix.
        response.set_cookie(
            self._cookie, value, _COOKIE_SECONDS, path=None, httponly=True, samesite="lax"
        )
        return True


def _matches(shown: str, token: str | None) -> bool:
    return token is not None and secrets.compare_digest(shown.encode(), token.encode())
