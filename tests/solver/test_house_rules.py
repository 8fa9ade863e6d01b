import pytest
from helpers import DATA, reference, rules_of

from bj_agents import load_agent
from bj_env import Action, Rules, Table, evaluate, move_values, read_chart, solve
from bj_env.errors import CardError
from bj_env.solver import rule_effects
from bj_env.table import view_values

EDGES = reference("house_rules.csv")


@pytest.mark.slow
@pytest.mark.parametrize("row", EDGES, ids=range(len(EDGES)))
def test_house_edges(row):
    rules = rules_of(row)
    solution = solve(rules)
    assert solution.optimal_ev == pytest.approx(float(row["optimal"]), abs=1e-9)
    assert -1e-12 < solution.optimal_ev - solution.basic_ev < (1e-4 if rules.is_infinite else 6e-4)


def test_advice():
    charlie = Rules(decks="inf", charlie=5)
    assert move_values("2 3 4 3", "5", charlie)[Action.HIT] == pytest.approx(5 / 13)
    assert move_values("2 3 4 3 2", "T", charlie) == pytest.approx({Action.STAND: 1})
    with pytest.raises(CardError, match="Charlie"):
        move_values("2 2 2 2 2 2", "5", charlie)
    assert move_values("T 6", "T", "macau")[Action.SURRENDER] == -0.5
    assert Action.SURRENDER not in move_values("T 6", "A", "macau")
    assert Action.DOUBLE in move_values("2 4 5", "6", Rules(double_on_any_cards=True))


def test_a_split_hand_is_valued_without_doubles_that_it_may_not_make():
    values = []
    for any_cards in (False, True):
        rules = Rules(double_after_split=False, double_on_any_cards=any_cards)
        table = Table(rules, cards="2 6 2 T 3")
        table.bet(1)
        table.act("split")
        values.append(view_values(table.view()))
    assert values[0] == values[1]


@pytest.mark.slow
def test_shacklefords_effects_of_the_rules():
    effects = dict(rule_effects(Rules(decks=8, max_hands=2)))
    early_ten = next(
        worth for name, worth in effects.items() if name.startswith("surrender=early-")
    )
    found = [early_ten, effects["charlie=6"], effects["charlie=7"]]
    assert found == pytest.approx([0.0024, 0.0016, 0.0001], abs=0.00015)
    assert "dealer_peeks=true" not in dict(rule_effects(Rules.preset("macau", decks="inf")))


@pytest.mark.slow
def test_a_chart_knows_the_number_of_cards_and_keeps_it(bj, tmp_path):
    chart = solve("online").chart
    assert [chart["soft 19", 6, cards] for cards in (2, 5)] == ["S", "H"]
    assert not solve("european").chart.longer
    assert "With 5 cards or more" in bj("chart --rules online --out mine.csv").out
    assert read_chart(tmp_path / "mine.csv") == chart == read_chart(DATA / "formats/chart_v2.csv")
    assert "basic strategy in every cell" in bj("chart mine.csv --rules online").out
    assert (
        evaluate(evaluate(load_agent("basic", "online"), "online").chart, "online").mistakes == []
    )
    assert " with 5 cards v " in str(list(map(str, evaluate(solve().chart, "online").mistakes)))
    for label in ("hard 16 (3+ cards)", '"16, 3 or more cards"'):
        (tmp_path / "own.csv").write_text(f"{solve().chart.as_csv()}{label}{',S' * 10}\n")
        assert [read_chart(tmp_path / "own.csv")[16, 10, n] for n in (2, 3, 7)] == ["H", "S", "S"]
