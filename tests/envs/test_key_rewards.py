import gymnasium as gym
import numpy as np
import pytest

from bj_env import Action, encode_observation
from bj_env.errors import InputError

MOVES = len(Action)
SHORT = {"Round": {}, "Shoe": {"rules": {"decks": 1}}, "Bankroll": {"max_rounds": 12, "chips": 14}}


def made(name, reward, **settings):
    settings = SHORT[name] | {"observation": "text", "reward": reward} | settings
    return gym.make(f"Blackjack/{name}-v0", **settings)


def episode(env, choose, seed):
    _, info = env.reset(seed=seed)
    paid = []
    ended = False
    while not ended:
        _, reward, ended, _, info = env.step(choose(info))
        paid.append(reward)
    return np.array(paid)


def best(info):
    return int(info["action_values"].argmax())


def flat(info):
    return MOVES if info["action_mask"][MOVES:].any() else best(info)


def reckless(info):
    """The largest bet, and then surrender, split or double wherever it can."""
    return int(np.flatnonzero(info["action_mask"])[-1])


def gibberish(_info):
    return "no idea"


@pytest.mark.parametrize(
    ("name", "reward", "settings", "most"),
    [
        ("Round", "skill", {}, 1),
        ("Shoe", "skill", {}, 1),
        ("Bankroll", "skill", {}, 1),
        ("Bankroll", "skill", {"chips": 2, "goal": 4}, 1),
        ("Round", "regret", {}, 0),
        ("Shoe", "regret", {}, 0),
    ],
)
def test_by_the_key_the_best_play_earns_most_on_every_deal(name, reward, settings, most):
    env = made(name, reward, answer_key=True, **settings)
    best_play, *others = (
        np.array([episode(env, choose, seed).sum() for seed in range(6)])
        for choose in (best, flat, reckless, gibberish)
    )
    assert best_play == pytest.approx(most)
    assert all((each <= most + 1e-12).all() for each in others)
    assert all(each.mean() < most - 0.05 for each in others[1:])


@pytest.mark.parametrize(
    ("name", "reward"),
    [
        *(
            (name, each)
            for name in ("Round", "Shoe")
            for each in ("per-hand", "chips", "luck-free")
        ),
        *(("Bankroll", each) for each in ("chips", "log", "goal")),
    ],
)
def test_by_the_cards_the_best_play_earns_most_on_average(name, reward):
    """By more than 2 standard errors, on the same seeds."""
    settings = {"chips": 4, "goal": 6, "bets": (1,)} if name == "Bankroll" else {}
    env = made(name, reward, answer_key=True, **settings)
    seeds = range({"Round": 150, "Shoe": 20, "Bankroll": 80}[name])

    def worst(info):
        return int(np.where(info["action_mask"], info["action_values"], np.inf).argmin())

    lead = [episode(env, best, seed).sum() - episode(env, worst, seed).sum() for seed in seeds]
    assert np.mean(lead) > 2 * np.std(lead) / len(lead) ** 0.5


def test_pairings_that_teach_the_wrong_game_are_refused():
    with pytest.raises(InputError, match=r"go broke.*skill"):
        made("Bankroll", "regret")
    with pytest.raises(InputError, match="observation='text'"):
        gym.make("Blackjack/Round-v0", reward="skill")


@pytest.mark.parametrize("name", SHORT)
def test_stopping_early_never_pays_more_skill(name):
    paid = episode(made(name, "skill", answer_key=True), best, 1)
    assert paid.min() >= 0
    assert paid[:-1].sum() < 1


def test_bankroll_pays_the_average_of_the_rounds_played():
    env = made("Bankroll", "skill", chips=10, goal=12, bets=(1,), answer_key=True)
    _, info = env.reset(seed=1, options={"cards": "K 6 Q T T K 6 Q T T"})
    earned = 0
    for reply in ("no idea", "stand", "bet 1", "stand"):
        _, reward, ended, _, info = env.step(reply)
        earned += reward
    assert (ended, info["net"], earned) == (True, 1, pytest.approx(0.5))


@pytest.mark.parametrize("minimum", [1, 5])
def test_a_move_costs_its_regret_times_the_stake(minimum):
    env = made("Shoe", "regret", answer_key=True, rules={"min_bet": minimum})
    env.reset(seed=1, options={"cards": "K 6 Q 9"})
    env.step(f"bet {4 * minimum}")
    _, reward, _, _, info = env.step("hit")
    assert reward == pytest.approx(-4 * info["regret"])
    assert reward < -4


@pytest.mark.parametrize(("reward", "paid"), [("skill", 1), ("regret", 0), ("chips", 1.5)])
@pytest.mark.parametrize("reply", ["", "Blackjack!", "Answer: hit"])
def test_any_reply_passes_a_dealt_blackjack(reward, paid, reply):
    env = made("Round", reward, strict=True)
    env.reset(options={"cards": "A 6 K 9"})
    _, earned, ended, _, info = env.step(reply)
    assert (earned, ended, info["illegal_action"]) == (paid, True, False)


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
@pytest.mark.parametrize("name", SHORT)
def test_a_vector_env_pays_as_a_single_one(name, mode):
    settings = SHORT[name] | {"observation": "text", "reward": "skill", "autoreset_mode": mode}
    envs = gym.make_vec(f"Blackjack/{name}-v0", 1, **settings)
    env = made(name, "skill")
    envs.reset(seed=[1])
    _, info = env.reset(seed=1)
    for step in range(60):
        reply = "no idea" if step % 7 == 6 else int(info["action_mask"].argmax())
        _, reward, ended, _, info = env.step(reply)
        assert envs.step([reply])[1].tolist() == [reward]
        if ended:
            _, info = env.reset()
            if mode == "NextStep":
                assert envs.step([""])[1].tolist() == [0]


@pytest.mark.parametrize(
    ("reward", "aim"), [("skill", "wins most"), ("log", "logarithm"), ("goal", "to the goal")]
)
def test_bankrolls_prompt_names_the_aim_the_goal_and_the_rounds_left(reward, aim):
    env = made("Bankroll", reward, goal=30)
    prompt, _ = env.reset(seed=1, options={"cards": "K 6 Q 9"})
    assert aim in prompt
    assert "the goal of 30 chips" in prompt
    settings = SHORT["Bankroll"] | {"observation": "text", "reward": reward, "goal": 30}
    assert encode_observation(env.unwrapped.view(), "bankroll", **settings) == prompt
    assert "Rounds left, with this one: 12." in env.step("bet 1")[0]
    assert "Rounds left: 11." in env.step("stand")[0]


def test_an_env_reads_a_reply_by_the_choices_on_offer_as_the_exam_does():
    env = gym.make("Blackjack/Round-v0", observation="text")
    env.reset(options={"cards": "T 7 2 9 3"})
    assert not env.step("Answer: hit, since I cannot split")[4]["illegal_action"]
