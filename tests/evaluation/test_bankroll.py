import math
import tracemalloc

import numpy as np
import pytest
from helpers import NO_SPLITS, bankroll, random_game, reference, rules_of

from bj_agents import load_agent
from bj_env import decode_observation, describe_observation, evaluate, evaluate_shoe
from bj_env.errors import InputError
from bj_env.solver import basic_chart


def boldest(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@pytest.mark.parametrize("row", reference("goals.csv"), ids=lambda row: row["goal"])
def test_best_chances_match_a_separate_calculator(row):
    chips, goal, rounds = (int(row[key]) for key in ("chips", "goal", "max_rounds"))
    bets = tuple(map(int, row["bets"].split()))
    best = float(row["best_chance"])
    env = bankroll(rules_of(row), chips=chips, goal=goal, bets=bets, max_rounds=rounds)
    graded = evaluate(boldest, env, batch=True)
    assert (graded.ev + graded.regret, graded.goal) == pytest.approx((best, graded.ev), abs=1e-11)
    assert graded.bets[chips] == bets[-1]
    assert graded.best_bets[goal - 0.5] == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_short_stacks_play_as_the_kernel_plays_them(seed):
    """Within two 95% margins, which is about 4 standard errors."""
    reward = ("goal", "chips", "log")[seed % 3]
    env = bankroll(random_game(seed), chips=5, goal=14, bets=(1, 2), max_rounds=6, reward=reward)
    exact = evaluate(boldest, env, batch=True)
    played = evaluate_shoe(boldest, env, batch=True, shoes=30_000, seed=seed)
    for figure in ("ev", "goal", "ruin"):
        assert abs(getattr(exact, figure) - getattr(played, figure)) < 2 * played.margins[figure]


@pytest.mark.slow
def test_an_agent_is_graded_as_the_policy_that_it_amounts_to():
    class Bold:
        act = load_agent("dealer").act  # under auto_play it is never asked

        def bet(self, view):
            return view.chips

    env = bankroll()
    exact = evaluate(Bold(), env)
    played = evaluate_shoe(Bold(), env, shoes=500, seed=1)
    assert exact.ev == pytest.approx(evaluate(boldest, env, batch=True).ev)
    assert abs(exact.ev - played.goal) < 2 * played.margins["goal"]
    at_random = evaluate(
        lambda obs, mask: mask / mask.sum(-1, keepdims=True), env, probabilities=True
    )
    assert 0 < at_random.regret < exact.regret


@pytest.mark.parametrize(
    ("policy", "settings", "cause"),
    [
        (boldest, {"rules": "six-deck"}, "infinite deck"),
        (boldest, {"auto_play": False}, "auto_play"),
        (boldest, {"goal": 1e9, "max_rounds": 10**6}, "at most"),
        (
            lambda obs, masks: np.random.default_rng().integers(7, 12, len(masks)),
            {},
            "different answers",
        ),
        ("martingale", {}, "earlier rounds"),
    ],
)
def test_what_has_no_exact_value_is_refused(policy, settings, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(
            load_agent(policy) if isinstance(policy, str) else policy,
            bankroll(**settings),
            batch=True,
        )


@pytest.mark.parametrize("rules", ["six-deck", "online"])
@pytest.mark.parametrize("auto_play", [True, False])
def test_the_discrete_observation_holds_the_chips_and_can_be_read_back(rules, auto_play):
    env = bankroll(rules, observation="discrete", auto_play=auto_play, max_rounds=1000)
    observation, info = env.reset(seed=1)
    ended = False
    while not ended:
        view = env.view()
        hand = decode_observation(observation)
        assert observation in env.observation_space
        assert describe_observation(observation).endswith(f"level {math.floor(2 * view.chips)}")
        assert (hand and hand.total) == (view.hand.total if view.legal_actions else None)
        observation, reward, ended, _, info = env.step(info["action_mask"].argmax())
        assert reward == (ended and env.view().chips >= 40)


def test_a_model_of_bankroll_plays_real_episodes_without_being_given_its_env():
    class Model:
        env = bankroll(reward="chips")

        def predict(self, observations, action_masks):
            return boldest(observations, action_masks), None

    played = evaluate_shoe(Model(), NO_SPLITS, shoes=2000, seed=1)
    assert (
        abs(played.goal - evaluate(boldest, Model.env, batch=True).goal)
        < 2 * played.margins["goal"]
    )


@pytest.mark.slow
def test_a_huge_stack_takes_little_memory():
    env = bankroll(chips=2_400_000, goal=None, max_rounds=1, reward="chips")
    tracemalloc.start()
    graded = evaluate(boldest, env, batch=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    edge = evaluate(basic_chart(NO_SPLITS), NO_SPLITS).ev
    assert graded.ev == pytest.approx(12 * edge, abs=1e-7)
    assert graded.regret == pytest.approx(-11 * edge, abs=1e-7)
    assert peak < 400 * 2**20


@pytest.mark.slow
@pytest.mark.parametrize("reward", ["chips", "log"])
def test_without_a_goal_each_best_bet_is_that_of_a_game_which_starts_there(reward):
    def best_bets(chips):
        rules = {"decks": "inf", "max_hands": 1, "blackjack_payout": 3}  # so it pays to bet more
        env = bankroll(rules, chips=chips, goal=None, max_rounds=2, reward=reward)
        return evaluate(boldest, env, batch=True).best_bets

    listed = best_bets(30)
    assert max(listed) == 60
    assert listed[60] > 1
    assert all(listed[chips] == best_bets(chips)[chips] for chips in (5, 45, 60))
