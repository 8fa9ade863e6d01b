"""The keyboard, reloads, double taps, second tabs, slow answers and lost connections."""

from urllib.parse import urlsplit

import pytest

from bj_env import solve

pytestmark = pytest.mark.browser

LOW_CARDS = "2 T 3 7 2 2 2 2 2"


def held(tab):
    tab.settle()
    return tab.page.locator(".seat .card").count()


def dealt(browse, link, size="laptop"):
    tab = browse(link + "#table", size)
    tab.choose("Dealer's pace", "At once")
    tab.choose("The coach", "Keeps silent")
    tab.press("Sit down")
    tab.press("Deal")
    tab.sees("Stand")
    return tab


def test_the_keyboard_alone_records_what_the_terminal_does(web, browse, bj, tmp_path):
    tab = browse(web("--seed", 5, "--rules", "vegas").link + "#table")
    page = tab.page
    tab.choose("Dealer's pace", "At once")
    tab.choose("The coach", "Keeps silent")
    page.get_by_role("button", name="Sit down").press("Enter")
    typed = []
    for _ in range(8):
        for key in ("2", "5", "Enter"):
            tab.key(key)
        typed.append("25")
        while "Next round" not in tab.text:
            letter = "n" if "Insurance for" in tab.text else "s" if held(tab) > 2 else "h"
            tab.key(letter)
            typed.append(letter)
        tab.key("Enter")
    tab.key("q")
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
    tab.double_tap("Hit")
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
    second = browse(served.link + "#table", beside=first)
    second.sees("Stand")
    first.press("Hit")
    assert held(first) == 3
    second.press("Hit")
    second.sees("moved on in another tab")
    assert held(second) == 3
    browse(served.link + "#table").sees("Take a seat")


def test_the_page_is_busy_until_its_answer_is_drawn_and_then_takes_the_next_key(web, browse):
    tab = dealt(browse, web("--cards", LOW_CARDS).link)
    with tab.slow_request("/api/table"):
        tab.page.keyboard.type("hh")
        assert tab.page.locator("main").get_attribute("aria-busy") == "true"
    assert held(tab) == 4


def test_the_rules_that_were_chosen_last_stand_though_the_first_were_slow(web, browse):
    tab = browse(web().link + "#game")
    tab.sees("House edge")
    with tab.slow_request("/api/game_rules"):
        tab.button("single-deck").click()
        tab.button("vegas").click()
    assert f"{-solve('vegas').basic_ev:.3%}" in tab.text


def test_the_chart_is_of_the_count_that_was_chosen_last(web, browse):
    tab = browse(web("--rules", "vegas").link + "#key")
    tab.choose("Chart", "At a count")
    count = tab.page.get_by_role("combobox", name="True count")
    with tab.slow_request("/api/chart"):
        count.select_option(label="-4")
        count.select_option(label="+4")
    assert "Take insurance" in tab.text

    kind = tab.page.get_by_role("combobox", name="Chart")
    with tab.slow_request("/api/chart"):
        kind.select_option(label="Basic strategy")
        kind.select_option(label="At a count")
    assert count.input_value() == "0"


def test_the_agent_that_is_named_is_the_one_that_plays(web, browse):
    tab = browse(web("--seed", 1, "--cards", "T 6 6 9").link + "#agents")
    tab.sees("ppo chooses")
    chooser = tab.page.get_by_role("combobox", name="Watch")
    with tab.slow_request("/api/watch"):
        chooser.select_option(label="dealer")
        chooser.select_option(label="basic")
    tab.sees("dealer chooses")
    assert chooser.input_value() == "dealer"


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
