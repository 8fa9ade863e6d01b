import json

import gymnasium as gym
import pytest
from helpers import DATA

from bj_env import Action, as_agent, simulate
from bj_env.errors import InputError
from bj_env.language import read, reward

MOVES = [move.word for move in Action]


def samples(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("hit", "hit"),
        ("**Stand.**", "stand"),
        ("I could hit or stand, but not split.\nAnswer: surrender", "surrender"),
        ("Answer: stand\n\nWait, let me count again.\n\n**Final answer:** Hit.", "hit"),
        ("**Final answer:**\r\n\r\nHit. Standing loses more.", "hit"),
        ("To answer: count the cards. Answer: hit", "hit"),
        ("<think>Answer: stand? No.</think>\nhit", "hit"),
        ("[THINK]Answer: stand[/THINK]hit", "hit"),
        ("<|begin_of_thought|>Answer: stand<|end_of_thought|>hit", "hit"),
        ("I could stand...</think>Answer: hit", "hit"),
        ("Hit or stand? <answer>\nstand\n</answer>", "stand"),
        ("Answer: <answer>stand</answer>", "stand"),
        (r"Not hit. Answer: $\boxed{\text{double}}$", "double"),
        ('```json\n{"reasoning": "do not hit", "action": "DOUBLE_DOWN"}\n```', "double"),
        ('{"action": "hit", "alternatives": [{"action": "stand"}]}', "hit"),
        ("Answer: hit\n\nI hope this answer: helps", "hit"),
        ("### Answer\n\n- **Split** the eights", "split"),
        ("Answer\N{FULLWIDTH COLON}hit", "hit"),
        ("Answer: hit. Why? The dealer is strong.", "hit"),
        ("Answer: hit? No.\nAnswer: stand", "stand"),
    ],
)
def test_a_clear_reply_is_read(reply, move):
    assert read(reply, MOVES) == move


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I will stand.",
        "Hit?",
        "Answer: hit? No.",
        "Answer: **hit**?",
        "Answer: hit...?",
        "Answer: hit on 19, against a six? Never.",
        r"\boxed{hit}?",
        '{"action": "hit?"}',
        "Anything except hit",
        "<think>Answer: hit",
        "<think>Answer: hit</think>",
        "Answer: Insurance declined",
        "Answer: hit or stand",
        "Answer: not hit",
        "Answer: hit/stand",
        "Answer: double-check the total",
        "Answer: stand because a hit would bust",
        "Answer: stand\n(Alternative answer: hit)",
        '{"action": null, "reason": "answer: hit"}',
        '{"action": "stand", "answer": "hit"}',
        "e" + "\u0301\u0316" * 400_000,
        "<think></think>x" * 60_000,
        "\\boxed{" * 100_000,
        "<answer>" * 100_000,
        "[" * 100_000,
        "answer:" + " " * 500_000,
    ],
    ids=lambda reply: reply[:40],
)
def test_any_other_reply_is_unclear(reply):
    assert read(reply, MOVES) is None


def test_no_sample_is_misread():
    for sample in samples("failing/replies.jsonl"):
        assert read(sample["reply"], sample["choices"]) in (sample["meant"], None), sample
    for sample in samples("replies.jsonl"):
        assert read(sample["reply"], MOVES) in (sample["move"], None), sample


@pytest.mark.parametrize(("reply", "choices"), [(None, MOVES), ("hit", "hit"), ("4", [4])])
def test_read_takes_text_and_a_list_of_texts(reply, choices):
    with pytest.raises(InputError):
        read(reply, choices)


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
        ("Bet 12", 12),
        ('{"action": "bet 2"}', 2),
        ("bet 2.5", None),
        ("bet 3", None),
        ("Answer: at +2, bet 8", None),
        ("Answer: bet 1 or bet 2", None),
    ],
)
def test_bets_in_words(reply, bet):
    env = gym.make("Blackjack/Shoe-v0", observation="text")
    env.reset(seed=1)
    assert env.step(reply)[4]["illegal_action"] == (bet is None)
    assert env.unwrapped.view().seats[0].bet == (bet or 12)


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: hit\nFinal answer: double",
        "Answer: bet 4\nNo, the deck is rich.\nFinal answer: 12",
        "Answer: bet 4 or 8",
        '{"answer": "hit", "final_answer": "stand"}',
    ],
)
def test_a_withdrawn_or_hedged_answer_is_unclear(reply):
    assert read(reply, ["stand", "hit", "bet 4", "bet 8"]) is None
