import pytest

pytestmark = pytest.mark.browser


def test_a_counter_makes_a_plan_and_takes_a_test(web, browse, size):
    tab = browse(web("--rules", "double-deck", "--seed", 1).link + "#plan", size)
    tab.type("Smallest bet", "25")
    tab.type("Bankroll", "$60,000")
    tab.choose("Forecast", "Rough")
    tab.check("plan-form")
    tab.press("Make the plan")
    tab.type("Name it", "trip")
    tab.check("plan-made")
    tab.press("Save")
    tab.sees("Saved as")
    tab.check("plan-saved")

    with tab.page.expect_popup() as opened:
        tab.page.get_by_role("link", name="Open the whole sheet").click()
    opened.value.wait_for_load_state()
    assert opened.value.evaluate("document.styleSheets.length") == 1
    opened.value.close()
    page_policy = tab.page.request.get(tab.page.url).headers["content-security-policy"]
    assert "unsafe-inline" not in page_policy

    tab.press("Am I ready?")
    tab.press("Start the test")
    tab.type("Your bet", "100")
    tab.press("Deal")
    tab.check("ready-test")
    assert tab.button("Hint").count() == 0
    while not tab.button("Next round").count():
        tab.key("s" if tab.button("Stand").count() else "n")
    tab.press("End the test")
    tab.sees("Too early to say.")
    tab.sees("Mistakes in your last test")
    tab.check("ready-verdict")
