import json

import gymnasium as gym
import pytest
from helpers import DATA

from bj_env import Action, as_agent, simulate
from bj_env.language import reward

ALL_LEGAL = {"values": {move.word: -move / 10 for move in Action}}


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("hit", "hit"),
        ("**Stand.**", "stand"),
        ("Hit me!", "hit"),
        ("I’ll double down.", "double"),
        ("The best move is to split the aces.", "split"),
        ("Stand, since I don't want to bust.", "stand"),
        ("Stand. The dealer must hit 16.", "stand"),
        ("No insurance", "decline"),
        ("I decline the insurance.", "decline"),
        ("Take insurance", "insure"),
        ("I could hit or stand, but not split.\nAnswer: surrender", "surrender"),
        ("**Final answer:**\r\n\r\nHit. Standing loses more.", "hit"),
        ("Answer: stand because a hit would bust", "stand"),
        ("To answer: count the cards. Answer: hit", "hit"),
        ("<think>Answer: stand? No.</think>\nhit", "hit"),
        ("I could stand...</think>Answer: hit", "hit"),
        ("Hit or stand? <answer>\nstand\n</answer>", "stand"),
        ("Answer: <answer>stand</answer>", "stand"),
        (r"Not hit. Answer: $\boxed{\text{double}}$", "double"),
        ('```json\n{"reasoning": "do not hit", "action": "DOUBLE_DOWN"}\n```', "double"),
        ("{'answer': 'split'}", "split"),
        ("<answer>hit</answer> \\boxed{stand}", "stand"),
        ("Answer: double if you may, and otherwise hit", "double"),
        ("Answer: Hit (do not stand or double)", "hit"),
        ("Answer: No, stand.", "stand"),
        ("Answer: no insurance", "decline"),
        ("Answer: hit\n\nI hope this answer: helps", "hit"),
        ("### Answer\n\n- **Split** the eights, and then hit", "split"),
        ("Answer\N{FULLWIDTH COLON}hit", "hit"),
    ],
)
def test_a_clear_reply_is_read(reply, move):
    assert reward(ALL_LEGAL, reply) == ALL_LEGAL["values"][move]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I don't want to surrender",
        "Split.\nThat is much better than a hit.",
        "Standing is better than a hit.",
        "A hit would bust me.",
        "Answer: Hitting is too risky, so I stand",
        "Anything except hit",
        "I refuse to stand",
        "Hit? No.",
        "Hit. Just kidding.",
        "The dealer stands.",
        "It is hard to understand.",
        "<think>Answer: hit",
        "<think>Answer: hit</think>",
        "Answer: hit or stand",
        "Answer: not hit",
        "Answer: hit\nAnswer: do not hit",
        "Answer: hit/stand",
        "Answer: stand, hit, double",
        "Answer: double down or maybe hit",
        "Answer: hit? No.",
        "Answer: anything but hit",
        "Answer: insurance: no",
        "e" + "\u0301\u0316" * 400_000,
        "<think></think>x" * 60_000,
        "\\boxed{" * 100_000,
        '{"action": null, "reason": "hit"}',
        "The rules let you hit. " + "There is much to say. " * 20,
        "<answer>" * 100_000,
        "answer:" + " " * 500_000,
    ],
    ids=lambda reply: reply[:40],
)
def test_a_doubtful_reply_is_rewarded_below_the_worst_move(reply):
    assert reward(ALL_LEGAL, reply) == pytest.approx(-0.6 - 0.5)


@pytest.mark.parametrize(
    "line", (DATA / "replies.jsonl").read_text().splitlines(), ids=lambda line: line[-50:]
)
def test_replies_as_models_write_them(line):
    sample = json.loads(line)
    assert reward(ALL_LEGAL, sample["reply"]) == pytest.approx(
        ALL_LEGAL["values"].get(sample["move"], -1.1)
    )


def test_a_move_that_is_not_on_offer_is_unusable():
    in_columns = {"values": {"stand": -0.5, "hit": -0.25, "split": None}}
    assert [reward(in_columns, move) for move in ("hit", "stand", "split")] == [0, -0.25, -0.75]


@pytest.mark.slow
@pytest.mark.parametrize("reply", ["no idea", "surrender"])
def test_in_an_env_an_unusable_reply_makes_the_worst_move(reply):
    start = {"cards": "T 6 T T T 5"}  # doubling 20 is worst, and busts
    env = gym.make("Blackjack/Round-v0", observation="text", answer_key=True)
    values = env.reset(options=start)[1]["action_values"]
    _, paid, _, _, info = env.step(reply)
    assert (paid, info["net"], info["illegal_action"]) == (-2.5, -2, True)
    assert info["regret"] == values[Action.STAND] - values[Action.DOUBLE]
    for mode in ("SameStep", "NextStep"):
        envs = gym.make_vec("Blackjack/Round-v0", 2, observation="text", autoreset_mode=mode)
        envs.reset(options=start)
        _, paid, _, _, info = envs.step([reply, Action.HIT])
        assert (paid.tolist(), info["illegal_action"].tolist()) == ([-2.5, -1], [True, False])
    assert envs.step([reply, reply])[1].tolist() == [0, 0]  # the step that resets


def test_gibberish_does_worse_than_random_moves():
    result = simulate(as_agent(lambda text: "no idea", observation="text"), rounds=2000, seed=1)
    assert result.illegal_choices > 1600
    assert result.ev + result.margins["ev"] < -0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "bet"),
    [
        ("Answer: bet 4", 4),
        ("12", 12),
        ('{"bet": 2}', 2),
        ("bet 2.5", None),
        ("bet 3", None),
        ("Answer: at +2, bet 8", 8),
        ("Answer: bet 1 or bet 2", None),
    ],
)
def test_bets_in_words(reply, bet):
    env = gym.make("Blackjack/Shoe-v0", observation="text")
    env.reset(seed=1)
    assert env.step(reply)[4]["illegal_action"] == (bet is None)
    assert env.unwrapped.view().seats[0].bet == (bet or 12)
