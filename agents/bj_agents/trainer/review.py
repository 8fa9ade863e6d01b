"""A game's mistakes, as a list."""

from collections.abc import Sequence
from typing import NamedTuple

from bj_agents.trainer.turn import Decision
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.text.output import printable


class Mistake(NamedTuple):
    round: int  # from 1
    player: str
    decision: Decision

    @property
    def cost(self) -> float:
        """In bets, against the best move."""
        return given_up(self.decision.advice.values, self.decision.choice.first)

    @property
    def cards(self) -> str:
        view = self.decision.advice.view
        return f"{' '.join(card.ascii for card in view.hand.cards)} v {view.up_card.ascii}"


def mistake_lines(mistakes: Sequence[Mistake]) -> list[str]:
    lines = ["Mistakes, by round"] if mistakes else []
    has_several_people = len({each.player for each in mistakes}) > 1
    for each in mistakes:
        advice = each.decision.advice
        first = each.decision.choice.first
        who = f"{printable(each.player)}, " if has_several_people else ""
        about = ", ".join(filter(None, (advice.hand.split(" v ")[0], advice.count)))
        chips = format_chips(each.cost * advice.view.seats[advice.view.seat].bet)
        cost = f"cost {each.cost:.1%} of the bet ({chips} chips)"
        if not each.cost:
            cost = "by your count, though the cards left happened to favour it"
        lines += [
            f"{each.round:>4}. {who}{each.cards} ({about})",
            f"      {advice.move.word}, not {first.word}: {cost}",
        ]
    return lines
