"""Draws the exam's questions.

For each question a few rounds are played perfectly, and one of their decisions is picked, most
often one that the `six-deck` chart gets wrong. Its weight undoes that leaning, so the mean of
weight times cost is the regret of a round. Questions are independent of each other.
Training questions do not lean, since a learner that ignored the weights would learn another game.
"""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import CardError
from bj_env.game.hand_values import exact_values, given_up, hand_to_value, view_values
from bj_env.game.table import Table, next_shoe_holds
from bj_env.game.views import View
from bj_env.prompts.prompt import view_in_words
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import full_shoe
from bj_env.solver.solution import basic_moves
from bj_env.text.parsing import parse_choice, parse_seed, parse_whole

Question = dict[str, Any]

# Whatever changes a question or its values takes a new version, which is part of every ID.
VERSION = 3
"""The exam's. A change that moves any result takes a new one."""
TRACKS = ("basic", "rules", "counting")
"""The kinds of question."""
SPLITS = ("exam", "train")

_SIX_DECK = Rules()
_ROUNDS_A_QUESTION = {"basic": 8, "rules": 16, "counting": 16}

# Every rule that bears on a decision from a fresh shoe. A value's repeats make it likelier.
_RULE_CHOICES: dict[str, tuple[object, ...]] = {
    "decks": (1, 2, 4, 6, 8, "inf"),
    "hit_soft_17": (False, True),
    "dealer_draws": ("none",) * 3 + ("17:1", "16:0", "16:0.2,17:0.2,18:0.1,19:0.1"),
    "dealer_peeks": (False, True),
    "dealer_wins_blackjack_tie": (False, False, False, True),
    "blackjack_payout": (1.5, 1.5, 1.2, 1, 2),
    "may_hit_21": (False,) * 7 + (True,),
    "double_on": ("any", "any", "any", "9-11", "10-11", "none"),
    "double_on_any_cards": (False, True),
    "double_after_split": (False, True),
    "max_hands": (1, 2, 3, 4, 4),
    "resplit_aces": (False, True),
    "hit_split_aces": (False, True),
    "surrender": ("none", "late"),
    "insurance": (False, True),
    "charlie": (None, None, None, 5, 5, 6, 7),
}
_WITHOUT_A_PEEK: dict[str, tuple[object, ...]] = {
    "dealer_blackjack_takes": ("all", "all", "original", "original-and-busted"),
    "blackjack_beats_21": ("both",) * 6 + ("player", "neither"),
    "surrender": ("none", "late", "early", "early", "early-ten"),
}


class _Decision(NamedTuple):
    view: View
    values: dict[Action, float]
    chart: Action


def questions(
    track: str = "basic", count: int = 1000, seed: int = 1, *, split: str = "exam"
) -> list[Question]:
    """Draw an exam.

    Args:
        track: One of `TRACKS`.
        count: How many. A longer exam begins with a shorter one's questions.
        seed: Fixes them.
        split: "exam", or "train" for other questions, and on `rules` and `counting`, other games.
            Training questions are drawn as they come in play, and need no weighting.

    Returns:
        Dicts that JSON can hold. Show a model only the `prompt`.

    Raises:
        InputError: An argument is out of range.
    """
    track = parse_choice(track, "track", TRACKS)
    split = parse_choice(split, "split", SPLITS)
    count = parse_whole(count, "The number of questions", 1, limits.QUESTIONS)
    seed = parse_seed(seed)
    return [_question(track, split, seed, number) for number in range(1, count + 1)]


def _question(track: str, split: str, seed: int, number: int) -> Question:
    stream = TRACKS.index(track), SPLITS.index(split), number
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    rules = draw_game(track, split, rng)
    rounds = _ROUNDS_A_QUESTION[track]
    table = Table(rules, seed=int(rng.integers(2**63)), chips=np.inf)
    decisions: list[_Decision] = []
    while not decisions:  # all the rounds were blackjacks, once in 100 million times
        decisions = [each for _ in range(rounds) for each in _best_round(table, rng)]
    probabilities = _leaning(decisions) if split == "exam" else np.ones(len(decisions))
    probabilities /= probabilities.sum()
    picked = rng.choice(len(decisions), p=probabilities)
    view, values, chart = decisions[picked]
    return {
        "id": f"{track}-{split}-v{VERSION}-{seed}-{number}",
        "version": VERSION,
        "track": track,
        "prompt": view_in_words(view, shows_shoe=track == "counting"),
        "values": {move.word: float(values[move]) for move in sorted(values)},
        "weight": float(1 / (rounds * probabilities[picked])),
        "game": str(rules),
        "hand": f"{' '.join(map(str, view.hand.cards))} v {view.up_card}",
        "chart": chart.word,
    }


def _leaning(decisions: list[_Decision]) -> NDArray[np.float64]:
    """Half by the chart's loss and half evenly, to bound weights."""
    losses = np.array([given_up(each.values, each.chart) for each in decisions], np.float64)
    return losses + float(losses.mean() or 1)


def draw_game(track: str, split: str, rng: np.random.Generator) -> Rules:
    if track == "basic":
        return Rules(penetration=0)
    if track == "counting":
        decks = int(rng.choice([1, 1, 2, 2, 6]))
        return Rules(decks=decks, insurance=True, penetration=0.65, hit_soft_17=split == "train")
    while True:
        rules = random_rules(rng)
        # By its words, so that games which differ only in an EV-neutral rule fall on the same side.
        if SPLITS[zlib.crc32(rules.describe().encode()) % 2] == split:
            return rules


def random_rules(rng: np.random.Generator) -> Rules:
    drawn: dict[str, Any] = _one_of_each(_RULE_CHOICES, rng)
    if not (drawn["dealer_peeks"]):
        drawn |= _one_of_each(_WITHOUT_A_PEEK, rng)
    return Rules(penetration=0, **drawn)


def _one_of_each(
    choices: dict[str, tuple[object, ...]], rng: np.random.Generator
) -> dict[str, object]:
    return {rule: values[rng.integers(len(values))] for rule, values in choices.items()}


def _best_round(table: Table, rng: np.random.Generator) -> Iterator[_Decision]:
    rules = table.rules
    if rules.has_cut_card:
        shoe = np.array(full_shoe(rules.decks))
        cut = rules.cut_range[1]
        gone = rng.multivariate_hypergeometric(shoe, int(rng.integers(cut // 3, cut)))
        next_shoe_holds(table, (shoe - gone).tolist())
    table.bet(1)
    while table.legal_actions:
        view = table.view()
        try:
            values = exact_values(hand_to_value(view), np.array(view.unseen, np.float64))
        except CardError:  # the cards might run out, so there is no exact answer to ask for
            values = view_values(view)
        else:
            yield _Decision(view, values, Action(basic_moves(_SIX_DECK)[view.state_index]))
        table.act(max(values, key=values.__getitem__))
