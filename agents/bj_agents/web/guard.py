"""Who gets in: a browser that came by a link with its token, and only from our own pages."""

import secrets
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_COOKIE_SECONDS = 30 * 24 * 3600


def new_token() -> str:
    return secrets.token_urlsafe(24)


def is_from_another_site(request: Request) -> bool:
    """A link may lead here from anywhere. Nothing else may come from elsewhere."""
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False
    origin = headers.get("origin")
    is_foreign = origin is not None and urlsplit(origin).netloc != headers.get("host")
    return is_foreign or headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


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
        response.set_cookie(self._cookie, value, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return True


def _matches(shown: str, token: str | None) -> bool:
    return token is not None and secrets.compare_digest(shown.encode(), token.encode())
