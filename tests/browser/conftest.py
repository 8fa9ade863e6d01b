import shutil
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from serving import serving

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
SIZES = {"phone": {"width": 360, "height": 640}, "laptop": {"width": 1280, "height": 800}}
BETWEEN_PRESSES = 510  # milliseconds: a control that is newer takes no second tap


def pytest_addoption(parser):
    parser.addoption("--screenshots", type=Path, help="a folder for a picture of every screen")


class Tab:
    """A page, used as a person would: by what it says, and once it has answered."""

    def __init__(self, page, size, screenshots):
        self.page = page
        self.errors = []
        self._size = size
        self._screenshots = screenshots
        page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def settle(self):
        """Waits until all that the page has asked for is drawn."""
        self.page.locator("main[aria-busy=true]").wait_for(state="detached")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        """By touch on a phone."""
        self.settle()
        button = self.button(name)
        button.wait_for()
        self.page.wait_for_timeout(BETWEEN_PRESSES)
        button.tap() if self._size == "phone" else button.click()

    def double_tap(self, name):
        """The taps are stamped a tenth of a second apart, and the first is answered between."""
        self.settle()
        devtools = self.page.context.new_cdp_session(self.page)
        self.page.wait_for_timeout(BETWEEN_PRESSES)
        first = time.time()
        for moment in (first, first + 0.1):
            box = self.button(name).bounding_box()
            middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": 1, "timestamp": moment}
                devtools.send("Input.dispatchMouseEvent", event | middle)
            self.settle()

    def key(self, name):
        self.settle()
        self.page.keyboard.press(name)
        self.settle()

    def choose(self, label, choice):
        """Unfolds the settings that it lies in, if need be."""
        self.settle()
        self.page.locator("label.field", has_text=label).first.wait_for(state="attached")
        for folded in self.page.locator("details:not([open])", has_text=label).all()[:1]:
            folded.locator("summary").first.click()
        self.page.get_by_role("combobox", name=label).select_option(label=choice)

    def type(self, label, text):
        self.settle()
        self.page.get_by_role("textbox", name=label).fill(text)

    @contextmanager
    def slow_request(self, address):
        """Holds back the page's next request to `address` until the block ends."""
        self.settle()
        held = []
        self.page.route(
            f"**{address}", lambda route: route.continue_() if held else held.append(route)
        )
        yield
        self.page.wait_for_timeout(1000)  # for a later request to overtake it, if one can
        while not held:
            self.page.wait_for_timeout(100)
        with self.page.expect_response(lambda response: response.request == held[0].request):
            held[0].continue_()
        self.settle()

    def go_to(self, screen):
        link = self.page.get_by_role("navigation").get_by_role("link", name=screen, exact=True)
        more = self.page.locator("nav summary")
        more.wait_for()
        if not link.is_visible():
            more.click()
        link.click()

    def sees(self, text):
        self.page.locator("main, dialog, #trouble").get_by_text(text).first.wait_for()

    @property
    def text(self):
        self.settle()
        return self.page.locator("main").inner_text()

    def check(self, screen):
        """It fits the width, and has no serious finding of axe's."""
        page = self.page
        self.settle()
        page.wait_for_function("() => document.getAnimations().length === 0")
        if self._screenshots:
            is_whole = page.locator("dialog").count() == 0
            page.screenshot(
                path=self._screenshots / f"{screen}-{self._size}.png", full_page=is_whole
            )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), screen
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text(encoding="utf-8"))
        findings = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = [
            (screen, each["id"], each["nodes"][0]["html"])
            for each in findings
            if each["impact"] in ("serious", "critical")
        ]
        assert serious == []


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=SIZES)
def size(request):
    return request.param


@pytest.fixture
def web(tmp_path):
    """Starts `bj web` with these arguments."""
    with ExitStack() as servers:
        yield lambda *arguments, **more: servers.enter_context(
            serving(tmp_path, *arguments, **more)
        )


@pytest.fixture
def browse(chromium, request):
    """Opens a link in a new browser, or in a second tab `beside` another."""
    tabs = []
    fetched = []

    def open_link(link, size="laptop", beside=None):
        context = (
            beside.page.context
            if beside
            else chromium.new_context(viewport=SIZES[size], has_touch=size == "phone")
        )
        context.set_default_timeout(300_000)  # a first request may have to compile
        context.on("request", lambda each: fetched.append(each.url))
        tabs.append(Tab(context.new_page(), size, request.config.getoption("--screenshots", None)))
        tabs[-1].page.goto(link)
        return tabs[-1]

    yield open_link
    for tab in tabs:
        tab.page.context.close()
    assert [error for tab in tabs for error in tab.errors] == []
    assert [url for url in fetched if not url.startswith("http://127.0.0.1:")] == []
