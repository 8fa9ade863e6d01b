"""Advice on a move, and what a mistake costs."""

import math
from dataclasses import dataclass

import numpy as np

from bj_agents.scripted import basic_player
from bj_env.errors import CardError
from bj_env.game.agent import ask_move
from bj_env.game.hand_values import fresh_shoe_less
from bj_env.game.luck import luck_of
from bj_env.game.strategy_agent import counts
from bj_env.game.views import format_chips
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import TEN, VALUES, hand_total
from bj_env.rules.decisions import hand_state_at
from bj_env.solver import dealer_probabilities
from bj_env.strategy.arrays import Strategy
from bj_env.table import StrategyAgent, Table, View, play_round, view_values


@dataclass(frozen=True)
class Advice:
    view: View
    adviser: str
    move: Action
    values: dict[Action, float]
    reason: str = ""  # if given, it is said in place of the values
    count: str = ""  # such as "true count +7", if it goes by one
    is_counting: bool = False  # whether the values are for the cards really unseen

    @property
    def hand(self) -> str:
        """Such as "hard 16 v T", or "insurance"."""
        if Action.INSURE in self.values:
            return "insurance"
        cards = len(self.view.hand.cards)
        matters = self.view.rules.charlie is not None and cards > 2
        return hand_state_at(self.view.state_index, cards if matters else None).cell

    @property
    def hint(self) -> str:
        said = f"{self.adviser} says {self.move.word}."
        return f"{said} {self.reason or f'{values_in_words(self.values)} {self.why}'}"

    @property
    def verdict(self) -> str:
        return f"{self.adviser} says {self.move.word} on {self.hand}."

    @property
    def why(self) -> str:
        """From the solver's figures for the same shoe as the values."""
        view = self.view
        hand = self.view.hand
        values = self.values
        gone = [card.value for card in (*hand.cards, view.up_card)]
        shoe = np.array(view.unseen) if self.is_counting else fresh_shoe_less(view.rules, gone)
        shares = shoe / max(shoe.sum(), 1)
        if Action.INSURE in values:
            return f"Tens are {shares[TEN - 1]:.1%} of the unseen cards; insurance needs 33.3%."
        try:
            unseen = None if view.rules.is_infinite else shoe.astype(int).tolist()
            ends = dealer_probabilities(
                view.up_card, view.rules, unseen=unseen, given_no_blackjack=view.rules.dealer_peeks
            )
        except CardError:
            return "Too few cards are left for exact chances."
        drawn = np.array([hand_total([*gone[:-1], card])[0] for card in VALUES])
        wins = ends["bust"] + sum(ends[total] for total in range(16, min(hand.total, 22)))
        busts = shares[drawn > 21].sum()
        other = max(v for m, v in values.items() if m != self.move)
        good = shares[(drawn >= 18) & (drawn <= 21)].sum()
        reason = {
            Action.STAND: f"a card would bust you {busts:.0%}, and standing wins {wins:.0%}",
            Action.HIT: f"standing wins only {wins:.0%}, and a card busts you {busts:.0%}",
            Action.DOUBLE: f"one card gives you 18 to 21 in {good:.0%} of hands",
            Action.SPLIT: f"it is worth {other:+.2f} as one hand, {values[self.move]:+.2f} as two",
            Action.SURRENDER: f"a card busts you {busts:.0%}, and playing on is worth {other:+.2f}",
        }[self.move]
        return f"The dealer busts {ends['bust']:.0%} of the time; {reason}."

    def objection(self, move: Action) -> str:
        cost = self.values[self.move] - self.values[move]
        advice = self.verdict
        if self.reason:
            return f"{advice} {self.reason}"
        if cost <= 0:
            return f"{advice} With these exact cards, though, to {move.word} is no worse."
        chips = format_chips(cost * self.view.seats[self.view.seat].bet)
        return f"{advice} To {move.word} costs {100 * cost:.3g}% of the bet ({chips} chips)."


def values_in_words(values: dict[Action, float]) -> str:
    ranked = sorted(values, key=lambda move: -values[move])
    return f"EV in bets: {', '.join(f'{move.word} {values[move]:+.3f}' for move in ranked)}."


def rehearse(rules: Rules) -> None:
    """Deal throwaway hands, so that any compiling is done before the screen is taken over."""
    table = Table(rules, chips=math.inf, cards="T 6 6 T")
    table.bet(rules.min_bet)
    view_values(table.view())
    table = Table(rules, chips=math.inf)
    play_round(table, basic_player(rules))
    luck_of(table, 0)


@dataclass(frozen=True)
class Coach:
    advisor: ResolvedPlayer
    name: str = "Basic strategy"
    mode: str = "warn"
    bets_by: Strategy | None = None  # if it judges bets too
    count: Strategy | None = None  # if one is in use

    def objection_to_bet(self, view: View, bet: int) -> str | None:
        assert self.bets_by is not None
        right = max(StrategyAgent(self.bets_by).bet(view), view.rules.min_bet)
        if bet == right:
            return None
        count = counts(self.bets_by, view).to_bet
        return f"At a count of {count:+d}, the system bets {right:,}, not {bet:,}."

    def advise(self, view: View) -> Advice:
        is_counting = self.count is not None or self.advisor.counts_cards
        count = ""
        if self.count is not None:
            kind = "true" if self.count.per_deck else "running"
            count = f"{kind} count {counts(self.count, view).to_play:+d}"
        move = ask_move(self.advisor, view)
        values = view_values(view, counting=is_counting)
        return Advice(view, self.name, move, values, count=count, is_counting=is_counting)
