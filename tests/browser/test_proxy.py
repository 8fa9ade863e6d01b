"""The pages behind a proxy, and the links that they hand out."""

import shutil
from urllib.parse import urljoin, urlsplit

import pytest
from proxying import KINDS, proxying
from serving import serving

pytestmark = pytest.mark.browser

NAME = "school.test"  # by which a browser does not say where its requests are from
ON_A_NETWORK = {"address": "http://192.0.2.7:8000/", "listensFurther": True}
ON_LOOPBACK = {"address": None, "listensFurther": False}
LINK_AND_NOTE = """async ([token, reach]) => {
  const { guestLink, reachNote, qrCode } = await import(new URL("static/links.js", location));
  const link = guestLink(token, reach);
  const code = qrCode(link);
  document.body.prepend(code);
  await code.decode();
  return [link, reachNote(reach).textContent];
}"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("proxy"), "--seed", 28) as served:
        yield served


@pytest.fixture(scope="module")
def token(served):
    return served.owner().ask("api/challenge", do="start", rounds="2")["challenge"]["token"]


@pytest.fixture
def browser(chromium):
    arguments = [f"--host-resolver-rules=MAP {NAME} 127.0.0.1", "--no-proxy-server"]
    browser = chromium.browser_type.launch(executable_path=shutil.which("chromium"), args=arguments)
    yield browser
    browser.close()


@pytest.mark.parametrize("kind", KINDS)
def test_the_owner_and_a_guest_come_through_a_proxy(served, token, browser, kind):
    owner, guest = browser.new_page(), browser.new_page()
    refused = []
    for page in (owner, guest):
        page.on("response", lambda response: response.ok or refused.append(response.url))
    with proxying(served.link, **KINDS[kind], name=NAME) as link:
        owner.goto(link)
        owner.locator("main button").first.wait_for()
        guests_link, _ = owner.evaluate(LINK_AND_NOTE, [token, ON_A_NETWORK])
        assert guests_link == urljoin(link, f"challenge?token={token}")
        guest.goto(guests_link)
        guest.get_by_role("textbox", name="Your name").fill(kind)
        guest.keyboard.press("Enter")
        guest.get_by_role("button", name="Stand").wait_for()
    assert refused == []
    paths = {cookie["path"] for page in (owner, guest) for cookie in page.context.cookies()}
    assert paths == {urlsplit(link).path.rstrip("/") or "/"}


def test_an_owner_on_loopback_gets_the_network_s_address_or_a_remedy(served, browse):
    page = browse(served.link).page
    link, _ = page.evaluate(LINK_AND_NOTE, ["T", ON_A_NETWORK])
    assert link == "http://192.0.2.7:8000/challenge?token=T"
    link, note = page.evaluate(LINK_AND_NOTE, ["T", ON_LOOPBACK])
    assert link == served.address("challenge?token=T")
    assert "--host 0.0.0.0" in note
