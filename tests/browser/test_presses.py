"""Keys and taps that do not wait for the page, at the default pace, with quick and slow answers."""

from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.browser

NINETEEN = "T 6 9 T 5  T 6 9 T 5"  # twice, and each time the dealer draws to 21
SIDEWAYS = {"width": 640, "height": 360}
DELAY_ANSWERS = """(delay) => {
    const quick = window.fetch;
    window.fetch = async (...given) => {
        const response = await quick(...given);
        await new Promise((resolve) => setTimeout(resolve, delay));
        return response;
    };
}"""


@pytest.fixture(params=[0, 700], ids=["quick", "slow"])
def delay(request):
    return request.param


def seated(browse, link, size="laptop", delay=0):
    tab = browse(link + "#table", size)
    tab.press("Sit down")
    tab.settle()
    if delay:
        tab.page.evaluate(DELAY_ANSWERS, delay)
    return tab


def guest_of(browse, served, name="Guest", size="laptop"):
    token = served.owner().ask("/api/challenge", do="start", rounds=3)["challenge"]["token"]
    guest = browse(served.address(f"/challenge?token={token}"), size)
    guest.type("Your name", name)
    return guest


def middle_of(tab, name):
    tab.settle()
    tab.page.wait_for_timeout(510)
    box = tab.button(name).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def tap_twice(tab, name, apart):
    """The taps carry their times, so that a busy machine cannot part them further."""
    x, y = middle_of(tab, name)
    devtools = tab.page.context.new_cdp_session(tab.page)
    first = tab.page.evaluate("Date.now()")
    for moment in (first, first + apart):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "button": "left", "clickCount": 1, "x": x, "y": y}
            devtools.send("Input.dispatchMouseEvent", event | {"timestamp": moment / 1000})
        tab.page.wait_for_timeout(apart)
    tab.settle()


def stake(tab):
    tab.settle()
    return tab.page.locator(".stake").inner_text().split()[-1]


@pytest.mark.parametrize("apart", [0, 280])
def test_keys_are_taken_in_order_during_a_deal(web, browse, delay, apart):
    tab = seated(browse, web("--cards", NINETEEN).link, delay=delay)
    tab.page.keyboard.type("10\ns\n25\n", delay=apart)
    assert stake(tab) == "25"
    assert "Chips 965" in tab.text
    assert "Round 2" in tab.text


def test_a_key_ends_the_dealing(web, browse):
    tab = seated(browse, web("--cards", NINETEEN).link)
    tab.page.clock.install()
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.page.keyboard.press("Enter")
    tab.page.locator(".card").wait_for()
    tab.page.keyboard.press("?")
    tab.sees("says stand")


def test_a_refused_bet_gives_way_to_the_next(web, browse, delay):
    tab = seated(browse, web("--cards", NINETEEN).link, delay=delay)
    tab.page.keyboard.type("5000\n50\n")
    assert stake(tab) == "50"
    tab.errors[:] = [each for each in tab.errors if "status of 4" not in each]


def test_keys_play_after_a_chip_and_a_change_of_pace_and_leave_the_review_open(web, browse):
    tab = seated(browse, web("--cards", NINETEEN).link)
    tab.button("Chip of 25").click()
    tab.page.keyboard.press("Enter")
    assert stake(tab) == "25"
    tab.page.locator("#pace").focus()
    tab.choose("Dealer's pace", "Quick")
    tab.page.keyboard.type("ss")
    assert "Next round" in tab.text
    assert tab.page.locator("#pace option:checked").inner_text() == "Quick"
    tab.page.keyboard.type("\n\nhq\n\n")
    assert "You chose hit; stand was right" in tab.text
    assert "Round 2, called off" in tab.text


def test_a_second_tap_acts_on_nothing_new(web, browse, size, delay):
    tab = seated(browse, web("--cards", NINETEEN).link, size, delay)
    tab.page.keyboard.type("10\n")
    tap_twice(tab, "Hit", delay + 400)
    assert "Hit anyway" in tab.text
    tab.press("Stand")
    tap_twice(tab, "Next round", delay + 150)
    assert tab.page.locator("#bet").input_value() == "10"
    tab.page.wait_for_timeout(510)  # a chip may lie under the last tap
    for chip in (5, 5, 25):
        tab.button(f"Chip of {chip}").click()
    assert tab.page.locator("#bet").input_value() == "35"


def test_a_tap_on_leave_waits_for_a_slow_answer(web, browse):
    tab = seated(browse, web("--cards", NINETEEN).link, delay=700)
    tab.page.keyboard.press("Enter")
    tab.button("Leave and review").click()
    assert "The unfinished round is called off" in tab.text


def test_drills_agents_and_guests_lose_no_key(web, browse, delay):
    served = web("--seed", 28, "--rules", "vegas")
    tab = browse(served.link + "#drills")
    tab.page.get_by_role("button", name="From the running count").click()
    tab.settle()
    tab.page.evaluate(DELAY_ANSWERS, delay)
    tab.page.keyboard.type("77\n-77\n77\n")
    assert "0 of 3" in tab.text

    tab.go_to("Agents")
    tab.button("Make the move").or_(tab.button("Next round")).wait_for()
    tab.settle()
    sent = []
    tab.page.on("request", lambda each: each.url.endswith("/watch") and sent.append(each))
    tab.page.keyboard.type("\n\n\n")
    tab.settle()
    assert [each.post_data_json["do"] for each in sent] == ["go-on"] * 3

    guest = guest_of(browse, served)
    guest.page.evaluate(DELAY_ANSWERS, delay)
    guest.page.keyboard.type("\nns\n")
    assert "Round 2 of 3" in guest.text


def test_a_lost_answer_is_not_blamed_on_another_tab(web, browse):
    tab = seated(browse, web("--cards", NINETEEN).link)

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    tab.page.route("**/api/table", lose_the_answer, times=1)
    tab.page.keyboard.type("10\ns")
    assert "Chips 990" in tab.text
    assert "Next round" in tab.text
    assert tab.page.locator("#trouble").is_hidden()
    tab.errors[:] = [each for each in tab.errors if "ERR_FAILED" not in each]


def test_a_restart_is_called_a_restart(web, browse):
    served = web("--seed", 1)
    guest = guest_of(browse, served)
    guest.page.keyboard.type("\ns")
    guest.sees("Next round")
    served.process.kill()
    served.process.wait()
    web(port=urlsplit(served.link).port)
    guest.key("Enter")
    assert "The server was restarted" in guest.page.locator("#trouble").inner_text()


def test_the_count_stands_when_the_cut_card_is_out(web, browse):
    tab = browse(web("--rules", "single-deck", "--seed", 2).link + "#table")
    tab.choose("The count", "Shown")
    tab.choose("The coach", "Keeps silent")
    tab.press("Sit down")
    running = 0
    while "The cut card is out" not in tab.text:
        tab.page.keyboard.type("\n\nns" if "Next round" in tab.text else "\nns")
        tab.settle()
        for rank in tab.page.locator(".corner").all_inner_texts():
            running += (rank[0] in "23456") - (rank[0] in "1JQKA")
    assert running != 0
    assert f"Running count {running:+}," in tab.text.replace("−", "-")
    assert "Next round" in tab.text


def assert_fits(tab):
    tab.settle()
    outside = tab.page.locator(".dealer .card, .active, .controls button").evaluate_all(
        """(all) => all.filter((each) => {
            const box = each.getBoundingClientRect();
            return box.top < 0 || box.bottom > innerHeight || box.right > innerWidth;
        }).map((each) => each.outerHTML)"""
    )
    assert outside == []


@pytest.mark.parametrize(("hands", "agents"), [(1, 0), (3, 4)])
@pytest.mark.parametrize("screen", [(640, 360), (844, 390), (360, 640), (1280, 650)], ids=str)
def test_the_dealer_and_the_buttons_fit_one_screen(web, browse, screen, hands, agents):
    tab = browse(web("--seed", 3, "--rules", "vegas").link + "#table")
    width, height = screen
    tab.page.set_viewport_size({"width": width, "height": height})
    tab.choose("Your hands", str(hands))
    tab.choose("Agents beside you", str(agents))
    tab.choose("The coach", "Keeps silent")
    tab.choose("The count", "Shown")
    tab.press("Sit down")
    assert_fits(tab)
    tab.page.keyboard.type("\n" * hands + "n" * hands)
    assert_fits(tab)
    tab.check(f"fit-{width}-{agents}-move")
    tab.page.keyboard.type("s" * (hands + 1))
    assert_fits(tab)
    tab.check(f"fit-{width}-{agents}-settled")


def test_a_long_name_stays_on_the_felt(web, browse):
    guest = guest_of(browse, web("--seed", 1), "W" * 24, "phone")
    guest.press("Start")
    guest.check("long-name")
    felt, name = (guest.page.locator(each).bounding_box() for each in (".felt", ".name bdi"))
    assert felt["x"] < name["x"] < name["x"] + name["width"] < felt["x"] + felt["width"]
    guest.page.set_viewport_size(SIDEWAYS)
    assert_fits(guest)
