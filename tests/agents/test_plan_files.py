"""Plans, systems and rules as people edit them."""

import pytest
from helpers import DATA

from bj_agents.plans import load_plan
from bj_env import InputError, load_rules

FAILING = DATA / "failing"
PLAN = (FAILING / "ramp_list.toml").read_text().replace("[15,45,100]", '"0:$15,1:$45,2:$100"')


@pytest.fixture(autouse=True)
def _short_forecasts(monkeypatch):
    """A plan without a forecast is simulated, but nothing here reads the figures."""
    monkeypatch.setattr("bj_agents.plans._FORECAST_ROUNDS", 20_000)


def plan_with(tmp_path, old="", new=""):
    assert old in PLAN
    (tmp_path / "plan.toml").write_text(PLAN.replace(old, new))
    return load_plan(tmp_path / "plan.toml")


@pytest.mark.parametrize(
    "ramp",
    ['"15,45,100"', "[15, 45, 100]", "{0 = 15, 1 = 45}", "[[0, 15], [1, 45]]", "[10, 45, 100]"],
)
def test_a_ramp_that_could_be_chips_is_refused_in_every_form(tmp_path, ramp):
    with pytest.raises(InputError, match="could be in chips or in minimum bets of 15"):
        plan_with(tmp_path, '"0:$15,1:$45,2:$100"', ramp)


@pytest.mark.parametrize("ramp", ['["$15", "$45", "$100"]', '{0 = "$15", 1 = "$45", 2 = "$100"}'])
def test_a_ramp_takes_money_in_every_form(tmp_path, ramp):
    assert plan_with(tmp_path, '"0:$15,1:$45,2:$100"', ramp) == plan_with(tmp_path)


@pytest.mark.parametrize(
    "rules",
    ["2D S17 NDAS\n6:5", 'rules = "2D H17"', "version = 1\npreset = vegas\nDAS = no", "LS # late"],
)
def test_a_plans_rules_are_those_of_a_rules_file(tmp_path, rules):
    (tmp_path / "rules.toml").write_text(rules)
    own = PLAN[PLAN.index("[rules]") : PLAN.index("[system]")]
    plan = plan_with(tmp_path, own, f"[Rules]\n{rules}\n")
    assert plan.rules == load_rules(tmp_path / "rules.toml")


def test_shorthand_in_a_plan(bj):
    assert "stands on soft 17" in bj("indices --plan", FAILING / "plan_shorthand.toml").out
    assert "is a plan" in bj("indices --system", FAILING / "plan_shorthand.toml").refusal


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[system]", "[System]"),
        ("[system", "[SYSTEM"),
        ("2 = 1.0", "2:1"),
        ("[system]", "[system]\nversion = 3"),
    ],
)
def test_spellings_of_a_plans_system(tmp_path, old, new):
    assert plan_with(tmp_path, old, new) == plan_with(tmp_path)


def test_a_currency_is_kept(bj, tmp_path):
    plan = plan_with(tmp_path, 'currency = "$"', 'currency = "CHF"')
    assert "CHF 45" in bj("indices --plan plan.toml").out
    assert "CHF 20,000" in bj("simulate --plan plan.toml --rounds 2e4 --trips 2").out
    plan.save(tmp_path / "again.toml", overwrite=False)
    assert load_plan(tmp_path / "again.toml") == plan


@pytest.mark.parametrize("flag", ["--system", "--rules", "--plan"])
@pytest.mark.parametrize(
    "text",
    [
        (FAILING / "index_table.csv").read_text(),
        '{\n  "decks": 6,\n  "tags": {"A": -1}\n}',
        "# Mine\n\n| Card | Tag |\n|---|---|\n| A | -1 |",
    ],
)
def test_another_form_is_shown_ours(bj, tmp_path, flag, text):
    (tmp_path / "theirs").write_text(text)
    refusal = bj(f"indices {flag} theirs").refusal
    assert "not in a form that we read" in refusal
    (tmp_path / "ours").write_text("\n".join(refusal.split("`")[1::2]))
    assert bj(f"indices {flag} ours").status == 0
