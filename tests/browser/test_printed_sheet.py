"""A counter's sheet, on paper and on screens."""

import dataclasses
import re

import pytest

from bj_agents.forecasts import Forecast
from bj_agents.plans import plan_of_system, with_forecast
from bj_agents.sheets import sheet_as_html
from bj_env import Rules
from bj_env.counting import load_system
from bj_env.solver.indices import with_fewer_indices

pytestmark = pytest.mark.browser

LONG_RAMP = ((-3, 0), *((count, count + 3) for count in range(-2, 22)))
PLANS = {
    "usual": ("hi-lo", {"surrender": "late"}, 20, ((-1, 0), (0, 1), (2, 4), (3, 8), (4, 12))),
    "longest-list": ("red-7", {"surrender": "late"}, 30, LONG_RAMP),
    "every-index": ("hi-lo", {"surrender": "late"}, None, LONG_RAMP),
    "charlie": ("zen", {"decks": 1, "surrender": "late", "charlie": 6}, None, LONG_RAMP),
}


@pytest.fixture(scope="module", params=PLANS)
def sheet(request):
    name, changes, best, ramp = PLANS[request.param]
    rules = Rules(min_bet=100, insurance=True, **changes)
    plan = plan_of_system(load_system(name), rules)
    system = with_fewer_indices(plan.system, rules, best, splits_tens=True)
    plan = dataclasses.replace(
        plan,
        system=dataclasses.replace(system, ramp=ramp),
        two_hands_from=3,
        leave_below=-4,
        bankroll=150_000,
        currency="$",
    )
    forecast = Forecast(
        win_per_hour=310,
        margin=12,
        rounds_per_hour=140,
        sd=300,
        risk=0.02,
        bankroll_needed=120_000,
        rounds=10**7,
    )
    return request.param, sheet_as_html(with_forecast(plan, forecast))


@pytest.fixture
def open_sheet(browse, sheet):
    def opened(size):
        tab = browse("about:blank", size)
        tab.page.set_content(sheet[1])
        return tab

    return opened


def test_it_prints_on_one_page(open_sheet):
    page = open_sheet("laptop").page
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1, paper


def test_it_fits_a_screen(open_sheet, sheet, size):
    tab = open_sheet(size)
    tab.check(f"sheet-{sheet[0]}")
    spilling = tab.page.locator("td, th, dd").evaluate_all(
        "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
    )
    assert spilling == []
