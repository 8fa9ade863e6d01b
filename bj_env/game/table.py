"""`Table`: one table, played a move at a time, and why it refuses a bet or a move."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import ClassVar, SupportsIndex

import numpy as np

from bj_env import limits
from bj_env.drivers import stepwise
from bj_env.errors import IllegalActionError, IllegalBetError, InputError
from bj_env.game.determinising import determinise
from bj_env.game.events import Event, MoveMade, Shuffled, events_since
from bj_env.game.views import View, actions_in, cards_on_table, format_chips, summary_of, view_of
from bj_env.jit.arrays import OwnsItsArrays
from bj_env.kernel import legality
from bj_env.kernel.round import DEAL
from bj_env.kernel.state import (
    TABLE,
    Records,
    call_for_shuffle,
    in_chips,
    in_hundredths,
    leave_cards,
    new_tables,
    seed_table,
    stack_cards,
)
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import BETTING, INSURING, Action, as_action
from bj_env.rules.cards import BY_CODE, Card, Cards, take_from_shoe
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_seed, parse_whole


class Table(OwnsItsArrays):
    """A table, its shoe and its players' chips, played one move at a time.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.
        seed: Fixes the order of every shoe.
        chips: Each player's stack, or one for each. `math.inf` never runs out.
        cards: Dealt first, and taken out of the shoe: "8 6 8 T".
        seats: How many seats one player holds, or the player at each seat: `[0, 0, 1]` gives player
            0 two seats and player 1 the third.

    Raises:
        InputError: An argument is out of range, or the shoe does not hold `cards`.

    Examples:
        >>> table = Table("vegas", chips=100, cards="T 6 9 T 8")
        >>> events = table.bet(10)
        >>> table.view().hand.total
        19
        >>> events = table.act("stand")
        >>> table.chips
        110.0
    """

    _layouts: ClassVar = {"_tables": TABLE}

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        seed: int | None = None,
        chips: float | Sequence[float] = 1000,
        cards: Cards | None = None,
        seats: int | Sequence[int] = 1,
    ) -> None:
        self.rules = load_rules(rules)
        self._players = _players_at(seats)
        self._tables = new_tables(self.rules, players=self._players)
        player_count = max(self._players) + 1
        is_listed = isinstance(chips, Iterable) and not isinstance(chips, str)
        stacks = list(chips) if is_listed else [chips] * player_count  # type: ignore[arg-type]
        if len(stacks) != player_count:
            raise InputError(f"Give one stack of chips, or one for each of {player_count} players.")
        self._tables["chips"][0, :player_count] = [in_hundredths(stack) for stack in stacks]
        seed_table(self._tables, 0, parse_seed(seed))
        if cards is not None:
            stacked = take_from_shoe(cards, self.rules.decks)
            stack_cards(self._tables, 0, [card.code for card in stacked])

    @property
    def chips(self) -> float:
        """The first player's chips, not counting what is staked."""
        return self.stacks[0]

    @property
    def stacks(self) -> tuple[float, ...]:
        """Each player's chips, not counting what is staked."""
        return tuple(map(in_chips, self._tables["chips"][0, : max(self._players) + 1].tolist()))

    @property
    def seating(self) -> dict[int, int]:
        """The player at each seat."""
        return dict(enumerate(self._players))

    @property
    def legal_actions(self) -> frozenset[Action]:
        """Empty between rounds."""
        return actions_in(int(self._tables["legal"][0]))

    def view(self, player: int | None = None) -> View:
        """What a player can see now.

        Args:
            player: By default the one whose turn it is, or else the first.

        Returns:
            A view, which later moves do not change.
        """
        if player is not None:
            player = parse_whole(player, "player", 0, max(self._players))
        return view_of(self._tables, self.rules, player=player)

    def bet(self, *bets: int) -> tuple[Event, ...]:
        """Deal a round, and play on to its first decision.

        Args:
            *bets: One for every seat alike, or one for each, in whole chips. 0 sits out.

        Returns:
            What happened, in order.

        Raises:
            IllegalBetError: The table does not take a bet, or a round is under way. Nothing
                changes.
        """
        if self.legal_actions:
            raise IllegalBetError("Cannot bet: the round is not over.")
        if len(bets) not in (1, len(self._players)):
            raise IllegalBetError(f"Give one bet, or one for each of {len(self._players)} seats.")
        stacks = list(self.stacks)
        amounts = []
        for seat, player in enumerate(self._players):
            amounts.append(checked_bet(bets[seat % len(bets)], self.rules, stacks[player]))
            stacks[player] -= amounts[-1]
        if not any(amounts):
            raise IllegalBetError(f"The minimum bet is {self.rules.min_bet:,}.")
        self._tables["seats"]["bet"][0, : len(amounts)] = amounts
        return self._step(DEAL, [Shuffled()] if stepwise.needs_shuffle(self._tables) else [], 0)

    def act(self, action: SupportsIndex | str) -> tuple[Event, ...]:
        """Make a move for the hand whose turn it is, and play on to the next decision.

        Args:
            action: An `Action`, its number or its word.

        Returns:
            What happened, in order.

        Raises:
            IllegalActionError: It is not allowed now, for the reason given. Nothing changes.
            InvalidActionError: It is no action at all.
        """
        move = as_action(action)
        check_action(self._tables, self.rules, move)
        seat = int(self._tables["hands"]["seat"][0, self._tables["active"][0]])
        return self._step(move, [MoveMade(seat, move)], len(cards_on_table(self._tables)))

    def check(self, action: SupportsIndex | str) -> None:
        """Test a move without making it.

        Args:
            action: As for `act`.

        Raises:
            IllegalActionError: As `act` would.
        """
        check_action(self._tables, self.rules, as_action(action))

    def clone(self, seed: int | None = None) -> "Table":
        """A table to plan on. A plain copy has this one's future, so trying moves on that cheats.

        Args:
            seed: Fixes the new cards.

        Returns:
            A table that looks the same, with every hidden card dealt anew.
        """
        twin = copy.copy(self)
        determinise(twin._tables, np.random.default_rng(parse_seed(seed)))
        return twin

    def _step(self, action: int, events: list[Event], cards_before: int) -> tuple[Event, ...]:
        was_dry = action != DEAL and self._tables["shoe"]["ran_dry"][0]
        stepwise.step(self._tables, int(action))
        if self._tables["shoe"]["ran_dry"][0] and not was_dry:
            events.append(Shuffled(discards_only=True))
        return (*events, *events_since(self._tables, self.view(), cards_before))

    def __repr__(self) -> str:
        return f"<Table ({self.rules}): {summary_of(self.view())}>"

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()


def records_of(table: Table) -> Records:
    """The kernel's record, for our own logs and checks. Unlike a view, it hides nothing."""
    return table._tables


def next_shoe_holds(table: Table, unseen: Sequence[int]) -> None:
    """Deal the next round from a shoe of which all but these have been dealt and seen."""
    leave_cards(table._tables, 0, unseen)


def shuffle_before_next_round(table: Table) -> None:
    call_for_shuffle(table._tables, 0)


def inventory(table: Table) -> Counter[Card]:
    """Every card of a finite shoe, wherever it lies."""
    tables = records_of(table).copy()
    if not tables["hand_count"][0]:
        tables["seats"]["bet"] = table.rules.min_bet
        stepwise.step(tables, DEAL)
    codes = tables["shoe"]["cards"][0, : 52 * int(table.rules.decks)]
    return Counter(BY_CODE[code] for code in codes.tolist())


def _players_at(seats: int | Sequence[int]) -> tuple[int, ...]:
    if isinstance(seats, str) or not isinstance(seats, Sequence):
        return (0,) * parse_whole(seats, "The number of seats", 1, limits.SEATS)
    parse_whole(len(seats), "The number of seats", 1, limits.SEATS)
    return tuple(parse_whole(player, "A player's number", 0, limits.SEATS - 1) for player in seats)


_REASONS = {
    legality.NOT_TWO_CARDS: "only a hand of two cards may",
    legality.ONE_CARD_ON_SPLIT_ACES: "split aces get one card each",
    legality.NOT_IN_THIS_GAME: "this game does not offer it",
    legality.NOT_AFTER_SPLIT: "it is not allowed after a split",
    legality.WRONG_TOTAL: "this game allows it only on hard {rules.double_on}",
    legality.NOT_A_PAIR: "the hand is not two cards of equal value",
    legality.TOO_MANY_HANDS: "a seat may hold {rules.max_hands} hands at most",
    legality.NO_RESPLIT_OF_ACES: "aces may be split only once",
    legality.NOT_AGAINST_AN_ACE: "this game does not offer it against an ace",
    legality.TOO_FEW_CHIPS: "you have too few chips to match the bet",
}


def check_action(tables: Records, rules: Rules, action: Action) -> None:
    legal = actions_in(int(tables["legal"][0]))
    if action in legal:
        return
    if tables["phase"][0] == BETTING:
        reason = "no hand is waiting for a move"
    elif tables["phase"][0] == INSURING:
        reason = "first take or decline insurance"
    elif action >= Action.INSURE:
        reason = "insurance is not on offer"
    else:
        reason = _REASONS[stepwise.why_not(tables, int(action))].format(rules=rules)
    raise IllegalActionError(f"Cannot {action.word}: {reason}.")


def checked_bet(bet: object, rules: Rules, chips: float) -> int:
    """`bet` as a whole number that the table takes and `chips` cover. 0 sits out."""
    try:
        amount = parse_whole(bet, "A bet", 0, limits.BET)
    except InputError:
        raise IllegalBetError(
            f"A bet is a whole number of chips, up to {limits.BET:,}, not {quoted(bet)}."
        ) from None
    if 0 < amount < rules.min_bet:
        raise IllegalBetError(f"The minimum bet is {rules.min_bet:,}.")
    if amount > chips:
        raise IllegalBetError(f"Cannot bet {amount:,} with only {format_chips(chips)} chips.")
    if rules.max_bet and amount > rules.max_bet:
        raise IllegalBetError(f"The maximum bet is {rules.max_bet:,}.")
    return amount
