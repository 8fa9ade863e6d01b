"""The player at the keyboard."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from rich.text import Text

from bj_agents.scripted import basic_player
from bj_agents.terminal.coach import Advice, Coach
from bj_agents.terminal.recording import Advised, Choice
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_env.errors import InputError
from bj_env.game.hand_values import given_up
from bj_env.game.table import checked_bet
from bj_env.game.views import format_chips
from bj_env.rules.actions import BY_WORD, Action, Phase
from bj_env.table import HandView, SeatView, View
from bj_env.text.output import quoted

_LETTERS = {
    Action.HIT: "h",
    Action.STAND: "s",
    Action.DOUBLE: "d",
    Action.SPLIT: "p",
    Action.SURRENDER: "r",
}
_ANSWERS = {
    **BY_WORD,
    "insurance": Action.INSURE,
    **{letter: action for action, letter in _LETTERS.items()},
    **{str(int(action)): action for action in _LETTERS},
}
_HINT_WORDS = ("?", "hint", "help")


@dataclass(frozen=True, slots=True)
class Decision:
    advice: Advice
    choice: Choice

    @property
    def is_mistake(self) -> bool:
        """Whether the first try was neither as advised nor the best for these exact cards."""
        first = self.choice.first
        return first != self.advice.move and given_up(self.advice.values, first) > 0

    @property
    def is_right(self) -> bool:
        return not (self.is_mistake or self.choice.hinted)


class Human:
    """A person at the terminal, as an agent. Leaving raises `KeyboardInterrupt`.

    Args:
        screen: Where the table is drawn. By default, a new one.
        coach: Who judges the moves. By default, basic strategy does so silently.
        name: By which to address the person.
        fixed_bet: Bet this without asking.
        check_move: Raises the reason why a move is illegal, such as `Table.check`.
    """

    def __init__(
        self,
        screen: Screen | None = None,
        coach: Coach | None = None,
        *,
        name: str = "You",
        fixed_bet: int | None = None,
        check_move: Callable[[Action], None] | None = None,
    ) -> None:
        self.name = name
        self.decisions = list[Decision]()
        self._screen = screen or Screen(Terminal())
        self._coach = coach
        self._fixed_bet = fixed_bet
        self._check_move = check_move
        self._last_bet: int | None = None
        self.bets_judged: list[bool] = []

    def bet(self, view: View) -> int:
        """Ask for a bet in this `view`."""
        if self._fixed_bet:
            return self._fixed_bet if self._fixed_bet <= view.chips else 0
        view, self._screen.focus, self._screen.stacks = _cleared(view), view.seat, ()
        message = self._screen.notice
        style = ""
        repeat = f"Enter for {self._last_bet:,}, " if self._last_bet else ""
        own = [
            n for n, seat in enumerate(view.seats) if seat.player == view.seats[view.seat].player
        ]
        which = f" on hand {own.index(view.seat) + 1} of {len(own)}" if len(own) > 1 else ""
        prompt = f"{self._address}your bet{which} ({repeat}q to quit): "
        prompt = prompt[0].upper() + prompt[1:]

        def redraw(typed: str) -> None:
            self._screen.show(view, prompt + typed, message, style)

        while True:
            answer = self._screen.terminal.read_entry(redraw)
            try:
                self._last_bet = self._read_bet(answer, view)
            except InputError as error:
                message = str(error)
                style = "yellow"
            else:
                self._judge_bet(view, self._last_bet)
                return self._last_bet

    def act(self, view: View) -> Action:
        """Ask for a move in this `view`."""
        coach = self._coach or Coach(basic_player(view.rules), mode="off")
        self.decisions.append(self.decide(coach.advise(view), coach.mode))
        return self.decisions[-1].choice.played

    def decide(self, advice: Advice, mode: str) -> Decision:
        """Ask for a move, with this advice at hand, and the coach in this mode."""
        view = advice.view
        first = None
        warned = None
        hinted = False
        message = ""
        style = ""
        while True:
            self._screen.show(view, self._menu(view), message, style)
            answer = self._screen.terminal.read_key()
            if answer in _HINT_WORDS:
                hinted = hinted or first is None
                message = advice.hint
                style = ""
                continue
            move = _meaning(answer, view)
            if move is None or move not in view.legal_actions:
                message = self._refusal(answer, move)
                style = "yellow"
                continue
            first = move if first is None else first
            if move in (advice.move, warned) or mode != "warn":
                break
            warned = move
            style = "bold yellow"
            message = f"{advice.objection(move)} Choose {move.word} again to play it anyway."
        if move != advice.move and mode == "comment":
            self._screen.notice = advice.objection(move)
        advised = Advised(advice.move, advice.values, advice.count, advice.is_counting)
        return Decision(advice, Choice(first, move, hinted, advised))

    def _judge_bet(self, view: View, bet: int) -> None:
        if self._coach is not None and self._coach.bets_by is not None:
            objection = self._coach.objection_to_bet(view, bet)
            self.bets_judged.append(objection is None)
            self._screen.notice = objection or ""

    @property
    def _address(self) -> str:
        return "" if self.name == "You" else f"{self.name}, "

    def _read_bet(self, answer: str, view: View) -> int:
        if not answer and not self._last_bet:
            raise InputError("There is no bet to repeat yet. Type a number of chips.")
        bet = checked_bet(answer or self._last_bet, view.rules, view.chips)
        if not bet:
            raise InputError(f"The minimum bet is {format_chips(view.rules.min_bet)}.")
        return bet

    def _menu(self, view: View) -> Text:
        if view.phase == Phase.INSURING:
            cost = format_chips(view.hand.stake / 2)
            is_even_money = view.hand.is_blackjack and view.rules.blackjack_payout == 1.5
            question = (
                f"Even money (insurance for {cost})?  "
                if is_even_money
                else f"Insurance for {cost}?  "
            )
            keys = {"y": "yes", "n": "no"}
        elif _is_hit_or_stand(view):
            question = "Hit?  "
            keys = {"y": "yes", "n": "no"}
        else:
            question = ""
            keys = {key: move.word for move, key in _LETTERS.items() if move in view.legal_actions}
        menu = Text(question, "bold")
        for key, word in {**keys, "?": "hint", "q": "quit"}.items():
            menu.append(f"[{key}]", "bold cyan").append(f" {word}  ", "not bold")
        return menu

    def _refusal(self, answer: str, move: Action | None) -> str:
        if move is None:
            pressed = f"{quoted(answer)} is not a move. " if answer else ""
            return f"{pressed}Choose one of the keys below."
        try:
            if self._check_move is not None:
                self._check_move(move)
        except InputError as error:
            return str(error)
        return f"Cannot {move.word} now."


def _is_hit_or_stand(view: View) -> bool:
    rules = view.rules
    return rules.double_on == rules.surrender == "none" and rules.max_hands == 1


def _meaning(answer: str, view: View) -> Action | None:
    if answer in ("y", "yes", "n", "no"):
        if view.phase == Phase.INSURING:
            return Action.INSURE if answer[0] == "y" else Action.DECLINE
        if _is_hit_or_stand(view):
            return Action.HIT if answer[0] == "y" else Action.STAND
    return _ANSWERS.get(answer)


def _cleared(view: View) -> View:
    """The table once the last round's cards are swept away."""
    return dataclasses.replace(
        view,
        seats=tuple(SeatView(seat.player, 0, (), 0, None, None) for seat in view.seats),
        dealer=HandView((), 0, False),
        hole_card_hidden=False,
        cards_left=52 * view.rules.decks if view.shuffle_due else view.cards_left,
    )
