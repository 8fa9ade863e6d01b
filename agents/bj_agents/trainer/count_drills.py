"""Practice at keeping a count, at turning it into a true count, and at betting by it."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bj_agents.plans import Call, Plan
from bj_agents.sheets import ROUNDED
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.scorecard import Score
from bj_env import limits
from bj_env.counting import CountingSystem
from bj_env.errors import InputError
from bj_env.game.strategy_agent import true_count
from bj_env.rules import Rules
from bj_env.rules.cards import NEW_DECK, Card
from bj_env.text.output import counted, quoted, signed
from bj_env.text.parsing import currency_in, parse_number

CARDS_AT_A_TIME = 4  # in the deck drill


class Counted(NamedTuple):
    """A card, and the running count once its tag is added."""

    card: Card
    tag: float
    running_count: float


def tag_of(card: Card, system: CountingSystem) -> float:
    excess = system.red_excess[card.value - 1]
    return system.tags[card.value - 1] + (excess if card.is_red else -excess)


def card_by_card(cards: Sequence[Card], system: CountingSystem) -> list[Counted]:
    """From a count of 0."""
    tags = [tag_of(card, system) for card in cards]
    return list(map(Counted, cards, tags, accumulate(tags)))


def decks_tolerance(rules: Rules) -> float:
    """How near a judgement of the decks left must be."""
    return 0.25 if rules.decks <= 2 else 0.5


@dataclass(frozen=True, kw_only=True)
class Question:
    facts: str
    asks: str
    right: float | Call
    truth: str  # what is said once it is answered
    tolerance: float = 0.005
    cards: tuple[Card, ...] = ()  # to be shown in turn
    card: Card | None = None  # to be shown beside the question
    discarded: int = 0  # cards in the tray, to be pictured


class CountDrill:
    """It waits for an `answer`, until it `is_over`."""

    name: str

    def __init__(
        self, plan: Plan, seed: int, progress: Progress | None, length: int | None = None
    ) -> None:
        self.plan = plan
        self.score = Score()
        self.notice = ""
        self.recount: list[Counted] = []  # of the last question, if its count was missed
        self._progress = progress
        self._length = length
        self._random = random.Random(seed)
        self.question = self._new_question()

    @property
    def is_over(self) -> bool:
        return self.score.asked == self._length

    def answer(self, typed: object, seconds: float | None = None) -> None:
        """`seconds` are those that the cards took, if they were timed.

        Raises:
            InputError: What was typed is no answer. Nothing changes.
        """
        if self.is_over:
            raise InputError("No answer is due.")
        question = self.question
        text = str(typed).strip()
        if isinstance(question.right, Call):
            call = _call_in(text)
            is_right = call == question.right
            said = text
        else:
            number = number_in(text)
            is_right = abs(number - question.right) <= question.tolerance
            said = f"{number:zg}"
        self.score.add(is_right=is_right)
        self.notice = (
            f"Right: {question.truth}." if is_right else f"No, not {said}: {question.truth}."
        )
        self.recount = [] if is_right else card_by_card(question.cards, self.plan.system)
        if seconds is not None:
            self.notice += f" {len(question.cards)} cards in {seconds:.1f} seconds."
        if self._progress is not None:
            self._progress.note(self.name, is_right)
        self.question = self._new_question()

    def summary(self) -> list[str]:
        return [self.notice, str(self.score)]

    def _new_question(self) -> Question:
        raise NotImplementedError

    def _counting(self, cards: list[Card], facts: str) -> Question:
        count = card_by_card(cards, self.plan.system)[-1].running_count
        truth = f"the count was {signed(count)}"
        return Question(
            facts=facts, asks="The running count", right=count, truth=truth, cards=tuple(cards)
        )

    def _check_for_decks(self) -> None:
        if self.plan.rules.is_infinite:
            raise InputError("An infinite deck has no count. Choose a game with a real shoe.")


class TagDrill(CountDrill):
    """Every rank is asked before any is asked again."""

    name = "tags"

    def _new_question(self) -> Question:
        ranks = sorted({card.rank for card in NEW_DECK})
        if self.score.asked % len(ranks) == 0:
            self._ranks = self._random.sample(ranks, len(ranks))
        rank = self._ranks.pop()
        card = self._random.choice([each for each in NEW_DECK if each.rank == rank])
        tag = tag_of(card, self.plan.system)
        return Question(
            facts="What does this card add to the count?",
            asks="Its tag",
            right=tag,
            truth=f"that card's tag was {signed(tag)}",
            card=card,
        )


class TrueCountDrill(CountDrill):
    name = "true-count"

    def _new_question(self) -> Question:
        system = self.plan.system
        rules = self.plan.rules
        if system.imbalance or rules.is_infinite:
            raise InputError(
                "A true count needs a balanced system, such as hi-lo, and finite decks."
            )
        step = 13 if rules.decks <= 2 else 26
        size = int(52 * rules.decks)
        behind_the_cut = size * (1 - np.max(rules.penetration))
        before_the_cut = [left for left in range(step, size, step) if left >= behind_the_cut]
        cards = self._random.choice(before_the_cut or [size])
        running = round(self._random.gauss(0, 3.5) * cards / 52)
        decks = f"{cards / 52:g}"
        right = true_count(system, running, cards)
        return Question(
            facts=(
                f"Running count {signed(running)}, with {decks} "
                f"deck{'' if float(decks) == 1 else 's'} left."
            ),
            asks=f"The true count, {ROUNDED[system.rounding]}",
            right=right,
            truth=f"{signed(running)} / {decks} gives {signed(right)}",
        )


class DeckDrill(CountDrill):
    """A few cards are held back, or a balanced count would always come to 0."""

    name = "deck"

    def _new_question(self) -> Question:
        cards = self._random.sample(NEW_DECK, 52 - self._random.randint(1, 4))
        return self._counting(cards, "Count from 0. A few cards are held back.")


class RunningCountDrill(CountDrill):
    name = "running-count"

    def _new_question(self) -> Question:
        cards = self._random.sample([*NEW_DECK] * 6, self._random.randint(15, 25))
        return self._counting(cards, "Count from 0, as the cards go by.")


class TrayDrill(CountDrill):
    name = "discard-tray"

    def _new_question(self) -> Question:
        self._check_for_decks()
        size = int(52 * self.plan.rules.decks)
        discarded = self._random.randint(size // 10, size * 85 // 100)
        left = (size - discarded) / 52
        tolerance = decks_tolerance(self.plan.rules)
        return Question(
            facts=f"The shoe began with {counted(size // 52, 'deck')}. These are the discards.",
            asks=f"The decks left, to within {tolerance:g}",
            right=left,
            truth=f"{left:.2f} decks were left",
            tolerance=tolerance,
            discarded=discarded,
        )


class BetDrill(CountDrill):
    name = "bets"

    def _new_question(self) -> Question:
        self._check_for_decks()
        plan = self.plan
        ramp = plan.system.ramp
        turns = [each for each in (plan.leave_below, plan.two_hands_from) if each is not None]
        counts = {*range(ramp[0][0] - 1, ramp[-1][0] + 2), *turns, *(each - 1 for each in turns)}
        count = self._random.choice(sorted(counts))
        call = plan.call_at(count)
        does = f"the bet is {plan.money(call.chips)}" if call.hands else "you sit out"
        does += " on each of two hands" if call.hands == 2 else ""
        does = "you leave for a new shoe" if call.leaves else does
        ways = {
            "2x BET for two hands": plan.two_hands_from is not None,
            "0 to sit out": plan.sits_out,
            "leave": plan.leave_below is not None,
        }
        return Question(
            facts=f"{plan.count_name.capitalize()} {signed(count)}.",
            asks=", or ".join(["Your bet", *(way for way, is_used in ways.items() if is_used)]),
            right=call,
            truth=f"at {signed(count)} {does}",
        )


def number_in(typed: object, wanted: str = "a number. Type one such as 3 or -2") -> float:
    text = str(typed).strip()
    try:
        return parse_number(text.lstrip(currency_in(text)), "It", -limits.BET, limits.BET)
    except InputError:
        raise InputError(f"{quoted(text)} is not {wanted}.") from None


def _call_in(text: str) -> Call:
    if text.lower() in ("leave", "n"):  # n is the key at the table
        return Call(0, 0, leaves=True)
    two_hands = re.match(r"2 *[xX] *", text)
    bet = text[two_hands.end() :] if two_hands else text
    wanted = "a bet. Type one such as 50, or 2x50 for two hands, or leave"
    chips = number_in(bet, wanted)
    if chips < 0 or chips % 1:
        raise InputError(f"{quoted(bet)} is not {wanted}.")
    return Call(int(chips), 1 + bool(two_hands) if chips else 0)


COUNT_DRILLS = {
    each.name: each
    for each in (TagDrill, RunningCountDrill, DeckDrill, TrayDrill, TrueCountDrill, BetDrill)
}
