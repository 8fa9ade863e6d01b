"""How a player has done, and how much of it was skill."""

from collections.abc import Iterable
from dataclasses import dataclass

from bj_agents.trainer.turn import Decision
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.table import SeatView


@dataclass
class Score:
    right: int = 0
    asked: int = 0

    def add(self, *, is_right: bool) -> None:
        self.right += is_right
        self.asked += 1

    def __str__(self) -> str:
        share = f" ({self.right / self.asked:.0%})" if self.asked else ""
        return f"Right: {self.right} of {self.asked}{share}"


@dataclass
class Scorecard:
    """A round counts once for each seat played. Decisions are judged by their first choice."""

    rounds: int = 0
    won: int = 0
    lost: int = 0
    blackjacks: int = 0
    wagered: int = 0
    net: float = 0
    decisions: int = 0
    right: int = 0
    hinted: int = 0
    given_up: float = 0  # in bets
    luck: float = 0
    rounds_by_chance: int = 0  # those whose luck is known

    def add(
        self, seat: SeatView, decisions: Iterable[Decision] = (), luck: float | None = None
    ) -> None:
        if luck is not None:
            self.luck += luck
            self.rounds_by_chance += 1
        net = seat.net or 0
        self.rounds += 1
        self.won += net > 0
        self.lost += net < 0
        self.blackjacks += seat.hands[0].is_blackjack
        self.wagered += seat.bet
        self.net += net
        for decision in decisions:
            self.decisions += 1
            self.right += decision.is_right
            self.hinted += decision.choice.hinted
            self.given_up += given_up(decision.advice.values, decision.choice.first)

    @property
    def outcomes(self) -> str:
        return f"won {self.won}, pushed {self.rounds - self.won - self.lost}, lost {self.lost}"

    def summary(self, dealt: int) -> str:
        """`dealt` is the number of rounds, in each of which several hands may have been played."""
        hands = f", with {self.rounds} hands" if self.rounds > dealt else ""
        return f"{hands}: {self.outcomes}"

    def report(
        self, dealt: int, first_chips: float, why_luck_is_unknown: str, *, has_wrong_bets: bool
    ) -> list[str]:
        lines = [
            f"Rounds           {min(dealt, self.rounds)}{self.summary(dealt)}",
            f"Blackjacks       {self.blackjacks}",
            f"Net              {format_chips(self.net, signed=True)} chips",
            f"Chips            {format_chips(first_chips + self.net)}",
        ]
        if self.decisions:
            each = "hand" if self.rounds > dealt else "round"
            by = ", not counting the wrong bets" if has_wrong_bets else ""
            hints = f"; {self.hinted} needed a hint" if self.hinted else ""
            lines += [
                f"Right decisions  {self.right} of {self.decisions} "
                f"({self.right / self.decisions:.0%}){hints}",
                f"EV given up      {self.given_up / self.rounds:.2%} of a bet a {each}{by}",
            ]
        if self.rounds_by_chance < self.rounds:
            lines.append(f"Luck             not known: {why_luck_is_unknown}")
        elif self.rounds:
            luck, rest = (format_chips(x, signed=True) for x in (self.luck, self.net - self.luck))
            lines.append(f"Luck             {luck} chips; the house edge and your play made {rest}")
        return lines
