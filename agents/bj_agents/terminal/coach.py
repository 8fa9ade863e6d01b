"""Advice on a move, and what a mistake costs."""

import math
from dataclasses import dataclass

from bj_agents.scripted import basic_player
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.decisions import situation_numbered
from bj_env.strategy.tables import Strategy
from bj_env.table import Agent, StrategyAgent, Table, View, play_round, view_values
from bj_env.table.agent import ask_move, counts_cards
from bj_env.table.answer_key import luck_of
from bj_env.table.strategy_agent import counts
from bj_env.table.views import format_chips

MODES = ("warn", "comment", "off")


@dataclass(frozen=True)
class Advice:
    view: View
    adviser: str
    move: Action
    values: dict[Action, float]
    reason: str = ""  # if given, it is said in place of the values

    @property
    def hand(self) -> str:
        """Such as "hard 16 v T"."""
        cards = len(self.view.hand.cards)
        matters = self.view.rules.charlie is not None and cards > 2
        return situation_numbered(self.view.situation, cards if matters else None).cell

    @property
    def hint(self) -> str:
        if self.reason:
            return f"{self.adviser} says {self.move.word}. {self.reason}"
        ranked = sorted(self.values, key=lambda move: -self.values[move])
        values = ", ".join(f"{move.word} {self.values[move]:+.3f}" for move in ranked)
        return f"{self.adviser} says {self.move.word}. EV in bets: {values}."

    def objection(self, move: Action) -> str:
        cost = self.values[self.move] - self.values[move]
        advice = f"{self.adviser} says {self.move.word} on {self.hand}."
        if self.reason:
            return f"{advice} {self.reason}"
        if cost <= 0:
            return f"{advice} With these exact cards, though, to {move.word} is no worse."
        chips = format_chips(cost * self.view.seats[self.view.seat].bet)
        return f"{advice} To {move.word} costs {100 * cost:.3g}% of the bet ({chips} chips)."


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
    advisor: Agent
    name: str = "Basic strategy"
    mode: str = "warn"
    bets_by: Strategy | None = None  # if it judges bets too

    def objection_to_bet(self, view: View, bet: int) -> str | None:
        assert self.bets_by is not None
        right = max(StrategyAgent(self.bets_by).bet(view), view.rules.min_bet)
        if bet == right:
            return None
        count = counts(self.bets_by, view).to_bet
        return f"At a count of {count:+d}, the system bets {right:,}, not {bet:,}."

    def advise(self, view: View) -> Advice:
        values = view_values(view, counting=counts_cards(self.advisor))
        return Advice(view, self.name, ask_move(self.advisor, view), values)
