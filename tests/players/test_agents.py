"""Whatever is a player in one place is the same player in all."""

import dataclasses
import math

import gymnasium as gym
import numpy as np
import pytest

from bj_agents import load_agent, play_round
from bj_agents.benchmark import benchmark
from bj_env import (
    Action,
    InputError,
    Phase,
    Rules,
    Table,
    as_agent,
    decode_observation,
    encode_observation,
    evaluate,
    simulate,
    solve,
)
from bj_env.counting import CountingSystem, Index, load_system
from bj_env.errors import AgentError
from bj_env.rules.decisions import STATES
from bj_env.simulation import simulate_trips
from bj_env.strategy.arrays import BY_COUNT, BY_WEIGHTS, Strategy
from bj_env.table import StrategyAgent

ENVS = [f"Blackjack/{name}-v0" for name in ("Round", "Shoe", "Bankroll")]
HI_LO = (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1)


def hit_to_17(obs, mask):
    """Its answer to an offer of insurance is illegal."""
    return int(decode_observation(obs).total < 17)


def without_a_mask(obs):
    return hit_to_17(obs, None)


def by_any_name(state):
    return hit_to_17(state, None)


class Model:
    def predict(self, observations, deterministic):
        return np.array([hit_to_17(obs, None) for obs in observations]), None


class Careless:
    def act(self, view):
        return int(view.hand.total < 17)


@pytest.mark.slow
@pytest.mark.parametrize("policy", [hit_to_17, without_a_mask, by_any_name, Model(), Model])
def test_a_policy_plays_alike_everywhere_and_its_illegal_answers_are_counted(policy):
    run = {"rounds": 600, "seed": 1, "workers": 1}
    expected = simulate(Careless(), "vegas", fallback=True, **run)
    run["observation"] = "one-hot"
    result = simulate(policy, "vegas", **run)
    assert (result.ev, result.illegal_choices) == (expected.ev, expected.illegal_choices)
    assert result.illegal_choices > 20
    assert evaluate(policy, "vegas", observation="one-hot").regret == pytest.approx(
        0.0573, abs=1e-4
    )
    assert benchmark({"it": policy}, "vegas", **run).standings[0].illegal_choices > 20
    assert simulate_trips(policy, "vegas", bankroll=2, trips=2, **run).ruined == 2
    table = Table("vegas", cards="T A 5 7 4")
    play_round(table, as_agent(policy, observation="one-hot"))
    assert table.chips == 1001


@pytest.mark.slow
def test_commands_take_a_policy_and_say_how_often_it_was_illegal(bj, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import bj_env\n"
        "bare = lambda obs, mask: int(bj_env.decode_observation(obs).total < 17)\n"
        "policy = bj_env.as_agent(bare, observation='one-hot')\n"
        "careless = lambda view: int(view.hand.total < 17)\n"
    )
    for command in ("benchmark", "simulate --agent"):
        flags = "--rules vegas --rounds 300 --seed 1"
        assert "illegal answers" in bj(f"{command} mine:policy {flags}").out
        assert "as_agent(function, env)" in bj(f"{command} mine:bare {flags}").refusal
        assert "--fallback" in bj(f"{command} mine:careless {flags}").refusal
        assert "illegal answers" in bj(f"{command} mine:careless {flags} --fallback").out
    assert bj("chart mine:policy --json").json["chart"]["hard_16"]["6"] == "H"


def test_charts_and_counting_systems_are_players():
    run = {"rounds": 5_000, "seed": 1}
    assert simulate(load_system("hi-lo"), **run) == simulate(load_agent("hi-lo"), **run)
    assert benchmark({"chart": solve().chart}, **run).standings[0].vs_basic == 0
    with pytest.raises(AgentError, match="not a player"):
        evaluate(3)
    with pytest.raises(InputError, match="bj benchmark"):
        evaluate(Careless())


def test_a_model_does_not_stand_just_because_it_cannot_double():
    table = Table(cards="6 6 5 T 9", chips=1)
    table.bet(1)
    assert as_agent(Model()).act(table.view()) == Action.HIT


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"moves": np.full(STATES, Action.SPLIT)}, "split where that is illegal"),
        ({"moves": np.zeros(10, np.uint8)}, "shape"),
        ({"moves": np.full(STATES, 256)}, "from 0 to"),
        ({"moves": np.full(STATES, 0.5)}, "whole numbers"),
        ({"moves": np.full(STATES, BY_COUNT)}, "moves_by_count"),
        ({"moves": np.full(STATES, BY_WEIGHTS)}, "weights"),
        ({"bets": np.ones(3, int)}, "bets"),
        ({"bets": np.full(101, -1)}, "bets"),
        ({"tags": [math.nan] * 10}, "tags"),
        ({"tags": [[1], [1, 2]]}, "tags"),
        ({"start_count": math.inf}, "start_count"),
    ],
)
def test_a_faulty_strategy_never_reaches_the_kernel(change, message):
    faulty = Strategy(solve().basic_moves)._replace(**change)
    agent = StrategyAgent(Strategy(solve().basic_moves))
    with pytest.raises(InputError, match=message):
        simulate(faulty, rounds=100)
    with pytest.raises(InputError, match=message):
        agent.strategy = faulty


def test_an_agent_keeps_its_own_copy_of_a_strategy():
    moves = solve().basic_moves.tolist()
    agent = StrategyAgent(Strategy(moves))
    moves[:] = [Action.SPLIT] * STATES
    assert evaluate(agent).ev == solve().basic_ev


def test_a_strategy_may_depend_on_the_number_of_cards():
    """Standing on 16 v T with three cards or more is a known gain; standing always is a loss."""
    rules = Rules(decks=1, penetration=0)
    basic = solve(rules).basic_moves
    hands = map(decode_observation, range(STATES))
    is_16 = np.array(
        [(h.cell, Action.HIT in h.legal_actions) == ("hard 16 v T", True) for h in hands]
    )
    longer = Strategy(np.concatenate([basic, np.where(is_16, Action.STAND, basic)]))
    assert evaluate(longer, rules).ev > solve(rules).basic_ev

    never_twice = Strategy(
        np.concatenate([basic, evaluate(lambda obs: 0, rules, observation="one-hot").moves])
    )
    result = simulate(never_twice, rules, rounds=2_000_000, seed=1)
    assert abs(result.ev - evaluate(never_twice, rules).ev) < 3.5 * result.ev_se
    assert result.ev < -0.01
    table = Table(rules, cards="2 T 3 7 4")
    play_round(table, never_twice)
    assert table.view().hand.total == 9


def test_a_counting_system_is_checked_and_its_ramp_sorted():
    unsorted = CountingSystem(name="x", tags=list(HI_LO), ramp=((4, 8), (0, 1), (2, 4)))
    assert unsorted.ramp == ((0, 1), (2, 4), (4, 8))
    for change in ({"tags": HI_LO[:9]}, {"ramp": ()}, {"ramp": ((0, -1),)}, {"indices": [3]}):
        with pytest.raises(InputError):
            dataclasses.replace(unsorted, **change)
    for hand, up, move in (("hard_16", 10, "split"), ("hard_16", 11, "stand"), ("x", 2, "stand")):
        with pytest.raises(InputError):
            Index(hand, up, 0, move, Action.HIT)


def test_cached_results_are_read_only():
    solution = solve()
    for array in (solution.basic_moves, solution.decisions, *load_agent("hi-lo").strategy[:5]):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
    with pytest.raises(AttributeError, match="read-only"):
        solution.basic_ev = 0


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ENVS)
@pytest.mark.parametrize("name", ["random", "perfect", "basic", "hi-lo", "own", "policy"])
def test_any_player_plays_any_env(env_id, name):
    own = {
        "own": as_agent(Careless(), fallback=True),
        "policy": as_agent(hit_to_17, observation="one-hot"),
    }
    agent = own.get(name) or load_agent(name, "vegas", seed=1)
    env = gym.make(env_id, rules="vegas", strict=True)
    envs = gym.make_vec(env_id, 2, strict=True)
    env.reset(seed=1)
    envs.reset(seed=1)
    for _ in range(60):
        if name not in own:
            assert env.action_masks()[agent.act(env.view())]
        if env.step(env.action_of(agent))[2]:
            env.reset()
        assert not envs.step(envs.action_of(agent))[4]["illegal_action"].any()


def test_a_counter_bets_in_an_env_as_it_does_in_a_run():
    env = gym.make(ENVS[1])
    agent = load_agent("hi-lo")
    total = 0
    ended = False
    env.reset(seed=3)
    while not ended:
        _, reward, ended, _, _ = env.step(env.action_of(agent))
        total += reward
    result = simulate(agent, shoes=1, seed=3)
    assert result.average_bet > 1
    assert total == pytest.approx(result.raw.ev * result.rounds)


@pytest.mark.parametrize("env_id", ENVS)
@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_a_view_is_encoded_as_the_env_encodes_it(env_id, observation):
    name = env_id[10:-3].lower()
    agent = load_agent("random", seed=1)
    env = gym.make(env_id, rules="vegas", observation=observation)
    obs, _ = env.reset(seed=1)
    is_timed = (name, observation) == ("bankroll", "one-hot")  # a view has no rounds left
    for _ in range(200):
        encoded = encode_observation(env.view(), name, observation=observation)
        assert np.array_equal(*((encoded[:-1], obs[:-1]) if is_timed else (encoded, obs)))
        obs, _, ended, _, _ = env.step(env.action_of(agent))
        obs = env.reset()[0] if ended else obs


def test_a_view_tells_the_phase():
    table = Table("vegas", cards="T A 9 5")
    phases = [table.view().phase]
    for step in (lambda: table.bet(1), lambda: table.act("decline"), lambda: table.act("stand")):
        step()
        phases.append(table.view().phase)
    assert phases == [Phase.BETTING, Phase.INSURING, Phase.PLAYING, Phase.BETTING]


def test_an_agent_at_the_terminal_table_sees_its_last_result(bj, tmp_path):
    (tmp_path / "watcher.py").write_text(
        "class Watcher:\n"
        "    def act(self, view): return 0\n"
        "    def bet(self, view):\n"
        "        print('last result', view.seats[view.seat].net)\n"
        "        return 7\n"
    )
    command = "play --bet 1 --rounds 2 --coach off --with watcher:Watcher basic --cards"
    shown = bj(command, "T T T T T 5 T 9  T T T T T T T T", keys="s s").out
    assert "last result None" in shown
    assert "last result -7.0" in shown
