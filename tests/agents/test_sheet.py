"""What a counter's sheet says, as text and as a page."""

import dataclasses
import html
import re
from pathlib import Path

import pytest

from bj_agents.forecasts import Forecast
from bj_agents.plans import Plan, plan_of_system, with_forecast
from bj_agents.sheets import sheet_as_html, sheet_of
from bj_env import Rules
from bj_env.counting import Index, load_system
from bj_env.rules.actions import Action

FORECAST = Forecast(
    win_per_hour=75.2,
    margin=3.1,
    rounds_per_hour=140,
    sd=60,
    risk=0.031,
    bankroll_needed=26_000,
    rounds=10**7,
)
STAND_ON_16 = Index("hard_16", 10, 1, Action.STAND, Action.HIT)
STAND_ON_12 = Index("hard_12", 2, 3, Action.STAND, Action.HIT)


def plan_with(*indices, surrender="late", forecast=FORECAST, name="mine", **habits):
    ramp = ((-1, 0), (0, 1), (2, 4))
    system = dataclasses.replace(
        load_system("hi-lo"), name=name, indices=indices, ramp=ramp, fits_rules=False
    )
    rules = Rules(min_bet=25, surrender=surrender)
    plan = Plan(rules=rules, system=system, **{"currency": "$", "bankroll": 30_000} | habits)
    return with_forecast(plan, forecast)


@pytest.fixture(params=[sheet_of, sheet_as_html])
def words_of(request):
    def words(plan):
        shown = re.sub(r"<style>.*</style>|<[^>]*>", " ", request.param(plan), flags=re.S)
        return " ".join(html.unescape(shown).split())

    return words


def test_the_ramp_shows_leaving_sitting_out_and_two_hands():
    plan = plan_with(leave_below=-2, two_hands_from=3)
    steps = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", sheet_as_html(plan, with_forecast=False))
    assert steps == [
        ("-3 or less", "leave"),
        ("-2 to -1", "sit out"),
        ("0 to +1", "$25"),
        ("+2", "$100"),
        ("+3 or more", "2 x $100"),
    ]
    assert re.search(r"Bet +leave +sit out +\$25 +\$100 +2 x \$100", sheet_of(plan))


def test_nobody_is_told_to_leave_a_new_shoe(words_of):
    assert "new shoe's first round. Its bet: $25" in words_of(plan_with(leave_below=1))
    assert "first round" not in words_of(plan_with(leave_below=0))


def test_an_index_says_which_decision_comes_before_it(words_of):
    assert "if you may not surrender" in words_of(plan_with(STAND_ON_16))
    assert "may not surrender" not in words_of(plan_with(STAND_ON_16, surrender="none"))
    assert "may not surrender" not in words_of(plan_with(STAND_ON_12))
    surrender = Index("hard_12", 2, 9, Action.SURRENDER, Action.STAND)
    assert "unless you surrender" in words_of(plan_with(STAND_ON_12, surrender))
    eights = Index("pair_8", 10, 1, Action.STAND, Action.HIT)
    assert "unless you split" in words_of(plan_with(eights))


def test_a_grid_sets_apart_what_surrender_hides():
    plan = plan_of_system(load_system("hi-lo"), Rules.preset("vegas"))
    first, hidden = sheet_of(plan, with_forecast=False).split("If you may not surrender:")
    at_ten = slice(64, 71)
    assert re.search("^hard 16.*", first, re.M)[0][at_ten].endswith("R/H")
    assert re.search("^hard 16.*", hidden, re.M)[0][at_ten].endswith("S/H")
    assert "If you may not surrender" in sheet_as_html(plan, with_forecast=False)


def test_the_forecast(words_of):
    words = words_of(plan_with())
    for figure in ("$75 ± 4", "140, with 1 other", "3.1%", "$30,000", "$26,000"):
        assert figure in words
    losing = dataclasses.replace(FORECAST, win_per_hour=-12, bankroll_needed=None)
    assert re.search(r"Loss an hour.*\$12 ± 4.*not shown", words_of(plan_with(forecast=losing)))


def test_a_users_text_stays_text():
    page = sheet_as_html(plan_with(name="</title><script>x</script>", currency="<i>"))
    assert "&lt;script&gt;x" in page
    assert not re.search(r"<script|<i>|src=|href=|url\(|@import", page)


def test_the_command_saves_a_plan_with_its_forecast_and_a_system_without(bj):
    plan = plan_with(STAND_ON_16)
    plan.save("trip.toml")
    bj("indices --plan trip.toml --out trip.html")
    assert Path("trip.html").read_text(encoding="utf-8") == sheet_as_html(plan)
    bj("indices --system hi-lo --out bare.html")
    bare = Path("bare.html").read_text(encoding="utf-8")
    assert "Basic strategy" in bare
    assert "Forecast" not in bare
