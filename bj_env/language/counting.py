"""The counting task: `Blackjack/CountEasy-v0` as one conversation for each shoe.

Basic strategy plays the hands and chips never run out, so no bet changes a card. A shoe is
therefore dealt once, and every bettor meets the same rounds.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from bj_env import limits
from bj_env.envs.single import TableEnv
from bj_env.errors import InputError
from bj_env.game.views import View, format_chips
from bj_env.players.resolving import Player
from bj_env.prompts.prompt import cards_in_words
from bj_env.prompts.replies import read, second_asking
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.solver.edges import edge_of
from bj_env.text.parsing import parse_seed, parse_whole

VERSION = 1
BETS = (1, 2, 4, 8, 12)
_CHOICES = {f"bet {size}": size for size in BETS}
_OFFER = f"Choices: {', '.join(_CHOICES)}."

Bets = Sequence[int | None]  # a shoe's, in order, with None where no bet was named


class Round(NamedTuple):
    edge: float  # the key's, before the deal
    cards: str  # all that were shown, in words
    net: float  # for a bet of 1


@dataclass(frozen=True)
class Shoe:
    """One shoe of the counting task. `count_shoes` makes them.

    Attributes:
        seed: Of the env that deals it.
        rounds: Each one's `edge` before the deal, `cards` in words, and `net` for a bet of 1.
    """

    seed: int
    rounds: tuple[Round, ...]

    @staticmethod
    @lru_cache(maxsize=10_000)  # Inspect works its metrics out again after every few samples
    def dealt(seed: int) -> "Shoe":
        """The shoe that the env deals from this `seed`."""
        views = list(_views(_new_env(), seed, lambda: MOVES))
        return Shoe(seed, tuple(map(_round_between, views[:-1], views[1:])))

    def bets_of(self, player: Player) -> list[int]:
        """What a `player`, which is anything that `as_agent` takes, bets in each round."""
        env = _new_env()
        views = list(_views(env, self.seed, lambda: env.action_of(player)))
        return [view.seats[0].bet for view in views[1:]]


def count_shoes(shoes: int = 100, seed: int = 1) -> list[Shoe]:
    """The task's shoes. A longer list begins with the shorter one.

    Args:
        shoes: How many.
        seed: Fixes the cards.

    Returns:
        The shoes.

    Raises:
        InputError: An argument is out of range.
    """
    shoes = parse_whole(shoes, "shoes", 1, limits.QUESTIONS)
    seeds = random.Random(f"count {parse_seed(seed)}")
    return [Shoe.dealt(seeds.getrandbits(48)) for _ in range(shoes)]


class Conversation:
    """A shoe, told to a model. Until it `is_over`, send `prompt()` and give the reply to `hear`.

    Args:
        shoe: One from `count_shoes`.

    Attributes:
        bets: Those of the rounds so far, with None where no bet was named.
        asked_twice: In how many rounds the first reply was unclear.
    """

    def __init__(self, shoe: Shoe) -> None:
        self._shoe = shoe
        self._is_asking_again = False
        self.bets: list[int | None] = []
        self.asked_twice = 0

    @property
    def is_over(self) -> bool:
        """Whether every round has had its bet."""
        return len(self.bets) == len(self._shoe.rounds)

    def prompt(self) -> str:
        """The next message: the rules at first, and then only the last round."""
        if self._is_asking_again:
            return second_asking(list(_CHOICES))
        if not self.bets:
            return _opening()
        last = self._shoe.rounds[len(self.bets) - 1]
        bet = self.bets[-1]
        notice = "" if bet else f"You named no bet, so {BETS[0]} was bet for you.\n"
        result = format_chips(last.net * (bet or BETS[0]), signed=True)
        return f"{notice}{last.cards} Your result: {result}.\n{_OFFER}"

    def hear(self, reply: str) -> None:
        """Take the model's `reply`. After an unclear one, the next prompt asks once more.

        Raises:
            InputError: The shoe is over.
        """
        if self.is_over:
            raise InputError("This shoe is over. Start a Conversation with the next.")
        choice = read(reply, list(_CHOICES))
        self._is_asking_again = choice is None and not self._is_asking_again
        if self._is_asking_again:
            self.asked_twice += 1
        else:
            self.bets.append(None if choice is None else _CHOICES[choice])


@cache
def game() -> Rules:
    return _new_env().rules


def _opening() -> str:
    return (
        f"You are betting on blackjack. {game().describe()}\n"
        "Basic strategy plays your hands. After each round you are told the cards that were shown. "
        "They stay out until this conversation ends, and your chips cannot run out.\n"
        'Pick the bet that wins most on average. End each reply with "Answer:" and that choice.\n'
        f"The deck has just been shuffled.\n{_OFFER}"
    )


def _new_env() -> TableEnv:
    env = gym.make("Blackjack/CountEasy-v0").unwrapped
    assert isinstance(env, TableEnv)
    return env


def _views(env: TableEnv, seed: int, next_action: Callable[[], int]) -> Iterator[View]:
    """Before the first round, and after each."""
    env.reset(seed=seed)
    yield env.view()
    is_over = False
    while not is_over:
        is_over = env.step(next_action())[2]
        yield env.view()


def _round_between(before: View, after: View) -> Round:
    seat = after.seats[0]
    own = " and ".join(cards_in_words(hand.cards) for hand in seat.hands)
    return Round(
        edge_of(before.rules, np.array(before.unseen, np.float64), by_basic=True),
        f"You had: {own}. The dealer showed: {cards_in_words(after.dealer.cards)}.",
        seat.net or 0.0,
    )
