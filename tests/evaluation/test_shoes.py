from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from helpers import BET, ROUND, SHOE, SHOWN

from bj_agents import load_agent
from bj_agents.benchmark import benchmark
from bj_env import InputError, as_agent, evaluate, evaluate_shoe, simulate, solve
from bj_env.evaluation import evaluate_seeds
from bj_env.solver.edges import edge_of
from bj_env.table import view_values

HI_LO = np.array([-1, 1, 1, 1, 1, 1, 0, 0, 0, -1])


class HiLo:
    """Hi-Lo from the cards alone, with its count as the state that SB3's predict carries."""

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        seen = observations[:, SHOWN] + (0 if state is None else state)
        true_count = np.floor(seen @ HI_LO * 52 / (312 - seen.sum(axis=1)).clip(min=1))
        return BET + true_count.clip(0, 4).astype(int), seen


@pytest.mark.slow
def test_evaluate_shoe_carries_a_state_and_agrees_with_the_simulator():
    system = load_agent("hi-lo").strategy._replace(moves=solve().basic_moves)
    expected = simulate(system, shoes=2_500, seed=1)
    cards = {"observation": "cards", "auto_play": True}
    result = evaluate_shoe(HiLo(), shoes=2_500, seed=1, **cards)
    assert (result.rounds, result.ev, result.sd) == pytest.approx(
        (expected.rounds, expected.ev, expected.sd)
    )
    assert result.luck_free.score == pytest.approx(expected.luck_free.score)
    for ours, theirs in zip(result.by_count, expected.by_count, strict=True):
        assert ours.edge_se == pytest.approx(theirs.edge_se, abs=1e-7)

    agent = as_agent(HiLo(), env="shoe", **cards)
    for run in ({"rounds": 700, "others": 2}, {"rounds": 700}):  # a move at a time, and in batches
        assert simulate(agent, seed=1, **run).ev == pytest.approx(
            simulate(system, seed=1, **run).ev
        )
    board = benchmark({"mine": agent, "table": system}, rounds=50_000, seed=1)
    assert board.standings[0].vs_basic == pytest.approx(board.standings[1].vs_basic)


def test_evaluate_shoe_takes_a_function_and_counts_its_illegal_answers():
    stands = evaluate_shoe(
        lambda obs, masks: np.zeros(len(obs), int),
        shoes=300,
        seed=1,
        observation="one-hot",
        batch=True,
    )
    assert (stands.illegal_choices, stands.average_bet) == (stands.rounds, 1)
    assert (
        abs(stands.luck_free.ev - evaluate(lambda obs: 0, observation="one-hot").ev)
        < 0.001 + 3.5 * stands.luck_free.ev_se
    )


def test_a_recurrent_sb3_model_keeps_its_memory_or_is_refused(bj, tmp_path):
    from sb3_contrib import RecurrentPPO

    small = {"policy_kwargs": {"lstm_hidden_size": 8, "net_arch": []}, "seed": 0}
    env = gym.make(SHOE, observation="cards", auto_play=True, reward="luck-free")
    model = RecurrentPPO("MlpLstmPolicy", env, **small)
    model.policy.action_net.bias.data[:BET] = -9
    model.save(tmp_path / "it.zip")
    env = gym.make(SHOE, observation="cards", auto_play=True)
    obs, _ = env.reset(seed=1)
    state = None
    ended = False
    total = 0
    while not ended:
        action, state = model.predict(obs, state, deterministic=True)
        obs, reward, ended, _, _ = env.step(action)
        total += reward
    found = bj("simulate --agent it.zip --allow-code-execution --shoes 1 --seed 1 --json").json
    assert found["raw"]["ev"] * found["rounds"] == pytest.approx(total)
    assert found["learnt_luck_free"]
    with pytest.raises(InputError, match="memory"):
        evaluate(RecurrentPPO("MlpLstmPolicy", gym.make(ROUND), **small))


@pytest.mark.slow
def test_the_shipped_network_counts_cards(bj):
    found = bj("simulate --agent recurrent --rounds 1e6 --seed 1 --workers 1 --json").json
    assert found["luck_free"]["ev"] > 0.026
    assert "luck-free rewards" in bj("benchmark recurrent --rounds 1000").out


def by_the_key(env):
    class Key:
        def act(self, view):
            values = view_values(view, counting=True)
            return max(values, key=values.get)

        def bet(self, view):
            unseen = np.array(view.unseen, float)
            return 1 + 11 * (edge_of(view.rules, unseen, by_basic=env.spec.kwargs["auto_play"]) > 0)

    return Key()


@pytest.mark.slow
@pytest.mark.parametrize(("grade", "shoes"), [("Easy", 3000), ("Medium", 500), ("Hard", 300)])
def test_basic_strategy_scores_0_and_the_answer_key_1(grade, shoes):
    env = gym.make(f"Blackjack/Count{grade}-v0")
    players = load_agent("basic"), by_the_key(env), load_agent("hi-lo")
    flat, key, hi_lo = (evaluate_shoe(each, env, shoes=shoes, seed=1) for each in players)
    assert (flat.normalised, key.normalised) == pytest.approx((0, 1), abs=1e-9)
    assert 0.4 < hi_lo.normalised < 1 - hi_lo.margins["normalised"]


def hardly_ever_raises(observations, masks):
    """As a learner that has settled on the smallest bet."""
    return np.where(observations[:, 51:56].sum(axis=1) >= 7, 11, 7)


@cache
def runs_by_seed():
    """Both players in turn, as the answer key then plays a seed's shoes only once."""
    env = gym.make("Blackjack/CountEasy-v0")
    players = {"hi-lo": load_agent("hi-lo"), "hardly_ever_raises": hardly_ever_raises}
    return [
        {
            name: evaluate_shoe(player, env, shoes=2500, seed=seed, batch=True)
            for name, player in players.items()
        }
        for seed in range(30)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("player", ["hi-lo", "hardly_ever_raises"])
def test_the_normalised_interval_covers(player):
    """No more than 3 standard errors short of 95%."""
    runs = [each[player] for each in runs_by_seed()]
    mean = np.mean([run.normalised for run in runs])
    assert np.mean([abs(run.normalised - mean) < run.margins["normalised"] for run in runs]) > 0.83


@pytest.mark.slow
def test_seeds_are_summed_up(tmp_path):
    env = gym.make("Blackjack/CountEasy-v0")
    seeds = evaluate_seeds(
        [load_agent(name) for name in ("basic", "hi-lo", "zen")], env, shoes=5000
    )
    assert seeds.normalised == pytest.approx(np.mean(seeds.by_seed))
    assert seeds.margins["normalised"] > 4.3 * np.std(seeds.by_seed, ddof=1) / 3**0.5
    assert (seeds.task, seeds.shoes, str(seeds.rules)) == (env.spec.id, 5000, "single-deck")
    assert "not the protocol: 3 seeds for 5, 5,000 shoes for 20,000" in repr(seeds)
    seeds.plot(tmp_path / "seeds.png")
    assert (tmp_path / "seeds.png").exists()


@pytest.mark.slow
def test_an_entry_goes_on_the_leaderboard_of_its_own_game(bj, tmp_path):
    (tmp_path / "entries.py").write_text(
        "import gymnasium as gym, numpy as np, bj_env\n"
        "def second_bet(observations, masks): return np.full(len(observations), 8)\n"
        "medium = bj_env.as_agent(second_bet, gym.make_vec('Blackjack/CountMedium-v0'))\n"
        "easy = bj_env.as_agent(second_bet, gym.make_vec('Blackjack/CountEasy-v0'))\n"
        "stands = bj_env.as_agent(lambda obs, mask: 0, gym.make('Blackjack/Round-v0'))\n"
    )
    command = "simulate --rounds 300 --workers 1 --json --agent"
    assert bj(command, "entries:medium").json["average_bet"] == 2
    assert bj(command, "entries:easy", "--rules", "single-deck").json["average_bet"] == 2
    assert "entries:stands" in bj("benchmark entries:medium entries:stands --rounds 300").out
    assert "single-deck" in bj(command.replace("--json", ""), "entries:easy").out


def test_seeds_of_networks_can_be_said_to_be_masked():
    import torch

    env = gym.make("Blackjack/CountMedium-v0")
    torch.manual_seed(1)
    networks = [torch.nn.Linear(61, 12) for _ in range(2)]
    with pytest.raises(InputError, match="masked=True"):
        evaluate_seeds(networks, env, shoes=50)
    agents = [as_agent(each, env, masked=True) for each in networks]
    told = evaluate_seeds(networks, env, shoes=50, masked=True)
    assert told.by_seed == evaluate_seeds(agents, env, shoes=50).by_seed
