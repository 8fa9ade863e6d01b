"""What the table shows of the coach, the chips and the shoe."""

import pytest

pytestmark = pytest.mark.browser


def test_the_coach_lights_the_right_button_and_gives_decimals_on_request(web, browse, size):
    served = web("--rules", "vegas", "--cards", "8 6 8 T 3 9 T 5", "--seed", 1)
    tab = browse(served.link + "#table", size)
    page = tab.page
    tab.sees("Take a seat")
    assert page.get_by_role("combobox").count() == 0
    tab.check("seat-folded")
    tab.press("Sit down")
    tab.press("Chip of 25")
    green = tab.button("Chip of 25").evaluate("each => getComputedStyle(each).backgroundColor")
    tab.press("Deal")
    tab.press("Hit")
    tab.sees("You chose hit")
    assert page.locator(".stake").evaluate("e => getComputedStyle(e).backgroundColor") == green
    assert page.locator(".advised").get_attribute("id") == "move-split"
    assert page.locator(".values li", has_text="yours").inner_text().startswith("Hit")
    assert page.locator(".dealer .card").first.bounding_box()["y"] >= 0
    assert page.get_by_role("img", name="Discards, 0% full").count() == (size == "laptop")
    decimals = page.locator(".values b").first
    assert not decimals.is_visible()
    tab.press("Decimals")
    assert decimals.is_visible()
    tab.check("coach")
    tab.press("Split")
    tab.sees("You were right to split")
    assert page.locator(".advised").count() == 0
