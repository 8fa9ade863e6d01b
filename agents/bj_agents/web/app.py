"""The web server: pages, their files, and one JSON request for each thing that a page asks."""

import gc
import io
import json
import time
import warnings
from collections.abc import Awaitable, Callable
from pathlib import Path

import segno
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
)
from starlette.routing import Route

from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.game import Game, Setup
from bj_agents.web.challenge import Challenges
from bj_agents.web.guard import HEADERS, SHEET_HEADERS, Door, is_from_another_site
from bj_agents.web.owner import REQUESTS, House, Owner
from bj_agents.web.reach import Reach
from bj_agents.web.states import Json
from bj_agents.web.terms import GLOSSARY_SCRIPT
from bj_env import limits
from bj_env.errors import BlackjackError, InputError
from bj_env.rehearsing import rehearse
from bj_env.rules import Rules

_STATIC = Path(__file__).parent / "static"
# Named outright, since a system's own table of types may be wrong for scripts.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {
    path.relative_to(_STATIC).as_posix(): path
    for path in _STATIC.rglob("*")
    if path.suffix in _MEDIA_TYPES
}
_NO_ENTRY = (
    "This needs the link with its token. Open the one that bj web printed, or that you were sent."
)

Endpoint = Callable[[Request], Awaitable[Response]]


class Server:
    """It names no address of its own in a page, so that it works behind a proxy."""

    def __init__(self, house: House, token: str, reach: Reach) -> None:
        self._house = house
        self._token = token
        self._reach = reach
        self._owners_door = Door("owner", reach.port)
        self._guests_door = Door("guest", reach.port)
        self._own_links_door = Door("own-link", reach.port)
        self._owners: dict[str, Owner] = {}
        self._challenges = Challenges(house.folder / "challenges", house.roster, house.seed)
        self._preparing: Json | None = {"share": 0, "doing": "Starting"}
        self.app = Starlette(
            routes=[
                Route("/", _guarded(self._owners_page)),
                Route("/challenge", _guarded(self._guests_page)),
                Route("/sheet", _guarded(self._sheet)),
                Route("/qr", _guarded(self._qr_code)),
                Route("/static/{name:path}", _guarded(self._file)),
                Route("/api/{name}", _guarded(self._owners_request), methods=["POST"]),
                Route("/challenge/api", _guarded(self._guests_request), methods=["POST"]),
            ]
        )
        self.app.router.redirect_slashes = False  # a redirect would lead out of a proxy's prefix

    def prepare(self) -> None:
        """Compile and solve, so that no move waits for it. Meanwhile pages show how far it is."""
        house = self._house
        stages: dict[str, Callable[[], object]] = {
            "Compiling the table. Only the first start takes long": lambda: rehearse(Rules()),
            "Solving the game": lambda: _play_a_hand(house.first_rules()),
            "Opening the last challenge": self._challenges.reopen,
        }
        for place, (doing, stage) in enumerate(stages.items(), 1):
            self._preparing = {"share": place / (len(stages) + 1), "doing": doing}
            try:
                stage()
            except BlackjackError as error:
                warnings.warn(str(error), stacklevel=1)
        gc.freeze()  # or a collection would search all that was loaded, while a move waits
        self._preparing = None

    @property
    def _guests_token(self) -> str | None:
        challenge = self._challenges.open
        return challenge.stored.token if challenge else None

    def _is_a_guest(self, request: Request) -> bool:
        challenge = self._challenges.open
        guests = challenge.stored.guests if challenge else ()
        return bool(self._guests_door.browser_of(request, self._guests_token)) or any(
            self._own_links_door.browser_of(request, each.token) for each in guests
        )

    async def _owners_page(self, request: Request) -> Response:
        page = FileResponse(_STATIC / "owner.html")
        return page if self._owners_door.admit(request, page, self._token) else _refusal(_NO_ENTRY)

    async def _guests_page(self, request: Request) -> Response:
        if self._preparing:
            return PlainTextResponse("The table is opening. One moment.", 503, {"Refresh": "2"})
        page = FileResponse(_STATIC / "guest.html")
        challenge = self._challenges.open
        if guest := challenge and challenge.guest_with(request.query_params.get("token", "")):
            is_in = self._own_links_door.admit(request, page, guest.token)
        else:
            is_in = self._guests_door.admit(request, page, self._guests_token)
        return page if is_in else _refusal("This challenge is closed, or its link is not whole.")

    async def _file(self, request: Request) -> Response:
        is_owner = self._owners_door.browser_of(request, self._token)
        if not (is_owner or self._is_a_guest(request)):
            return _refusal(_NO_ENTRY)
        name = request.path_params["name"]
        if name == "glossary.js":
            return Response(GLOSSARY_SCRIPT, media_type=_MEDIA_TYPES[".js"])
        path = _FILES.get(name)
        return (
            FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])
            if path
            else _refusal("No such file.", 404)
        )

    async def _sheet(self, request: Request) -> Response:
        browser = self._owners_door.browser_of(request, self._token)
        if browser is None:
            return _refusal(_NO_ENTRY)
        try:
            sheet = await run_in_threadpool(self._ask_owner, browser, "plan_sheet", {})
        except BlackjackError as error:
            return _refusal(str(error), 404)
        return HTMLResponse(sheet["html"], headers=SHEET_HEADERS)

    async def _qr_code(self, request: Request) -> Response:
        if not self._owners_door.browser_of(request, self._token):
            return _refusal(_NO_ENTRY)
        try:
            code = await run_in_threadpool(segno.make_qr, request.query_params.get("link", ""))
        except segno.DataOverflowError:
            return _refusal("That link is too long for a QR code.", 400)
        picture = io.BytesIO()
        code.save(picture, kind="svg", light="white", omitsize=True)
        return Response(picture.getvalue(), media_type=_MEDIA_TYPES[".svg"])

    async def _owners_request(self, request: Request) -> Response:
        browser = self._owners_door.browser_of(request, self._token)
        name = request.path_params["name"]
        if browser is None:
            return _refusal(_NO_ENTRY)
        if name not in (*REQUESTS, "challenge"):
            return _refusal("No such request.", 404)
        return await self._answer(request, lambda given: self._ask_owner(browser, name, given))

    async def _guests_request(self, request: Request) -> Response:
        if self._preparing:
            return JSONResponse({"preparing": self._preparing})
        challenge = self._challenges.open
        if challenge is None:
            return _refusal("This challenge is closed.")
        # A guest's own link comes with each request, so one browser can hold several.
        token = request.query_params.get("token") or challenge.stored.token
        if guest := challenge.guest_with(token):
            return await self._answer(request, lambda given: challenge.for_a_guest(guest, given))
        browser = self._guests_door.browser_of(request, challenge.stored.token)
        if browser is None or token != challenge.stored.token:
            return _refusal("This link no longer works. Ask whoever sent it for a new one.")
        return await self._answer(request, lambda given: challenge.by_the_open_link(browser, given))

    async def _answer(self, request: Request, ask: Callable[[Json], Json]) -> Response:
        """A user's mistake is an answer like any other, which the page shows."""
        if self._preparing:
            return JSONResponse({"preparing": self._preparing})
        if request.headers.get("content-type") != "application/json":
            return _refusal("Send JSON.", 415)
        body = b""
        async for part in request.stream():
            body += part
            if len(body) > limits.REQUEST_BYTES:
                return _refusal(f"A request may be {limits.REQUEST_BYTES:,} bytes at most.", 413)
        try:
            given = json.loads(body)
            # Half a character could not be sent back.
            json.dumps(given, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            return _refusal("Send a JSON object.", 400)
        try:
            return JSONResponse(await run_in_threadpool(ask, given))
        except BlackjackError as error:
            return JSONResponse({"error": str(error)})

    def _ask_owner(self, browser: str, name: str, given: Json) -> Json:
        if browser not in self._owners:
            if len(self._owners) >= limits.BROWSERS:
                raise InputError(f"{limits.BROWSERS} browsers have games here. Start bj web again.")
            self._owners.setdefault(browser, Owner(self._house))
        owner = self._owners[browser]
        if name == "challenge":
            state = self._challenges.for_the_owner(owner.rules, given)
            return state | {"reach": self._reach.for_the_page()}
        return owner.answer(name, given)


def _play_a_hand(rules: Rules) -> None:
    """With a hint, which needs the most of the solver."""
    rehearse(rules)
    game = Game(
        Setup(
            rules=rules,
            coach=basic_coach(rules),
            cards="8 6 8 T",
            bet=rules.min_bet,
            chips=10 * rules.min_bet,
        )
    )
    game.hint()


def _guarded(endpoint: Endpoint) -> Endpoint:
    async def guarded(request: Request) -> Response:
        started = time.perf_counter()
        if is_from_another_site(request):
            response = _refusal("Requests from other sites are refused.")
        else:
            try:
                response = await endpoint(request)
            except ClientDisconnect:
                response = _refusal("The request was cut short.", 400)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        response.headers["Server-Timing"] = (
            f"answer;dur={1000 * (time.perf_counter() - started):.2f}"
        )
        return response

    return guarded


def _refusal(reason: str, status: int = 403) -> Response:
    return PlainTextResponse(reason, status)
