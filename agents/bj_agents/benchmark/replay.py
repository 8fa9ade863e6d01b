"""Ranks people by their recorded rounds, and lets agents play the same cards."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bj_agents.benchmark.leaderboard import Leaderboard, Standing
from bj_agents.scripted import basic_player
from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.game import UNNAMED
from bj_agents.trainer.recording import Choice, RecordedRound, RecordedSeat
from bj_agents.trainer.review import JudgedBet, Mistake, judged_bets
from bj_agents.trainer.turn import Decision
from bj_env.errors import BlackjackError, FileError
from bj_env.game.agent import move_steps
from bj_env.game.hand_values import given_up
from bj_env.game.luck import STACKED, luck_as_if_drawn, why_luck_is_unknown
from bj_env.game.views import changed, was_counted
from bj_env.players.player import ResolvedPlayer
from bj_env.players.seating import refuse_frozen_chips
from bj_env.rules import Rules
from bj_env.rules.actions import Action, Phase
from bj_env.rules.cards import ACE, TEN, Card, full_shoe
from bj_env.simulation.figures import PlayedRound, result_of_rounds
from bj_env.table import Table, View, view_values

_SPARE_CARDS = 30  # for an agent that draws more than the person did
_MOST_TRIES = 2_000


@dataclasses.dataclass(frozen=True)
class _Deal:
    """One seat's round, which can be played again, alone at the table."""

    recorded: RecordedRound
    seat: RecordedSeat
    cards: list[Card]
    dealer_seed: int  # for one who draws by chance


class _Replay(NamedTuple):
    """A deal that came out as recorded, and what its person saw and chose at each decision."""

    deal: _Deal
    played: PlayedRound
    made: list[tuple[View, Choice]]


@lru_cache(maxsize=16)
def _with_an_endless_shoe(rules: Rules) -> Rules:
    return rules.replace(decks=math.inf, shuffle="random")


class _ReplayTable(Table):
    """Deals a recorded round's cards, and shows each decision as it looked in the recorded shoe."""

    def __init__(self, deal: _Deal) -> None:
        endless = _with_an_endless_shoe(deal.recorded.rules)
        super().__init__(endless, seed=deal.dealer_seed, chips=deal.seat.chips, cards=deal.cards)
        self._recorded = deal.recorded
        self.bet(deal.seat.bet)

    def view(self, player: int | None = None) -> View:
        view = super().view(player)
        rules = self._recorded.rules
        if rules.is_infinite:
            return changed(view, rules=rules)
        shown = [*view.dealer.cards, *(card for hand in view.seats[0].hands for card in hand.cards)]
        gone = np.bincount([card.value for card in shown], minlength=11)[1:]
        unseen = (self._recorded.unseen - gone).clip(0).tolist()
        left = max(sum(unseen) - 1 - rules.burn_cards, 0)
        return changed(view, rules=rules, unseen=tuple(unseen), cards_left=left, seen_red=None)


class _Graded:
    """An agent, and the EV that its moves have given up."""

    def __init__(self, player: ResolvedPlayer) -> None:
        refuse_frozen_chips(player)
        self._player = player
        self.illegal_choices = 0
        self.cost = 0.0
        self.has_counted = False

    def act(self, view: View) -> Action:
        move, is_illegal = self._player.choose_move(view)
        self._player.check_illegal(is_illegal)
        self.illegal_choices += is_illegal
        self.has_counted |= was_counted(view)
        self.cost += given_up(view_values(view), move)
        return move


class _Recorded:
    """Makes a person's moves again, and grades their first choices."""

    def __init__(self, seat: RecordedSeat) -> None:
        self.choices = list(seat.choices)
        self.cost = 0.0
        self.made = list[tuple[View, Choice]]()

    def act(self, view: View) -> Action:
        # With several seats on one stack, insurance may have been just out of reach, or in.
        was_offered = bool(self.choices) and self.choices[0].played >= Action.INSURE
        if view.phase == Phase.INSURING and not was_offered:
            return Action.DECLINE
        if view.phase != Phase.INSURING and was_offered:
            self.choices.pop(0)
        choice = self.choices.pop(0)
        self.cost += given_up(view_values(view), choice.first)
        self.made.append((view, choice))
        return choice.played


def rank_recordings(
    players_by_label: Mapping[str, ResolvedPlayer | Sequence[RecordedRound]],
    rules: Rules,
    seed: int,
) -> Leaderboard:
    """Each person in a recording gets a row. Agents are graded on the same seats and bets."""
    recordings = {
        name: each for name, each in players_by_label.items() if isinstance(each, Sequence)
    }
    rng = np.random.default_rng(seed)
    basic = _Graded(basic_player(rules))
    played = {
        name: [(each.deal, each.played) for each in _replays(name, rounds, rng)]
        for name, rounds in recordings.items()
    }
    for name, replays in played.items():
        if not replays:
            raise FileError(f"Every round of {name} was sat out, so it has no play to rank.")
    deals = [deal for replays in played.values() for deal, _ in replays]

    has_luck = all(own.luck is not None for each in played.values() for _, own in each)
    luck_note = why_luck_is_unknown(rules) or ("" if has_luck else STACKED)

    def standing_of(name: str, own: list[tuple[_Deal, PlayedRound]], **more: Any) -> Standing:
        rounds = [each for _, each in own]
        by_basic = [_play(deal, basic) for deal, _ in own]
        result = result_of_rounds(rounds, by_basic, rules, seed, luck_note)
        net = round(sum(each.net for each in rounds), 2)
        return Standing(**vars(result) | more, name=name, net=net)

    standings = []
    for name, player in players_by_label.items():
        if isinstance(player, Sequence):
            people = list(dict.fromkeys(deal.seat.player for deal, _ in played[name]))
            for person in people:
                own = [each for each in played[name] if each[0].seat.player == person]
                hints = [choice.hinted for deal, _ in own for choice in deal.seat.choices]
                note = f"had a hint for {sum(hints)} of {len(hints)} decisions" * any(hints)
                label = name if people == [UNNAMED] else f"{name} ({person})"
                standings.append(standing_of(label, own, note=note))
            continue
        graded = _Graded(player)
        own = [(deal, _play(deal, graded)) for deal in deals]
        standing = standing_of(name, own, illegal_choices=graded.illegal_choices)
        if player.counts_cards or graded.has_counted:
            standing = standing.with_regret(None)
        standings.append(standing)
    return Leaderboard(
        rules=rules, seed=seed, standings=tuple(standings), is_recorded=True, luck_note=luck_note
    )


def mistakes_in(name: str, rounds: Sequence[RecordedRound]) -> list[Mistake | JudgedBet]:
    """Wrong bets and moves, in order, by the advice that was recorded or else basic strategy."""
    numbers = {id(each): number for number, each in enumerate(rounds, 1)}
    found: list[Mistake | JudgedBet] = [
        bet
        for number, played in enumerate(rounds, 1)
        for bet in judged_bets(number, played)
        if not bet.is_right
    ]
    for recorded, seat, made in decisions_in(name, rounds):
        for view, choice in made:
            advice = basic_coach(view.rules).advise(view)
            told = choice.advised
            if (
                told is not None
                and {told.move, choice.first} <= told.values.keys() & view.legal_actions
            ):
                is_basic = advice.move == told.move and not told.count
                advice = dataclasses.replace(
                    advice,
                    adviser=advice.adviser
                    if is_basic
                    else "the coach"
                    if told.count
                    else "The coach",
                    move=told.move,
                    values=told.values,
                    right=told.right,
                    rule=advice.rule if is_basic else "",
                    count=told.count,
                    is_counting=told.is_counting,
                )
            if (decision := Decision(advice, choice)).is_mistake:
                found.append(Mistake(numbers[id(recorded)], seat.player, decision))
    return sorted(found, key=lambda each: each.round)


def decisions_in(
    name: str, rounds: Sequence[RecordedRound]
) -> Iterator[tuple[RecordedRound, RecordedSeat, list[tuple[View, Choice]]]]:
    """For each seat of each round: what its person saw at each decision, and chose."""
    for deal, _, made in _replays(name, rounds, np.random.default_rng(0)):
        yield deal.recorded, deal.seat, made


def _replays(
    name: str, rounds: Sequence[RecordedRound], rng: np.random.Generator
) -> Iterator[_Replay]:
    """What a record lacks (an unseen hole card, a dealer's luck) is drawn until it fits."""
    for number, recorded in enumerate(rounds):
        rest_of_shoe = itertools.takewhile(
            lambda r: not r.new_shoe, rounds[number + 1 : number + 9]
        )
        following = [
            card for r in rest_of_shoe if r.seats for card in _dealing_order(r.seats[0], r.dealer)
        ]
        is_certain = len(recorded.dealer) > 1 and not recorded.rules.dealer_draws
        for seat in recorded.seats:
            for _ in range(1 if is_certain else _MOST_TRIES):
                deal = _dealt_again(recorded, seat, following, rng)
                if (replay := _as_played(deal)) is not None:
                    yield replay
                    break
            else:
                raise FileError(
                    f"{name}, round {number + 1}: its cards, moves and result do not fit together."
                )


def _dealing_order(seat: RecordedSeat, dealer: Sequence[Card]) -> list[Card]:
    return [seat.cards[0], dealer[0], seat.cards[1], *dealer[1:2], *seat.cards[2:], *dealer[2:]]


def _dealt_again(
    recorded: RecordedRound, seat: RecordedSeat, following: list[Card], rng: np.random.Generator
) -> _Deal:
    known = [*_dealing_order(seat, recorded.dealer), *following[:_SPARE_CARDS]]
    left = Counter(dict(enumerate(recorded.unseen, ACE))) - Counter(card.value for card in known)
    if recorded.rules.is_infinite or not left:
        spare = rng.choice(np.arange(ACE, TEN + 1), _SPARE_CARDS, p=np.array(full_shoe(1)) / 52)
    else:
        spare = rng.permutation(list(left.elements()))[:_SPARE_CARDS]
    drawn = [Card(int(value), 0) for value in spare]
    if len(recorded.dealer) == 1:
        known.insert(3, drawn.pop())
    return _Deal(recorded, seat, known + drawn, int(rng.integers(2**32)))


def _as_played(deal: _Deal) -> _Replay | None:
    """The person's round, or None if it does not come out as recorded."""
    person = _Recorded(deal.seat)
    try:
        table = _ReplayTable(deal)
        list(move_steps(table, [person]))
    except BlackjackError:
        return None
    view = table.view()
    seat = view.seats[0]
    # With no live hand here, the recorded dealer may have drawn for another seat.
    is_decided = all(
        h.is_bust or h.is_surrendered or h.is_blackjack or h.is_charlie for h in seat.hands
    )
    dealer_fits = is_decided or view.dealer.cards == deal.recorded.dealer
    if person.choices or seat.net != deal.seat.net or not dealer_fits:
        return None
    luck = deal.seat.luck if deal.recorded.has_luck else _luck(deal, table)
    return _Replay(deal, PlayedRound(deal.seat.bet, deal.seat.net, person.cost, luck), person.made)


def _play(deal: _Deal, graded: _Graded) -> PlayedRound:
    table = _ReplayTable(deal)
    graded.cost = 0.0
    list(move_steps(table, [graded]))
    return PlayedRound(
        deal.seat.bet, table.view().seats[0].net or 0, graded.cost, _luck(deal, table)
    )


def _luck(deal: _Deal, table: Table) -> float | None:
    recorded = deal.recorded
    if why_luck_is_unknown(recorded.rules) or (recorded.has_luck and deal.seat.luck is None):
        return None
    return luck_as_if_drawn(table, recorded.rules, recorded.unseen)
