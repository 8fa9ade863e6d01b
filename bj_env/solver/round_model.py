"""A round with an infinite deck as an MDP, with the rewards that the Round env pays per hand.

A state is a decision and its `Context`. Finished hands need no place in it, since each was paid its
mean as it finished. What the last step adds to that has a mean of zero.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, INSURE, MOVES, SPLIT, STAND, SURRENDER
from bj_env.rules.decisions import (
    ENDED,
    FALLBACK,
    INSURANCE,
    MASKS,
    NO_HIT,
    STATES,
    Context,
    context_number,
    markov_key,
)
from bj_env.solver.deals import insurance_gain
from bj_env.solver.hands import takes_one_bet_in_all
from bj_env.solver.infinite_deck import (
    BUST,
    DRAWS,
    HIS_BLACKJACK,
    NATURAL,
    SURRENDERED,
    AgainstUpCard,
    Hand,
)
from bj_env.solver.mdp import Mdp, collector_paused
from bj_env.solver.multisets import Ints
from bj_env.solver.potentials import potentials_for
from bj_env.solver.solution import without_ev_neutral_rules

_context_number = cache(context_number)
_LEGAL_MOVES = [np.flatnonzero(mask).tolist() for mask in MASKS]


class State(NamedTuple):
    decision: int  # with the hand's size only under a Charlie
    context: Context


@dataclass(frozen=True, eq=False)
class RoundModel:
    """States are numbered in the order of their `markov_key`. The last is the episode's end.

    Attributes:
        mdp: The transitions.
        states: All but the last.
        keys: Of all of them.
        cards: For each of `states`, the values of a hand that is in it, in the order dealt.
    """

    mdp: Mdp
    states: list[State]
    keys: Ints
    cards: list[tuple[int, ...]]


# A probability, the `markov_key` of the next state, and a mean reward. There are half a million,
# and named tuples would treble the time that it takes to make them.
_Branch = tuple[float, int, float]
_END: int = markov_key(0, ENDED)


class _Draws(NamedTuple):
    """What one more card can do to a hand."""

    going_on: list[tuple[float, int, Hand, int]]  # probability, card, the hand then, its decision
    endings: list[tuple[float, int]]  # probability, and how the hand ends


def round_model(rules: Rules, actions: int = MOVES) -> RoundModel:
    """For rules with an infinite deck, in an env that has only the first `actions`."""
    return _round_model(without_ev_neutral_rules(rules), actions)


@lru_cache(maxsize=4)
@collector_paused()
def _round_model(rules: Rules, actions: int) -> RoundModel:
    walks = [(_Walk(AgainstUpCard(rules, up)), share) for up, share in DRAWS]
    found = {key: each for walk, _ in walks for key, each in walk.found.items()}
    branches = {key: by_move for walk, _ in walks for key, by_move in walk.branches.items()}
    branches[_END] = {STAND: [(1.0, _END, 0.0)]}
    in_order = sorted(found)
    keys = np.array([*in_order, _END])
    states = [found[key].state for key in in_order]
    end = len(states)

    initial = np.zeros(end + 1)
    for walk, share in walks:
        for probability, key, _ in walk.deals:
            initial[keys.searchsorted(key)] += share * probability
    by_origin = {
        number * actions + move: own
        for number, key in enumerate(keys.tolist())
        for move, own in branches[key].items()
    }
    columns = np.dtype([("probability", float), ("key", int), ("reward", float)])
    transitions = np.fromiter(chain.from_iterable(by_origin.values()), columns)
    state_indices = np.array([state.decision % STATES for state in states])
    mdp = Mdp(
        masks=np.vstack([MASKS[state_indices] > 0, np.arange(MOVES) == STAND])[:, :actions],
        fallback=np.append(FALLBACK[state_indices], STAND).astype(np.int64),
        is_terminal=np.arange(end + 1) == end,
        initial=initial,
        stages=[range(end + 1)],
        origins=np.repeat(list(by_origin), list(map(len, by_origin.values()))),
        probabilities=transitions["probability"].copy(),
        next_states=keys.searchsorted(transitions["key"]),
        rewards=transitions["reward"].copy(),
    )
    return RoundModel(mdp, states, keys, [found[key].cards for key in in_order])


class _Found(NamedTuple):
    """A state, and the first hand that was found to be in it."""

    state: State
    hand: Hand
    cards: tuple[int, ...]


class _Walk:
    """Finds every state against one up card, and where each legal move leads from it."""

    def __init__(self, game: AgainstUpCard) -> None:
        rules = game.rules
        self._game = game
        self._blackjack = float(game.dealer[HIS_BLACKJACK])
        self._found_by_peek = self._blackjack if rules.dealer_peeks else 0.0
        no_blackjack = game.dealer * (np.arange(len(game.dealer)) != HIS_BLACKJACK)
        dealer = no_blackjack / (1 - self._blackjack) if rules.dealer_peeks else game.dealer
        # By [has doubled][how the hand ends]. The one bet that a split can lose in all comes last.
        self._unsplit_means = (game.nets @ dealer).tolist()
        self._split_means = self._unsplit_means
        self._after_last_split_hand = 0.0
        if takes_one_bet_in_all(rules):
            self._split_means = (game.nets @ no_blackjack).tolist()
            self._after_last_split_hand = -self._blackjack
        self._waiting_values = potentials_for(rules)["waiting"][game.up - 1].tolist()
        self._next_hand = cache(self._deal_to_next_hand)
        self._draws = cache(self._draw_to)

        self.found: dict[int, _Found] = {}
        self.branches: dict[int, dict[int, list[_Branch]]] = {}
        self._unexplored: list[int] = []
        self.deals = list(self._deals())
        while self._unexplored:
            key = self._unexplored.pop()
            found = self.found[key]
            legal = _LEGAL_MOVES[found.state.decision % STATES]
            if legal == [STAND]:
                self.branches[key] = {STAND: self._settled(found.cards)}
            else:
                self.branches[key] = {move: self._after(move, found) for move in legal}

    def _key(self, decision: int, context: Context, hand: Hand, cards: tuple[int, ...]) -> int:
        """Of a state, which is explored later if it is new."""
        if not self._game.rules.charlie:
            decision %= STATES
        key: int = markov_key(decision, _context_number(*context))
        if key not in self.found:
            self.found[key] = _Found(State(decision, context), hand, cards)
            self._unexplored.append(key)
        return key

    def _deals(self) -> Iterator[_Branch]:
        game = self._game
        for (first, one), (second, other) in product(DRAWS, repeat=2):
            cards = first, second
            hand = Hand.of(first, second)
            is_natural = hand.total == 21
            if game.offers_insurance:
                context = Context(is_natural, first if first == second else 0)
                offered = self._key(game.decision_as_total(hand, INSURANCE), context, hand, cards)
                yield one * other, offered, 0.0
                continue
            for probability, key, _ in self._after_the_peek(cards):
                if key == _END:  # the env still takes one step, which pays the result
                    settled = game.decision_as_total(hand, NO_HIT)
                    key = self._key(settled, Context(is_natural), hand, cards)
                yield one * other * probability, key, 0.0

    def _after_the_peek(self, cards: tuple[int, ...]) -> Iterator[_Branch]:
        game = self._game
        hand = Hand.of(*cards)
        is_natural = hand.total == 21
        if self._found_by_peek:
            net = game.nets[0, NATURAL if is_natural else BUST, HIS_BLACKJACK]
            yield self._found_by_peek, _END, float(net)
        may_split = cards[0] == cards[1] and game.rules.max_hands > 1
        decision = game.decision_of(hand, 0, may_split=may_split)
        if decision is None:
            yield 1 - self._found_by_peek, _END, self._unsplit_means[0][NATURAL]
        else:
            key = self._key(decision, Context(is_natural), hand, cards)
            yield 1 - self._found_by_peek, key, 0.0

    def _after(self, move: int, found: _Found) -> list[_Branch]:
        """Each next state comes once."""
        context = found.state.context
        if move >= INSURE:
            return _merged(self._after_insurance(found.cards, insures=move == INSURE))
        if move == STAND:
            ending = NATURAL if context.is_blackjack else found.hand.total
            return self._finished(context, [(1.0, ending)])
        if move == SURRENDER:
            return self._finished(context, [(1.0, SURRENDERED)])
        if move == SPLIT:
            card = found.hand.hard_total // 2
            ahead = self._next_hand(card, context.waiting + 2, context.hands + 1)
            return _shifted(ahead, 1, -self._potential(context))
        if context.is_blackjack:
            context = context._replace(is_blackjack=False)
        going_on, endings = self._draws(found.hand, context.card, move == DOUBLE)
        return self._finished(context, endings, has_doubled=move == DOUBLE) + [
            (probability, self._key(decision, context, drawn, (*found.cards, card)), 0.0)
            for probability, card, drawn, decision in going_on
        ]

    def _settled(self, cards: tuple[int, ...]) -> list[_Branch]:
        """Of a round that needs no decision."""
        ends = [branch for branch in self._after_the_peek(cards) if branch[1] == _END]
        ((_, _, mean),) = _merged(ends)
        return [(1.0, _END, mean)]

    def _after_insurance(self, cards: tuple[int, ...], *, insures: bool) -> list[_Branch]:
        branches = list(self._after_the_peek(cards))
        if not insures:
            return branches
        if not self._found_by_peek:
            return _shifted(branches, 1, insurance_gain(self._blackjack))
        found, not_found = branches
        won = _shifted([found], 1, insurance_gain(1.0))
        lost = _shifted([not_found], 1, insurance_gain(0.0))
        return won + lost

    def _draw_to(self, hand: Hand, split_card: int, doubles: bool) -> _Draws:
        draws = _Draws([], [])
        for card, probability in DRAWS:
            drawn = hand.plus(card)
            decision = None if doubles else self._game.decision_of(drawn, split_card)
            if decision is None:
                draws.endings.append((probability, self._game.ending_of(drawn)))
            else:
                draws.going_on.append((probability, card, drawn, decision))
        return draws

    def _finished(
        self, context: Context, endings: list[tuple[float, int]], *, has_doubled: bool = False
    ) -> list[_Branch]:
        """The hand is paid its mean over these endings, and the turn passes on."""
        if not endings:
            return []
        means = (self._unsplit_means if context.hands == 1 else self._split_means)[has_doubled]
        share = paid = 0.0
        for probability, ending in endings:
            share += probability
            paid += probability * means[ending]
        if context.hands == 1:
            return [(share, _END, paid / share)]
        ahead = self._next_hand(context.card, context.waiting, context.hands)
        return _shifted(ahead, share, paid / share - self._potential(context))

    def _deal_to_next_hand(self, card: int, waiting: int, hands: int) -> list[_Branch]:
        """Up to the next that has a choice. Rewards hold the potential of the state reached."""
        if not waiting:
            return [(1.0, _END, self._after_last_split_hand)]
        context = Context(card=card, waiting=waiting - 1, hands=hands)
        branches = []
        for second, probability in DRAWS:
            hand = Hand.of(card, second)
            may_split = second == card and self._game.may_split_again(card, hands)
            decision = self._game.decision_of(hand, card, may_split=may_split)
            if decision is None:
                ahead = self._next_hand(card, waiting - 1, hands)
                branches += _shifted(ahead, probability, self._split_means[0][hand.total])
            else:
                key = self._key(decision, context, hand, (card, second))
                branches.append((probability, key, self._potential(context)))
        return _merged(branches)

    def _potential(self, context: Context) -> float:
        """What has been paid in advance for the hands that wait."""
        if not context.waiting:
            return 0.0
        return float(self._waiting_values[context.card - 1][context.waiting - 1][context.hands - 2])


def _shifted(branches: Iterable[_Branch], scale: float, reward: float) -> list[_Branch]:
    return [(scale * probability, key, own + reward) for probability, key, own in branches]


def _merged(branches: Iterable[_Branch]) -> list[_Branch]:
    """One for each next state, with its mean reward."""
    probabilities: dict[int, float] = defaultdict(float)
    returns: dict[int, float] = defaultdict(float)
    for probability, key, reward in branches:
        probabilities[key] += probability
        returns[key] += probability * reward
    return [(p, key, returns[key] / p) for key, p in probabilities.items()]
