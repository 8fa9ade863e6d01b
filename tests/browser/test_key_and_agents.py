"""The Agents, Key and Game screens say what is so after a change, a fault or damage."""

import pytest

pytestmark = pytest.mark.browser


def test_agents_play_the_game_that_is_named(web, browse, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text("class Fails:\n    def act(self, view):\n        1 / 0\n")
    tab = browse(web(f"{code}:Fails", "--cards", "T 6 6 9").link + "#agents", "phone")
    tab.choose("Watch", "dqn")
    tab.sees("7 more")
    assert tab.page.locator(".chart .cell[class*=cost-]").count() == 8
    tab.page.get_by_text("7 more").click()
    tab.sees("hard 12 v 3 after a split")
    tab.check("agents-dqn")
    tab.go_to("Game")
    tab.press("vegas")
    tab.sees("Late surrender")
    tab.go_to("Agents")
    tab.sees("never on these rules")
    tab.sees("Surrender")
    tab.check("agents-other-rules")
    tab.page.get_by_role("combobox", name="Watch").select_option(index=0)
    tab.sees("has no chart")
    assert tab.page.locator(".chart").count() == 0


def test_damaged_rules_are_mended_and_insurance_is_looked_up(web, browse, tmp_path):
    (tmp_path / "bj-env").mkdir()
    (tmp_path / "bj-env" / "web-rules.toml").write_text("decks = = 2")
    tab = browse(web().link + "#game", "phone")
    tab.sees("cannot be read")
    tab.check("game-damaged")
    tab.press("vegas")
    tab.sees("Late surrender")
    assert "cannot be read" not in tab.text
    tab.choose("Surrender", "Early")
    tab.sees("First set “He checks for blackjack”")
    tab.choose("He checks for blackjack", "After you play")
    tab.sees("does not peek")
    tab.go_to("Key")
    tab.sees("vegas (the dealer does not peek)")
    tab.type("Your cards", "T 6")
    tab.type("Dealer's card", "A")
    tab.press("Look up")
    tab.sees("Insurance comes first")
    tab.check("key-insurance")
