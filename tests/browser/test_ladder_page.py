import pytest

pytestmark = pytest.mark.browser


def test_a_step_is_learnt_and_passed_and_a_missed_count_is_shown(web, browse, size):
    tab = browse(web("--seed", 1, "--rules", "vegas").link + "#course", size)
    tab.sees("0 of 11 passed")
    tab.press("Open the lesson")
    tab.sees("Hard 12")
    tab.check("lesson")
    tab.press("All steps")

    tab.press("Test: Insurance")
    tab.sees("1 of 3")
    assert "Hint" not in tab.text
    for _ in range(3):
        tab.key("n")
    tab.sees("Passed: 3 of 3")
    tab.check("test-passed")
    tab.press("All steps")
    tab.sees("1 of 11 passed")
    tab.check("ladder")

    tab.press("Test: The running count")
    tab.choose("Speed", "3 cards a second")
    tab.press("Start")
    tab.sees("That was the last card")
    tab.type("count", "99")
    tab.press("Answer")
    tab.sees("Card by card")
    tab.check("recount")
