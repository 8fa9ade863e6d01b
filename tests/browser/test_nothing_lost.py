"""The keyboard, reloads, double taps, second tabs and lost connections."""

from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.browser

LOW_CARDS = "2 T 3 7 2 2 2 2 2"


def held(tab):
    return tab.page.locator(".seat .card").count()


def dealt(browse, link, size="laptop"):
    tab = browse(link, size)
    tab.choose("Dealer's pace", "At once")
    tab.choose("The coach", "Keeps silent")
    tab.press("Sit down")
    tab.press("Deal")
    tab.sees("Stand")
    return tab


def test_the_keyboard_alone_records_what_the_terminal_does(web, browse, bj, tmp_path):
    tab = browse(web("--seed", 5, "--rules", "vegas").link)
    page = tab.page
    tab.choose("Dealer's pace", "At once")
    tab.choose("The coach", "Keeps silent")
    page.get_by_role("button", name="Sit down").press("Enter")
    typed = []

    def key(name):
        with page.expect_response("**/api/table"):
            page.keyboard.press(name)
        page.wait_for_timeout(100)

    for _ in range(8):
        tab.sees("Deal")
        page.keyboard.type("25")
        key("Enter")
        typed.append("25")
        while "Next round" not in tab.text:
            letter = "n" if "Insurance for" in tab.text else "s" if held(tab) > 2 else "h"
            key(letter)
            typed.append(letter)
        key("Enter")
    key("q")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the recording").press("Enter")
    run = bj(
        "play --seed 5 --rules vegas --coach off --record game.jsonl", keys=" ".join([*typed, "q"])
    )
    assert run.status == 0
    recorded = (tmp_path / "game.jsonl").read_text()
    assert len(recorded.splitlines()) == 8
    assert download.value.path().read_text() == recorded


def test_arrows_move_in_the_chart(web, browse):
    tab = browse(web().link + "#key")
    tab.page.get_by_role("button", name="hard 5 v 2").focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        tab.page.keyboard.press(key)
    tab.page.get_by_role("dialog", name="hard 6 v 3").wait_for()
    tab.page.keyboard.press("Escape")
    assert tab.page.evaluate("document.activeElement.ariaLabel") == "H, hard 6 v 3: hit"


def test_a_reload_the_back_button_and_a_double_tap(web, browse):
    tab = dealt(browse, web("--cards", LOW_CARDS).link)
    assert "token" not in tab.page.url
    tab.page.wait_for_timeout(400)
    tab.page.get_by_role("button", name="Hit").dblclick(delay=60)
    tab.page.wait_for_timeout(500)
    assert held(tab) == 3
    tab.page.reload()
    tab.sees("Stand")
    tab.go_to("Key")
    tab.sees("The answer key")
    tab.page.go_back()
    tab.sees("Stand")
    assert held(tab) == 3


def test_a_second_tab_makes_no_move_twice_and_another_browser_has_its_own_game(web, browse):
    served = web("--cards", LOW_CARDS)
    first = dealt(browse, served.link)
    second = browse(served.link, beside=first)
    second.sees("Stand")
    first.press("Hit")
    first.page.locator(".seat .card").nth(2).wait_for()
    second.press("Hit")
    second.sees("moved on in another tab")
    assert held(second) == 3
    browse(served.link).sees("Take a seat")


def test_a_lost_connection_is_said_and_a_guest_goes_on_after_a_kill(web, browse):
    served = web("--seed", 1)
    token = served.owner().ask("/api/challenge", do="start", rounds=3)["challenge"]["token"]
    guest = browse(served.address(f"/challenge?token={token}"))
    guest.type("Your name", "Guest")
    guest.press("Start")
    guest.press("Stand")
    guest.sees("Next round")
    served.process.kill()
    served.process.wait()
    guest.press("Next round")
    guest.sees("The connection to the table is lost")
    web(port=urlsplit(served.link).port)
    guest.sees("Round 2 of 3")
    guest.errors[:] = [each for each in guest.errors if "ERR_CONNECTION" not in each]
