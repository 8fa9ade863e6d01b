"""Early surrender, what a dealer's blackjack takes, Charlie, and doubling on any cards."""

import csv

import gymnasium as gym
import numpy as np
import pytest
from helpers import DATA, actions, reference, rules_of

from bj_agents import load_agent
from bj_agents.training import train
from bj_env import (
    Action,
    IllegalActionError,
    Rules,
    Table,
    decode_observation,
    describe_observation,
    evaluate,
    load_rules,
    move_values,
    read_chart,
    simulate,
    solve,
)
from bj_env.errors import CardError, OtherRulesWarning, RulesError
from bj_env.rules import PRESETS, rules_as_toml
from bj_env.simulation import LogWriter
from bj_env.solver import rule_effects
from bj_env.table import view_values

EDGES = reference("house_rules.csv")
NO_PEEK = "dealer_peeks=false reveal_hole_card=false"
ORIGINAL, BUSTED = (
    f"{NO_PEEK} dealer_blackjack_takes=original{end}" for end in ("", "-and-busted")
)


@pytest.mark.parametrize("row", EDGES, ids=range(len(EDGES)))
def test_house_edges(row):
    rules = rules_of(row)
    solution = solve(rules)
    assert solution.optimal_ev == pytest.approx(float(row["optimal"]), abs=1e-9)
    assert -1e-12 < solution.optimal_ev - solution.basic_ev < (1e-4 if rules.is_infinite else 6e-4)


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "net", "dealer_cards"),
    [
        (f"{NO_PEEK} surrender=early", "T A 6 T", "surrender", -5, 1),
        (f"{NO_PEEK} surrender=early insurance=true", "T A 6 T", "insure surrender", 5, 2),
        (f"{NO_PEEK} surrender=early-ten", "T T 6 A", "surrender", -5, 1),
        (f"{NO_PEEK} surrender=late", "T T 6 A", "surrender", -10, 2),
        (f"{ORIGINAL} surrender=late", "T T 6 A", "surrender", -10, 2),
        (NO_PEEK, "8 T 8 A 3 9 T T", "split double hit", -30, 2),
        (ORIGINAL, "8 T 8 A 3 9 T T", "split double hit", -10, 2),
        (BUSTED, "8 T 8 A 3 9 T T", "split double hit", -20, 2),
        (ORIGINAL, "T T 2 A T", "double", -10, 2),
        (ORIGINAL, "T T 2 9 T", "double", -20, 1),
        (BUSTED, "T T 2 A T", "double", -20, 1),
        ("charlie=5", "2 6 3 T 2 3 2", "hit hit hit", 10, 2),
        ("charlie=5", "2 6 3 T 2 T 6", "hit hit hit", -10, 2),
        (f"{NO_PEEK} charlie=5", "2 A 3 T 2 3 2", "hit hit hit", -10, 2),
        ("charlie=5", "2 T 2 T 2 2 2 2 T", "split hit hit hit stand", 0, 2),
        ("charlie=5 double_on_any_cards=true", "2 T 3 T 2 3 2", "hit hit double", 20, 2),
        ("double_on_any_cards=true", "2 6 3 T 6 T 4", "hit double", 20, 3),
    ],
)
def test_worked_rounds(rules, cards, moves, net, dealer_cards):
    table = Table(rules_of({"rules": rules}), cards=cards)
    table.bet(10)
    for move in actions(moves):
        table.act(move)
    assert not table.legal_actions
    assert (table.chips - 1000, len(table.view().dealer.cards)) == (net, dealer_cards)


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "reason"),
    [
        (f"{NO_PEEK} surrender=early-ten", "T A 6 5", "surrender", "against an ace"),
        ("double_on_any_cards=true double_on=9-11", "2 6 3 T 3", "hit double", "hard 9-11"),
        (
            "double_on_any_cards=true double_after_split=no",
            "2 6 2 T 3 4",
            "split hit double",
            "split",
        ),
    ],
)
def test_refusals(rules, cards, moves, reason):
    table = Table(rules_of({"rules": rules}), cards=cards)
    *legal, refused = actions(moves)
    table.bet(1)
    for move in legal:
        table.act(move)
    with pytest.raises(IllegalActionError, match=reason):
        table.act(refused)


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


def test_shacklefords_effects_of_the_rules():
    effects = dict(rule_effects(Rules(decks=8, max_hands=2)))
    early_ten = next(
        worth for name, worth in effects.items() if name.startswith("surrender=early-")
    )
    found = [early_ten, effects["charlie=6"], effects["charlie=7"]]
    assert found == pytest.approx([0.0024, 0.0016, 0.0001], abs=0.00015)
    assert "dealer_peeks=true" not in dict(rule_effects(Rules.preset("macau", decks="inf")))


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


@pytest.mark.parametrize("name", ["Round", "Shoe", "Bankroll"])
@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_under_a_charlie_an_observation_holds_the_number_of_cards(name, observation):
    env = gym.make(f"Blackjack/{name}-v0", rules="online", observation=observation)
    obs, _ = env.reset(options={"cards": "2 6 3 T 2 3 2"})
    if name != "Round":
        assert decode_observation(obs) is None
        obs = env.step(7)[0]
    for cards in (2, 3, 4, 5):
        assert (decode_observation(obs).cards, obs in env.observation_space) == (cards, True)
        last = obs
        obs = env.step(Action.HIT)[0]
    assert describe_observation(last).startswith("hard 12 with 5 cards v 6")


@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_a_policy_over_observations_can_play_a_charlie_perfectly(observation):
    rules = Rules(decks="inf", charlie=5, max_hands=1, double_on="none")
    chart = solve(rules).chart

    def policy(obs):
        hand = decode_observation(obs)
        return int(
            chart[f"{'soft' if hand.soft else 'hard'} {hand.total}", hand.up, hand.cards] == "H"
        )

    assert evaluate(policy, rules, observation=observation).regret < 1e-12


def test_players_made_for_other_games_still_play_a_charlie():
    for name in ("tabular", "ppo", "counter"):
        with pytest.warns(OtherRulesWarning):
            agent = load_agent(name, "online")
        assert simulate(agent, "online", rounds=100_000, seed=1).luck_free.flat_ev > -0.01
    counter = simulate(load_agent("hi-lo", "online"), "online", rounds=1_000_000, seed=1)
    assert counter.luck_free.flat_ev > solve("online").basic_ev - 0.0002


def test_learners_learn_to_go_for_a_charlie(tmp_path):
    rules = Rules(charlie=5)
    blind = evaluate(solve().chart, rules).regret
    learnt = train("tabular", tmp_path / "t", rules, seed=1, settings={"steps": 10**7})
    assert learnt.regret < blind / 3
    for learner, steps in (("counter", 10**5), ("dqn", 2_000)):
        train(learner, tmp_path / learner, rules, seed=1, settings={"steps": steps})
        assert len(load_agent(tmp_path / learner, rules).strategy.moves) > 4680
    assert (
        evaluate(load_agent(DATA / "formats/tabular_v2.safetensors", rules), rules).regret < blind
    )


def test_logs_count_a_double_on_three_cards(tmp_path):
    rules = Rules(double_on_any_cards=True)
    simulate(load_agent("basic", rules), rules, shoes=50, seed=1, log=LogWriter(tmp_path))
    hands, shoes = (
        list(csv.DictReader((tmp_path / f"{n}_data.csv").open())) for n in ("hand", "shoe")
    )
    decided = sum(int(shoe["doubles_won"]) + int(shoe["doubles_lost"]) for shoe in shoes)
    doubles = [hand for hand in hands if abs(float(hand["net"])) == 2]
    assert decided == len(doubles) > sum(hand["move"] == "2" for hand in doubles)


def test_a_charlie_at_the_terminal_and_in_a_recording(bj):
    command = "play --set charlie=5 --rounds 1 --record me.jsonl --cards"
    shown = " ".join(bj(command, "2 6 3 T 4 3 2", keys="10 h h s h").out.split())
    assert "5 cards without a bust win" in shown
    assert "says hit on hard 12 with 4 cards v 6" in shown
    assert "14, Charlie: won 10" in shown
    assert bj("benchmark me.jsonl basic --json").json["agents"][1]["net"] == 10


@pytest.mark.parametrize(
    "text",
    [
        "ENHC\nES10\nOBO\nH17",
        "H17, ENHC, ES10, OBO  # as the casino lists them",
        'rules = "enhc es10 obo h17"',
        "enhc = yes\nsurrender = ES10\ndealer_blackjack_takes = OBO\nS17 = no",
        "dealer_peeks = ENHC\nES10 = true\nOBO = true\nhit_soft_17 = H17",
    ],
)
def test_a_rules_file_may_say_what_people_say(text, tmp_path, bj):
    (tmp_path / "rules.toml").write_text(text)
    meant = rules_of({"rules": f"{ORIGINAL} surrender=early-ten hit_soft_17=1 reveal_hole_card=1"})
    assert load_rules(tmp_path / "rules.toml") == meant
    assert bj("rules --json --set ENHC --set ES10,OBO --set H17=yes").json == meant.as_dict()


def test_rules_that_make_no_sense_get_the_remedy():
    with pytest.raises(RulesError, match=r"dealer_peeks=false.*dealer_blackjack_takes=original"):
        Rules(surrender="ES10")
    for change in ({"charlie": 4}, {"charlie": True}, {"obo": False}, {"ls": True, "es": True}):
        with pytest.raises(RulesError):
            Rules().replace(**change)


def test_rules_describe_themselves(bj):
    assert Rules.preset("macau").describe() == (
        "6 decks, shuffled for every round. The dealer stands on soft 17 and does not peek. His "
        "blackjack takes every bet. Blackjack pays 3 to 2. Double on any total, with two cards, "
        "also after a split. Split to 4 hands; split aces get one card each and may not split "
        "again. Early surrender, but not against an ace. Insurance pays 2 to 1."
    )
    listed = " ".join(bj("rules").out.split())
    assert all(Rules.preset(name).describe()[:60] in listed for name in PRESETS)
    assert rules_as_toml(Rules.preset("online")).startswith(
        "# 8 decks, shuffled once 50% is dealt."
    )
    assert np.unique([Rules.preset(name).describe() for name in PRESETS]).size == len(PRESETS)
