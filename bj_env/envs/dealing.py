"""Deals a round up to a given hand, by stacking cards and making the moves that lead there."""

import random
from collections import Counter
from collections.abc import Callable

from bj_env.drivers.episodes import RESET
from bj_env.kernel.state import Records, stack_cards, stack_next_cards
from bj_env.rules import Rules
from bj_env.rules.actions import DECLINE, DOUBLE, HIT, INSURING, SPLIT
from bj_env.rules.cards import ACE, NEW_DECK, TEN, Card, hand_total
from bj_env.rules.decisions import ACTION_SET, INSURANCE, MASKS, UP, decision_number, entry_for
from bj_env.solver.solution import basic_moves
from bj_env.solver.starts import Holding

Step = Callable[[int], object]  # gives the kernel an action or a command

_MAKES_BLACKJACK = {ACE: TEN, TEN: ACE}


def generator_of(envs: Records) -> random.Random:
    """For one table's next episode. It follows from the table's seed, as the cards do."""
    shoe = envs["table"]["shoe"]
    return random.Random(int(shoe["key"][0, 0]) + (int(shoe["number"][0]) << 64))


def deal_to(
    envs: Records, rules: Rules, state_index: int, holding: Holding, rng: random.Random, step: Step
) -> None:
    """Start an episode at one table, and play it until `holding` has the turn."""
    tables = envs["table"]
    pile = _Pile(rules, rng)
    cards, context = holding
    up = int(UP[state_index])
    up_code = pile.take(up)
    first, second, *draws = map(pile.take, cards)
    split_cards = [pile.take(context.card) for _ in range(context.hands - 1)]
    hole = _hole_card(pile, rules, state_index, holding)
    stack_cards(tables, 0, [first, up_code, split_cards[0] if split_cards else second, hole])
    step(RESET)
    if tables["phase"][0] == INSURING and ACTION_SET[state_index] != INSURANCE:
        step(DECLINE)
    if split_cards:
        finished = context.hands - context.waiting - 1
        of_earlier_hands = [pile.draw(but=context.card) for _ in range(finished)]
        seconds = [*split_cards[1:], *of_earlier_hands, second]
        _play_the_split(envs, rules, len(split_cards), seconds, pile, step)
    for code in draws:
        stack_next_cards(tables, 0, [code])
        step(HIT)
    envs["episode"]["steps"] = 0


def _hole_card(pile: "_Pile", rules: Rules, state_index: int, holding: Holding) -> int:
    """It agrees with what a peek has shown."""
    makes_blackjack = _MAKES_BLACKJACK.get(int(UP[state_index]), 0)
    if not rules.dealer_peeks or ACTION_SET[state_index] == INSURANCE:
        return pile.draw()
    if MASKS[state_index].sum() > 1:
        return pile.draw(but=makes_blackjack)
    is_over_anyway = hand_total(holding.cards)[0] == 21 and not rules.may_hit_21
    return pile.draw() if is_over_anyway else pile.take(makes_blackjack)


def _play_the_split(
    envs: Records, rules: Rules, splits: int, seconds: list[int], pile: "_Pile", step: Step
) -> None:
    """Until all these second cards are dealt. Basic strategy plays the earlier hands."""
    tables = envs["table"]
    raw_obs = envs["raw_obs"]
    basic = basic_moves(rules)
    while seconds:
        decision = decision_number(int(raw_obs["state_index"][0]), int(raw_obs["cards"][0]))
        move = SPLIT if splits else int(basic[entry_for(decision, len(basic))])
        splits = max(splits - 1, 0)
        stack = [pile.draw(), *seconds] if move in (HIT, DOUBLE) else seconds
        stack_next_cards(tables, 0, stack)
        step(move)
        seconds = stack[tables["shoe"]["stack_dealt"][0] :]


class _Pile:
    """The cards of a fresh shoe that have not been stacked yet. It gives their codes."""

    def __init__(self, rules: Rules, rng: random.Random) -> None:
        self._decks = rules.decks
        self._rng = rng
        self._taken = Counter[Card]()

    def take(self, value: int) -> int:
        return self._any_of(_CARDS_OF_VALUE[value])

    def draw(self, but: int = 0) -> int:
        """Any card that is not of that value."""
        return self._any_of(_CARDS_BUT_VALUE[but])

    def _any_of(self, cards: list[Card]) -> int:
        while True:
            card = self._rng.choice(cards)
            if self._rng.random() >= self._taken[card] / self._decks:
                self._taken[card] += 1
                return card.code


_CARDS_OF_VALUE = [[card for card in NEW_DECK if card.value == value] for value in range(TEN + 1)]
_CARDS_BUT_VALUE = [[card for card in NEW_DECK if card.value != value] for value in range(TEN + 1)]
