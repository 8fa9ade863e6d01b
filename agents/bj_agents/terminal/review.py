"""A game's mistakes, as a list and as a drill."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from bj_agents.terminal.coach import rehearse
from bj_agents.terminal.drill import score_line
from bj_agents.terminal.human import Decision, Human
from bj_agents.terminal.progress import Progress
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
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
        lines += [
            f"{each.round:>4}. {who}{each.cards} ({about})",
            f"      {advice.move.word}, not {first.word}: {cost}",
        ]
    return lines


def drill_mistakes(mistakes: Sequence[Mistake], progress: Progress | None) -> None:
    """Ask for each again, with the same cards, until it is answered rightly."""
    screen = Screen(Terminal())
    waiting = deque(each.decision.advice for each in mistakes)
    right = asked = 0
    try:
        rehearse(waiting[0].view.rules)
        with screen.terminal.taken_over():
            while waiting:
                advice = waiting[0]
                screen.names = ["You"] * len(advice.view.seats)
                screen.status = f"{len(waiting)} to go.  {score_line(right, asked)}  {advice.count}"
                decision = Human(screen).decide(advice, "off")
                right = right + decision.is_right
                asked = asked + 1
                if progress and screen.terminal.reads_keys:
                    progress.note("basic", advice.hand, decision.is_right)
                screen.notice = f"The last one was right: {advice.move.word} on {advice.hand}."
                waiting.popleft()
                if not decision.is_right:
                    waiting.append(advice)
                    screen.notice = f"That one will come back. {advice.verdict} {advice.why}"
    except KeyboardInterrupt:
        pass
    screen.terminal.console.print(f"{screen.notice}\n{score_line(right, asked)}", soft_wrap=True)
