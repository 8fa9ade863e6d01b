"""The player at the keyboard, as an agent."""

from bj_agents.terminal.asking import ask_for_bet, ask_for_move
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.turn import Turn
from bj_env.errors import InputError
from bj_env.game.table import checked_bet
from bj_env.rules.actions import Action
from bj_env.table import View


class Human:
    """A person at the terminal, as an agent. Leaving raises `KeyboardInterrupt`.

    Args:
        name: By which to address the person.
        fixed_bet: Bet this without asking.
    """

    def __init__(self, *, name: str = "You", fixed_bet: int | None = None) -> None:
        self.name = name
        self._screen = Screen(Terminal())
        self._fixed_bet = fixed_bet
        self._last_bet = 0

    def bet(self, view: View) -> int:
        """Ask for a bet in this `view`."""
        if self._fixed_bet:
            return self._fixed_bet if self._fixed_bet <= view.chips else 0

        def place(typed: object) -> None:
            if not (chips := checked_bet(typed, view.rules, view.chips)):
                raise InputError(f"The minimum bet is {view.rules.min_bet:,}.")
            self._last_bet = chips

        self._name_the_seats(view)
        ask_for_bet(self._screen, view, self.name, self._last_bet, place)
        return self._last_bet

    def act(self, view: View) -> Action:
        """Ask for a move in this `view`."""
        turn = Turn(basic_coach(view.rules).advise(view), "off")
        played: list[Action] = []

        def choose(move: Action) -> None:
            turn.choose(move)
            played.append(move)

        self._name_the_seats(view)
        ask_for_move(self._screen, turn, choose)
        return played[0]

    def _name_the_seats(self, view: View) -> None:
        own = view.seats[view.seat].player
        players = range(max(seat.player for seat in view.seats) + 1)
        self._screen.names = [
            self.name if each == own else f"Player {each + 1}" for each in players
        ]
