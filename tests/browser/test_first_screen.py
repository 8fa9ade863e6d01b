import pytest

from bj_agents.trainer.first_hands import HANDS
from bj_env import solve

pytestmark = pytest.mark.browser


def test_a_beginner_chooses_a_place_learns_and_sits_down(web, browse, size):
    tab = browse(web().link, size)
    tab.choose("Your table", "Europe")
    tab.sees(f"you lose ${-100 * solve('european').basic_ev:.2f}")
    tab.check("home")
    tab.press("3 to 2 (explain)")
    tab.sees("a 6:5 table only 12")
    tab.key("Escape")
    tab.page.get_by_role("link", name="Learn to play").click()
    tab.press("Hit")
    tab.sees("here it is better to stand")
    tab.check("learn")
    for hand in HANDS:
        tab.sees(hand.title)
        for move, _ in hand.moves:
            tab.key(tab.page.locator(f"#move-{move.word}").get_attribute("aria-keyshortcuts"))
        if hand.title == "Splitting":
            tab.page.reload()
            tab.sees("two wins")
            tab.check("learn-split")
        tab.key("Enter")
    tab.sees("You know how to play")
    assert not tab.page.get_by_role("link", name="Agents").is_visible()
    tab.page.locator("nav summary").click()
    tab.check("more")
    tab.go_to("Glossary")
    tab.sees("Double after split")
    tab.go_to("Game")
    tab.sees("For researchers")
    assert "sutton-barto" not in tab.text
    tab.check("game-presets")
    tab.go_to("Home")
    tab.page.get_by_role("button", name="Just sit down").click()
    tab.sees("Your bet")
