"""Asks a person at the keyboard for a bet or a move."""

import dataclasses
from collections.abc import Callable

from rich.text import Text

from bj_agents.terminal.screen import Screen
from bj_agents.trainer.turn import Turn, question_of
from bj_env.errors import InputError
from bj_env.rules.actions import BY_WORD, Action, Phase
from bj_env.strategy.chart import Chart
from bj_env.table import HandView, SeatView, View
from bj_env.text.output import quoted
from bj_env.text.parsing import currency_in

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
_CHART_WORDS = ("c", "chart")


def ask_for_move(
    screen: Screen,
    turn: Turn,
    choose: Callable[[Action], object],
    chart: Callable[[], Chart] | None = None,
    *,
    gives_hints: bool = True,
) -> None:
    """Until `choose` has taken a move. After a warning, the caller asks again."""
    view = turn.advice.view
    message = turn.message
    style = "bold yellow" if turn.warned is not None else ""
    offers_hint = gives_hints  # once it is shown, `?` explains the game
    while True:
        menu = _menu(view, offers_hint=offers_hint, has_chart=chart is not None)
        screen.show(view, menu, message, style)
        answer = screen.terminal.read_key(gives_hints=offers_hint)
        style = ""
        if answer in _HINT_WORDS and gives_hints:
            turn.hint()
            offers_hint = False
            message = turn.message
        elif answer in _CHART_WORDS and chart is not None:
            turn.take_help()
            screen.show_chart(chart(), view, turn.advice.count)
        else:
            try:
                choose(_meaning(answer, view))
            except InputError as error:
                message = str(error)
                style = "yellow"
                offers_hint = gives_hints
            else:
                return


def ask_for_taught_move(
    screen: Screen, view: View, teaching: str, choose: Callable[[Action], object]
) -> None:
    """Until `choose` has taken a move. The `teaching` stays on the screen."""
    problem = ""
    while True:
        menu = _menu(view, offers_hint=False, has_chart=False)
        screen.show(view, menu, f"{problem} {teaching}".strip())
        try:
            choose(_meaning(screen.terminal.read_key(), view))
        except InputError as error:
            problem = str(error)
        else:
            return


def ask_for_bet(
    screen: Screen,
    view: View,
    name: str,
    last_bet: int | None,
    place: Callable[[object], object],
    more_keys: str = "",
) -> None:
    """Until `place` has taken what was typed."""
    view = _cleared(view)
    screen.focus = view.seat
    screen.stacks = ()
    message = screen.notice
    style = ""
    own = [n for n, seat in enumerate(view.seats) if seat.player == view.seats[view.seat].player]
    which = f" on hand {own.index(view.seat) + 1} of {len(own)}" if len(own) > 1 else ""
    repeat = f"Enter for {last_bet:,}, " if last_bet else ""
    whose = "Your" if name == "You" else f"{name}, your"
    prompt = f"{whose} bet{which} ({repeat}{more_keys}? help, q to quit): "

    def redraw(typed: str) -> None:
        screen.show(view, prompt + typed, message, style)

    while True:
        answer = screen.terminal.read_entry(redraw)
        try:
            if not (answer or last_bet):
                raise InputError("There is no bet to repeat yet. Type a number of chips.")
            place(answer.lstrip(currency_in(answer)) or last_bet)
        except InputError as error:
            message = str(error)
            style = "yellow"
        else:
            return


def _menu(view: View, *, offers_hint: bool, has_chart: bool) -> Text:
    question = ""
    keys = {"y": "yes", "n": "no"}
    if view.phase == Phase.INSURING:
        question = f"{question_of(view)}  "
    elif _is_hit_or_stand(view):
        question = "Hit?  "
    else:
        keys = {key: move.word for move, key in _LETTERS.items() if move in view.legal_actions}
    menu = Text(question, "bold")
    for key, word in {**keys, "?": "hint" if offers_hint else "help", "q": "quit"}.items():
        menu.append(f"[{key}]", "bold cyan").append(f" {word}  ", "not bold")
    if has_chart and menu.cell_len < 69:
        menu.append("[c]", "bold cyan").append(" chart", "not bold")
    return menu


def _is_hit_or_stand(view: View) -> bool:
    rules = view.rules
    return rules.double_on == rules.surrender == "none" and rules.max_hands == 1


def _meaning(answer: str, view: View) -> Action:
    if answer in ("y", "yes", "n", "no"):
        if view.phase == Phase.INSURING:
            return Action.INSURE if answer[0] == "y" else Action.DECLINE
        if _is_hit_or_stand(view):
            return Action.HIT if answer[0] == "y" else Action.STAND
    if answer not in _ANSWERS:
        pressed = f"{quoted(answer)} is not a move. " if answer else ""
        raise InputError(f"{pressed}Choose one of the keys below.")
    return _ANSWERS[answer]


def _cleared(view: View) -> View:
    """The table once the last round's cards are swept away."""
    return dataclasses.replace(
        view,
        seats=tuple(SeatView(seat.player, 0, (), 0, None, None) for seat in view.seats),
        dealer=HandView((), 0, False),
        hole_card_hidden=False,
        cards_left=52 * view.rules.decks if view.shuffle_due else view.cards_left,
    )
