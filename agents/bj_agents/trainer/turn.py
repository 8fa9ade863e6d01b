"""One decision, from the question to the move that is played."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bj_agents.trainer.coach import Advice
from bj_agents.trainer.recording import Advised, Choice, Shoe
from bj_env.errors import IllegalActionError
from bj_env.game.views import format_chips
from bj_env.rules.actions import Action, Phase
from bj_env.table import View


@dataclass(frozen=True, slots=True)
class Decision:
    advice: Advice
    choice: Choice

    @property
    def is_mistake(self) -> bool:
        """By the first try."""
        return self.choice.first not in self.advice.right

    @property
    def is_right(self) -> bool:
        return not (self.is_mistake or self.choice.hinted)


@dataclass(frozen=True, slots=True)
class Remark:
    """What the coach says of a turn, in parts for a page to lay out."""

    tone: Literal["hint", "warning", "wrong", "right"]
    verdict: str
    why: str
    advice: Advice
    chosen: Action | None = None  # by the player


def question_of(view: View) -> str:
    """The dealer's offer of insurance, or nothing."""
    if view.phase != Phase.INSURING:
        return ""
    cost = format_chips(view.hand.stake / 2)
    is_even_money = view.hand.is_blackjack and view.rules.blackjack_payout == 1.5
    return f"Even money (insurance for {cost})?" if is_even_money else f"Insurance for {cost}?"


class Turn:
    """`check_move` raises the reason why a move is illegal."""

    def __init__(
        self, advice: Advice, mode: str, check_move: Callable[[Action], None] | None = None
    ) -> None:
        self.advice = advice
        self.warned: Action | None = None  # choosing it again plays it
        self.message = ""  # the hint or the warning
        self.comment = ""  # on the move that was played
        self.remark: Remark | None = None  # the latest, even if the coach is silent
        self.gives_hints = True
        self._mode = mode
        self._check_move = check_move
        self._first: Action | None = None
        self._hinted = False

    def hint(self) -> None:
        if not self.gives_hints:
            self.message = "There are no hints in a test."
            return
        self.take_help()
        advice = self.advice
        self.message = advice.hint
        self.remark = Remark("hint", advice.verdict, advice.why, advice)

    def take_help(self) -> None:
        """Such as a look at the chart."""
        self._hinted = self._hinted or self._first is None

    def choose(self, move: Action) -> Decision | None:
        """None if the coach warns against it first.

        Raises:
            IllegalActionError: It is not allowed now. Nothing changes.
        """
        advice = self.advice
        if move not in advice.view.legal_actions:
            if self._check_move is not None:
                self._check_move(move)
            raise IllegalActionError(f"Cannot {move.word} now.")
        self._first = move if self._first is None else self._first
        if move not in advice.right and self._mode == "warn" and move != self.warned:
            self.warned = move
            way_on = f"Choose {move.word} again to play it anyway."
            self.message = f"{advice.objection(move)} {way_on}"
            why = f"{advice.price_of(move)} {advice.why} {way_on}"
            self.remark = Remark("warning", advice.verdict, why, advice, move)
            return None
        self.remark = remark = _remark_on(move, advice)
        if move != advice.move and move in advice.right and self._mode != "off":
            self.comment = remark.why
        elif move not in advice.right and self._mode == "comment":
            self.comment = advice.objection(move)
        return self._decision(self._first, move)

    @property
    def warned_of(self) -> Decision | None:
        """The first try, if the coach has held it back. It counts though no move follows."""
        return None if self._first is None else self._decision(self._first, self._first)

    def _decision(self, first: Action, move: Action) -> Decision:
        advice = self.advice
        advised = Advised(
            advice.move, advice.values, advice.count, advice.is_counting, advice.right
        )
        shoe = Shoe(advice.view.unseen, advice.view.seen_red)
        return Decision(advice, Choice(first, move, self._hinted, advised, shoe))


def _remark_on(played: Action, advice: Advice) -> Remark:
    if played not in advice.right:
        why = f"{advice.price_of(played)} {advice.why}"
        return Remark("wrong", advice.verdict, why, advice, played)
    why = ""
    if played != advice.move:
        why = (
            f"{advice.verdict} With these exact cards, to {played.word} is no worse: "
            "either is right."
        )
    hand = "" if played >= Action.INSURE else f" on {advice.hand}"
    return Remark("right", f"You were right to {played.word}{hand}.", why, advice, played)
