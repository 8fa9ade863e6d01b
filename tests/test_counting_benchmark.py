"""Counting from the cards alone: its observations, rewards, clones, grading and learner."""

import copy
import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import any_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents import load_agent, play_round
from bj_agents.benchmark import benchmark
from bj_agents.training import train
from bj_agents.training.report import card_effects
from bj_env import (
    Action,
    InputError,
    Rules,
    Table,
    as_agent,
    describe_observation,
    evaluate,
    evaluate_shoe,
    move_values,
    simulate,
    solve,
)
from bj_env.evaluation import evaluate_seeds
from bj_env.game.table import inventory
from bj_env.rules.cards import NEW_DECK, full_shoe
from bj_env.solver import Solution, effects_of_removal
from bj_env.solver.edges import edge_of
from bj_env.table import view_values

ROUND, SHOE, BANKROLL = (f"Blackjack/{name}-v0" for name in ("Round", "Shoe", "Bankroll"))
BET = 7
SHOWN = slice(50, 60)
IS_NEW = 60
HI_LO = np.array([-1, 1, 1, 1, 1, 1, 0, 0, 0, -1])


def at_random(rng, masks):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


@pytest.mark.parametrize("env_id", [SHOE, BANKROLL])
@pytest.mark.parametrize("auto_play", [False, True])
@pytest.mark.parametrize("rules", ["vegas", "no-hole-card", "online"])
def test_the_cards_shown_add_up_to_the_unseen_cards(env_id, auto_play, rules):
    envs = gym.make_vec(
        env_id, 16, rules=rules, observation="cards", reveal_unseen=True, auto_play=auto_play
    )
    rng = np.random.default_rng(0)
    full = full_shoe(envs.rules.decks)
    obs, info = envs.reset(seed=0)
    unseen = np.zeros((16, 10))
    shuffles = 0
    for _ in range(400):
        unseen = np.where(obs[:, [IS_NEW]], full, unseen - obs[:, SHOWN])
        assert (unseen == info["unseen"]).all()
        assert obs in envs.observation_space
        shuffles += obs[:, IS_NEW].sum()
        obs, *_, info = envs.step(at_random(rng, info["action_mask"]))
    assert shuffles > 32


def test_a_hidden_card_is_never_among_those_shown():
    seen = []
    for seed, hole in enumerate("29"):
        env = gym.make(SHOE, rules="no-hole-card", observation="cards")
        steps = [env.reset(seed=seed, options={"cards": f"T 7 6 {hole} K"})]
        seen.append([*steps, env.step(BET), env.step(Action.HIT)])
    assert data_equivalence(*seen)
    assert [describe_observation(step[0]) for step in seen[0]] == [
        "place a bet; shown: no cards; the shoe is new",
        "hard 16 v 7: stand, hit, double; shown: 6 7 T",
        "place a bet; shown: T",
    ]
    check_env(gym.make(BANKROLL, observation="cards", rules="hit-stand"))
    with pytest.raises(InputError, match="true_count"):
        gym.make(SHOE, observation="cards", true_count=True)


def test_there_is_no_luck_free_reward_where_it_would_be_wrong():
    for env_id, rules in ((BANKROLL, "six-deck"), (SHOE, Rules(shuffle="riffle_perfect"))):
        with pytest.raises(InputError, match="reward"):
            gym.make(env_id, rules=rules, reward="luck-free")


@pytest.mark.parametrize(("left", "tolerance"), [(312, 1e-12), (160, 0.001), (80, 0.003)])
def test_a_bet_has_a_value(left, tolerance):
    unseen = np.random.default_rng(1).multivariate_hypergeometric(full_shoe(6), left)
    env = gym.make(SHOE, answer_key=True)
    values = env.reset(options={"unseen": unseen})[1]["action_values"]
    exact = Solution(Rules(), unseen.astype(float)).optimal_ev
    assert values[BET:] / [1, 2, 4, 8, 12] == pytest.approx([exact] * 5, abs=tolerance)
    assert env.step(Action.HIT)[4]["regret"] == pytest.approx(values.max() - values[BET])


@pytest.mark.parametrize("preset", ["vegas", "european", "online"])
def test_a_bets_value_has_the_games_moves_and_insurance(preset):
    def value(rules, **options):
        env = gym.make(SHOE, rules=rules, answer_key=True)
        return env.reset(options=options)[1]["action_values"][BET]

    rules = Rules.preset(preset)
    rich = {"unseen": [10] * 9 + [60]}
    assert value(rules) == pytest.approx(solve(rules).optimal_ev, abs=1e-12)
    # With 60 tens in 150 cards it always pays. An ace shows, and the hole card is one of 149.
    gain = value(rules, **rich) - value(rules.replace(insurance=False), **rich)
    assert gain == pytest.approx(10 / 150 * (1.5 * 60 / 149 - 0.5))


def test_a_reset_can_start_from_unseen_cards():
    unseen = [4, 0, 0, 0, 3, 0, 0, 0, 0, 20]
    cards = Counter()
    envs = gym.make_vec(ROUND, 500)
    envs.reset(seed=0, options={"unseen": unseen})
    cards.update(card.value for table in range(500) for card in envs.view(table).hand.cards)
    assert set(cards) == {1, 5, 10}
    assert abs(cards[10] - 1000 * 20 / 27) < 3.5 * math.sqrt(1000 * 20 * 7) / 27
    env = gym.make(SHOE, observation="cards")
    obs, _ = env.reset(options={"unseen": unseen})
    assert (full_shoe(6) - obs[SHOWN]).tolist() == list(env.view().unseen) == unseen
    env.reset()
    assert env.view().unseen == full_shoe(6)
    for wrong in ([1, 2], [25, *unseen[1:]], [0] * 10):
        with pytest.raises(InputError, match="nseen"):
            env.reset(options={"unseen": wrong})


@settings(max_examples=40)
@given(rules=any_rules(), seed=st.integers(0, 999))
def test_a_clone_looks_the_same_and_plays_on_by_the_rules(rules, seed):
    table = Table(rules, seed=seed, seats=2, chips=10**6)
    agent = load_agent("random", seed=seed)
    for step in range(80):
        twin = table.clone(seed=step)
        assert twin.view() == table.view()
        table = twin
        if table.legal_actions:
            table.act(agent.act(table.view()))
        else:
            table.bet(1)
        assert min(table.view().unseen) >= 0
    assert rules.is_infinite or inventory(table) == Counter(NEW_DECK * rules.decks)


@pytest.mark.parametrize("decks", [1, "inf"])
def test_rollouts_on_clones_give_the_solvers_values(decks):
    rules = Rules(decks=decks, burn_cards=20)
    rollouts = 2_500
    env = gym.make(ROUND, rules=rules)
    env.reset(seed=0, options={"cards": "T A 9 9 2"})
    rewards = [env.clone(seed).step(Action.STAND)[1] for seed in range(rollouts)]
    exact = move_values("T 9", "A", rules)[Action.STAND]
    assert abs(np.mean(rewards) - exact) < 3.5 / math.sqrt(rollouts)
    assert rewards[:20] == [env.clone(seed).step(Action.STAND)[1] for seed in range(20)]


def test_a_clone_tells_nothing_of_a_burnt_card_or_an_old_hole_card():
    table = Table(
        Rules(decks=1, burn_cards=30, reveal_hole_card=False, penetration=1),
        seed=0,
        cards="T 5 T A T",
    )
    play_round(table, lambda view: Action.HIT)
    twins = [table.clone(seed) for seed in range(1_500)]
    firsts = Counter(twin.bet(1)[0].card.value for twin in twins)
    for value, count in enumerate(table.view().unseen, 1):
        assert abs(firsts[value] - 1_500 * count / 48) < 4 * math.sqrt(1_500 * count / 48)


def test_a_planner_on_clones_does_no_better_than_optimal_play():
    def mean_reward(copy_of, rounds):
        def rollout(twin, move):
            _, reward, ended, _, _ = twin.step(move)
            return reward if ended else twin.step(Action.STAND)[1]

        env = gym.make(ROUND, rules="hit-stand")
        total = 0
        env.reset(seed=0)
        for _ in range(rounds):
            ended = False
            _ = env.reset()
            while not ended:
                move = max((0, 1), key=lambda move: rollout(copy_of(env), move))
                _, reward, ended, _, _ = env.step(move)
            total += reward / rounds
        return total

    seeds = iter(range(10**6))
    best = solve("hit-stand").optimal_ev
    assert mean_reward(lambda env: env.clone(next(seeds)), 1_000) < best
    assert mean_reward(copy.deepcopy, 400) > best + 3 / math.sqrt(400)


class HiLo:
    """Hi-Lo from the cards alone, with its count as the state that SB3's predict carries."""

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        seen = observations[:, SHOWN] + (0 if state is None else state)
        true_count = np.floor(seen @ HI_LO * 52 / (312 - seen.sum(axis=1)).clip(min=1))
        return BET + true_count.clip(0, 4).astype(int), seen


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
    stands = evaluate_shoe(lambda obs, masks: np.zeros(len(obs), int), shoes=300, seed=1)
    assert (stands.illegal_choices, stands.average_bet) == (stands.rounds, 1)
    assert (
        abs(stands.luck_free.ev - evaluate(lambda obs: 0).ev) < 0.001 + 3.5 * stands.luck_free.ev_se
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


def test_the_shipped_network_counts_cards(bj):
    found = bj("simulate --agent recurrent --rounds 1e6 --seed 1 --workers 1 --json").json
    assert found["luck_free"]["ev"] > 0.026
    assert "luck-free rewards" in bj("benchmark recurrent --rounds 1000").out


def test_a_network_learns_what_each_card_is_worth(tmp_path):
    outcome = train("recurrent", tmp_path / "it", seed=1, settings={"steps": 1_000_000})
    assert np.corrcoef(card_effects(outcome.trained), [*effects_of_removal().values()])[0, 1] > 0.8
    assert outcome.result.ev > 0.01
    assert (outcome.folder / "cards.png").exists()


def by_the_key(env):
    class Key:
        def act(self, view):
            values = view_values(view, counting=True)
            return max(values, key=values.get)

        def bet(self, view):
            unseen = np.array(view.unseen, float)
            return 1 + 11 * (edge_of(view.rules, unseen, by_basic=env.spec.kwargs["auto_play"]) > 0)

    return Key()


@pytest.mark.parametrize(("grade", "shoes"), [("Easy", 3000), ("Medium", 500), ("Hard", 300)])
def test_basic_strategy_scores_0_and_the_answer_key_1(grade, shoes):
    env = gym.make(f"Blackjack/Count{grade}-v0")
    players = load_agent("basic"), by_the_key(env), load_agent("hi-lo")
    flat, key, hi_lo = (evaluate_shoe(each, env, shoes=shoes, seed=1) for each in players)
    assert (flat.normalised, key.normalised) == pytest.approx((0, 1), abs=1e-9)
    assert 0.4 < hi_lo.normalised < 1 - hi_lo.margins["normalised"]


def test_under_auto_play_a_bets_value_is_for_basic_strategy():
    """Within 4 standard errors, and 0.2% for the estimate."""
    unseen = [3, 2, 1, 1, 1, 2, 3, 3, 3, 14]
    settings = {"rules": "single-deck", "auto_play": True, "reward": "luck-free"}
    env = gym.make("Blackjack/Shoe-v0", answer_key=True, **settings)
    value = env.reset(options={"unseen": unseen})[1]["action_values"][7]
    envs = gym.make_vec("Blackjack/Shoe-v0", 20_000, **settings)
    envs.reset(seed=1, options={"unseen": unseen})
    paid = envs.step(np.full(20_000, 7))[1]
    assert abs(paid.mean() - value) < 4 * paid.std() / 20_000**0.5 + 0.002
    assert edge_of(env.rules, np.array(unseen, float)) > value + 0.01


def hardly_ever_raises(observations, masks):
    """As a learner that has settled on the smallest bet."""
    return np.where(observations[:, 51:56].sum(axis=1) >= 7, 11, 7)


@pytest.mark.parametrize("player", ["hi-lo", hardly_ever_raises])
def test_the_normalised_interval_covers(player):
    """No more than 3 standard errors short of 95%."""
    env = gym.make("Blackjack/CountEasy-v0")
    player = player if callable(player) else load_agent(player)
    runs = [evaluate_shoe(player, env, shoes=2500, seed=seed) for seed in range(60)]
    mean = np.mean([run.normalised for run in runs])
    assert np.mean([abs(run.normalised - mean) < run.margins["normalised"] for run in runs]) > 0.865


def test_seeds_are_summed_up(tmp_path):
    env = gym.make("Blackjack/CountEasy-v0")
    seeds = evaluate_seeds(
        [load_agent(name) for name in ("basic", "hi-lo", "zen")], env, shoes=5000
    )
    assert seeds.normalised == pytest.approx(np.mean(seeds.by_seed))
    assert seeds.margins["normalised"] > 4.3 * np.std(seeds.by_seed, ddof=1) / 3**0.5
    seeds.plot(tmp_path / "seeds.png")
    assert (tmp_path / "seeds.png").exists()


def test_recurrent_learns_to_play_its_hands(bj):
    figures = bj("train recurrent --env Blackjack/CountHard-v0 --steps 4e5 --seed 1 --json").json
    assert figures["fresh_shoe_regret"] < 0.03
    assert figures["normalised"] > -1


def test_an_entry_goes_on_the_leaderboard_of_its_own_game(bj, tmp_path):
    (tmp_path / "entries.py").write_text(
        "import gymnasium as gym, numpy as np, bj_env\n"
        "def second_bet(observations, masks): return np.full(len(observations), 8)\n"
        "medium = bj_env.as_agent(second_bet, gym.make('Blackjack/CountMedium-v0'))\n"
        "easy = bj_env.as_agent(second_bet, gym.make('Blackjack/CountEasy-v0'))\n"
        "stands = bj_env.as_agent(lambda obs, mask: 0, gym.make('Blackjack/Round-v0'))\n"
    )
    command = "simulate --rounds 300 --workers 1 --json --agent"
    assert bj(command, "entries:medium").json["average_bet"] == 2
    assert bj(command, "entries:easy", "--rules", "single-deck").json["average_bet"] == 2
    assert "entries:stands" in bj("benchmark entries:medium entries:stands --rounds 300").out
    assert "single-deck" in bj(command.replace("--json", ""), "entries:easy").out
