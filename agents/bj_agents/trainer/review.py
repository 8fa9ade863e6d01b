"""A game's mistakes, as a list."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bj_agents.trainer.recording import AdvisedBet, RecordedRound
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
    def verdict(self) -> str:
        chosen = self.decision.choice.first
        return f"you chose {chosen.word}; {self.decision.advice.move.word} was right"

    @property
    def cards(self) -> str:
        view = self.decision.advice.view
        return f"{' '.join(card.ascii for card in view.hand.cards)} v {view.up_card.ascii}"


class JudgedBet(NamedTuple):
    """A bet, a hand sat out or a shoe left, beside what the coach called for."""

    round: int  # from 1. A shoe is left before this round
    player: str
    hand: int  # which of theirs, from 0
    chips: int
    leaves: bool
    advised: AdvisedBet

    @property
    def is_right(self) -> bool:
        return (self.chips, self.leaves) == (self.advised.chips, self.advised.leaves)

    @property
    def about(self) -> str:
        which = f" on hand {self.hand + 1}" if self.hand else ""
        return f"The bet{which} ({self.advised.count})"

    @property
    def verdict(self) -> str:
        right = _in_words(self.advised.chips, leaves=self.advised.leaves)
        chosen = _in_words(self.chips, leaves=self.leaves)
        return f"you chose to {chosen}; to {right} was right"


def _in_words(chips: int, *, leaves: bool) -> str:
    if leaves:
        return "leave"
    return f"bet {chips:,}" if chips else "sit out"


def judged_bets(number: int, played: RecordedRound) -> list[JudgedBet]:
    """Those of the round of this `number`, after any leaving that came before it."""
    return [
        JudgedBet(number, bet.player, bet.hand, bet.chips, bet is played.left_by, bet.advised)
        for bet in (played.left_by, *(played.bets or ()))
        if bet is not None and bet.advised is not None
    ]


def mistakes_as_dict(mistakes: Sequence[Mistake | JudgedBet]) -> dict[str, list[dict[str, Any]]]:
    """For JSON: the wrong moves under "mistakes", and the rest under "wrong_bets"."""
    moves = [
        {"round": each.round, "player": each.player, "cards": each.cards, "cost": each.cost}
        | {"move": each.decision.choice.first.word, "right": each.decision.advice.move.word}
        for each in mistakes
        if isinstance(each, Mistake)
    ]
    bets = [
        {
            "round": each.round,
            "player": each.player,
            "hand": each.hand + 1,
            "count": each.advised.count,
            "bet": "leave" if each.leaves else each.chips,
            "right": "leave" if each.advised.leaves else each.advised.chips,
        }
        for each in mistakes
        if isinstance(each, JudgedBet)
    ]
    return {"mistakes": moves, "wrong_bets": bets}


def mistake_lines(mistakes: Sequence[Mistake | JudgedBet]) -> list[str]:
    """A heading, and two lines for each."""
    lines = ["Mistakes, by round"] if mistakes else []
    has_several_people = len({each.player for each in mistakes}) > 1
    for each in mistakes:
        who = f"{printable(each.player)}, " if has_several_people else ""
        about, verdict = _told(each) if isinstance(each, Mistake) else (each.about, each.verdict)
        lines += [f"{each.round:>4}. {who}{about}", f"      {verdict}"]
    return lines


def _told(mistake: Mistake) -> tuple[str, str]:
    advice = mistake.decision.advice
    about = ", ".join(filter(None, (advice.hand.split(" v ")[0], advice.count)))
    chips = format_chips(mistake.cost * advice.view.seats[advice.view.seat].bet)
    cost = f". Cost: {mistake.cost:.1%} of the bet ({chips} chips)"
    if not mistake.cost:
        cost = " by your count, if not by the cards left"
    return f"{mistake.cards} ({about})", mistake.verdict + cost
