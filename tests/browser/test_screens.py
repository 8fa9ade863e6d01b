"""Every screen, on a phone and on a laptop."""

from pathlib import Path

import pytest

from bj_env import Rules, move_values, solve

pytestmark = pytest.mark.browser

PLAN = Path(__file__).parents[1] / "data" / "formats" / "plan_v1.toml"


def test_a_game_with_a_split_a_warning_insurance_and_its_review(web, browse, size):
    cards = "8 6 8 T 3 9 T 5  T A 6 7"
    tab = browse(web("--rules", "vegas", "--cards", cards, "--seed", 1).link + "#table", size)
    tab.sees("Take a seat")
    tab.choose("Dealer's pace", "Quick")
    tab.check("seat")
    tab.press("Sit down")
    tab.press("Chip of 25")
    assert tab.page.locator("#pace option:checked").inner_text() == "Quick"
    tab.check("bet")
    tab.press("Deal")
    tab.press("Hit")
    tab.sees("Choose hit again")
    assert tab.page.locator(".message.warning").evaluate(
        "each => each.getBoundingClientRect().bottom <= innerHeight"
    )
    tab.check("warning")
    tab.press("Split")
    tab.press("Hint")
    tab.sees("says double")
    tab.check("split")
    tab.press("Chart")
    tab.sees("Hard totals")
    tab.check("chart-at-the-table")
    tab.press("Close")
    tab.press("Double")
    tab.press("Stand")
    tab.sees("Next round")
    tab.check("settled")
    tab.press("Next round")
    tab.press("Deal")
    tab.sees("Insurance for 12.5?")
    assert tab.page.get_by_role("img", name="A card face down").count() == 1
    assert tab.page.get_by_role("img", name="Ace of").count() == 1
    tab.check("insurance")
    tab.press("Decline")
    tab.press("Surrender")
    tab.press("Leave and review")
    tab.sees("You chose hit; split was right")
    tab.check("review")
    tab.press("Drill these mistakes")
    tab.press("Split")
    tab.sees("Right")


def test_several_hands_beside_agents_with_the_count_shown(web, browse, size):
    tab = browse(web("--seed", 3).link + "#table", size)
    tab.choose("Your hands", "2")
    tab.choose("Agents beside you", "3")
    tab.choose("The coach", "Keeps silent")
    tab.choose("The count", "Shown")
    tab.choose("Dealer's pace", "At once")
    tab.press("Sit down")
    tab.sees("Bet, hand 1 of 2")
    tab.press("Deal")
    tab.sees("Bet, hand 2 of 2")
    tab.press("Deal")
    tab.sees("Stand")
    tab.sees("true count")
    assert tab.page.locator(".seat").count() == 5
    tab.check("company")
    tab.press("Stand")
    tab.press("Stand")
    tab.press("Leave and review")
    tab.sees("Skill")
    tab.sees("Luck")
    tab.check("review-with-luck")


def test_the_rules_change_the_edge_and_are_remembered(web, browse, size):
    served = web()
    tab = browse(served.link + "#table", size)
    tab.go_to("Game")
    tab.press("vegas")
    tab.sees(f"{-solve('vegas').basic_ev:.3%}")
    tab.choose("Blackjack pays", "6 to 5")
    edge = f"{-solve(Rules.preset('vegas').replace(blackjack_payout=1.2)).basic_ev:.3%}"
    tab.sees(edge)
    tab.sees("worse for you")
    tab.check("game")
    served.process.kill()
    browse(web().link + "#game", size).sees(edge)


def test_the_drills(web, browse, size):
    tab = browse(web("--seed", 1, "--rules", "vegas").link + "#drills", size)

    def start(title):
        tab.settle()
        tab.page.wait_for_timeout(510)  # or it may be a second tap
        tab.page.locator(".tile").filter(has=tab.page.get_by_text(title, exact=True)).click()

    tab.sees("Playing the hand")
    tab.check("drills")
    start("Insurance")
    tab.press("Insure")
    tab.sees("Go on")
    tab.check("drill-correction")
    tab.press("All drills")
    start("Running count")
    tab.choose("Speed", "3 cards a second")
    tab.press("Start")
    tab.sees("That was the last card")
    tab.type("count", "99")
    tab.press("Answer")
    tab.sees("0 of 1")
    tab.check("drill-running-count")
    tab.press("All drills")
    start("Count a deck")
    tab.press("Start")
    tab.press("More")
    tab.check("drill-deck")
    tab.press("All drills")
    for title in ("Discard tray", "True count", "Bets"):
        start(title)
        tab.page.get_by_role("textbox").fill("77")
        tab.press("Answer")
        tab.sees("0 of 1")
        tab.check(f"drill-{title.lower().replace(' ', '-')}")
        tab.press("All drills")
    start("Deviations")
    tab.press("Hint")
    tab.page.locator(".message.hint").wait_for()
    tab.check("drill-deviations")
    tab.press("All drills")
    tab.sees("To practise")
    tab.check("progress")


def test_the_answer_key(web, browse, size):
    tab = browse(web("--rules", "vegas").link + "#key", size)
    tab.sees("Hard totals")
    tab.check("key")
    tab.press("H, hard 12 v 3: hit")
    tab.sees("In bets, for these cards")
    tab.check("cell")
    tab.press("Close")
    tab.choose("Chart", "At a count")
    tab.choose("True count", "+4")
    tab.sees("Take insurance")
    tab.press("S, hard 12 v 3: stand, unlike basic strategy")
    tab.sees("typical shoe")
    tab.press("Close")
    tab.type("Your cards", "T 6")
    tab.type("Dealer's card", "T")
    tab.type("Cards that have gone", "5 5 4")
    tab.press("Look up")
    tab.sees("The best move is to surrender")
    tab.sees(f"{-move_values('T 6', 'T', 'vegas', seen='5 5 4')[0]:.3f}")
    tab.check("key-at-a-count")


def test_the_agents(web, browse, size):
    tab = browse(web("--seed", 1, "--cards", "T 6 6 9").link + "#agents", size)
    tab.sees("ppo chooses stand, the best move")
    tab.choose("Watch", "dealer")
    tab.sees("dealer chooses hit, which costs")
    tab.sees("Costliest mistakes")
    tab.sees("Spread bets")
    tab.page.get_by_text("The agents are playing").wait_for(state="detached")
    tab.check("agents")
    tab.press("Make the move")
    tab.sees("its moves gave up 0.2")


def test_a_plan_is_shown_and_judged_by(web, browse, size):
    tab = browse(web("--plan", PLAN, "--seed", 1).link + "#game", size)
    tab.sees("Your plan's sheet")
    tab.check("plan")
    tab.go_to("Table")
    tab.press("Sit down")
    tab.type("Bet", "200")
    tab.press("Deal")
    tab.sees("plan")
    tab.check("plan-at-the-table")


def test_the_drills_offer_what_the_system_and_the_plan_have(web, browse, size, tmp_path):
    tab = browse(web("--set", "insurance=false").link + "#drills", size)
    tab.sees("From the running count")
    tab.choose("Counting system", "ko")
    assert "From the running count" not in tab.text
    assert "Against an ace" not in tab.text

    plan = tmp_path / "plan.toml"
    plan.write_text(
        'ramp = "0:1, 2:4"\ntwo_hands_from = 2\nleave_below = 0\n'
        "[rules]\ndecks = 6\n[system.tags]\n2-6 = 1\n7-9 = 0\nT-A = -1\n"
    )
    tab = browse(web("--plan", str(plan)).link + "#drills", size)
    tab.page.get_by_role("button", name="Your bet at each count").click()
    tab.press("Leave")
    tab.sees("of 1")
    tab.page.get_by_role("textbox").fill("77")
    tab.press("On two hands")
    tab.sees("No, not 2x77")
    tab.check("drill-bets-with-habits")
