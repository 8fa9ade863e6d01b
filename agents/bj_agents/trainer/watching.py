"""An agent plays alone, a move at a time, beside the answer key."""

from bj_agents.trainer.game import as_the_round_ended
from bj_agents.trainer.reasons import values_in_words
from bj_env.errors import BlackjackError
from bj_env.game.agent import ask_bet, ask_move
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.players.player import ResolvedPlayer
from bj_env.rules.actions import Action
from bj_env.table import Event, Table, view_values
from bj_env.text.output import counted

_STACK = 1_000  # minimum bets


class Watching:
    """It shows the move that is about to be made, or a round's end, and waits for `go_on`."""

    def __init__(
        self,
        name: str,
        player: ResolvedPlayer,
        seed: int,
        cards: str | None = None,
        rounds: int | None = None,
    ) -> None:
        self.name = name
        self.player = player
        self.verdict = ""  # on the move that is about to be made
        self.move: Action | None = None
        self.values: dict[Action, float] = {}
        self.is_over = False
        self.fault: BlackjackError | None = None  # of the agent's, which has ended it
        self.events: tuple[Event, ...] = ()
        self._chips = _STACK * player.rules.min_bet
        self._table = Table(player.rules, seed=seed, chips=self._chips, cards=cards)
        self.view = self._before = self._table.view()
        self._most_rounds = rounds
        self._rounds = 0
        self._given_up = 0.0
        self.go_on()

    def go_on(self) -> None:
        try:
            self._play_on()
        except BlackjackError as error:
            self.fault = error
            self.verdict = str(error)
            self.move = None
            self.is_over = True

    def _play_on(self) -> None:
        table = self._table
        smallest = table.rules.min_bet
        if self.move is not None:
            self._given_up += given_up(self.values, self.move)
            self.events = table.act(self.move)
        elif self._rounds == self._most_rounds or table.chips < smallest:
            self.is_over = True
            return
        else:
            self._before = table.view()
            self.events = table.bet(ask_bet(self.player, self._before) or smallest)
        self.view = as_the_round_ended(table.view(), self._before, self.events)
        self.values = view_values(self.view, counting=self.player.counts_cards)
        self.move = ask_move(self.player, self.view) if self.values else None
        self.verdict = ""
        if self.move is None:
            self._rounds += 1
            return
        loss = given_up(self.values, self.move)
        worth = f"which costs {loss:.1%} of the bet" if loss else "the best move"
        self.verdict = f"{self.name} chooses {self.move.word}, {worth}."

    @property
    def message(self) -> str:
        return self.verdict and f"{self.verdict} {values_in_words(self.values)}"

    def summary(self) -> str:
        staked = (
            sum(hand.stake for hand in self.view.seats[0].hands) if self.move is not None else 0
        )
        net = format_chips(self._table.chips + staked - self._chips, signed=True)
        rounds = counted(self._rounds, "round")
        return f"{self.name}: {rounds}, {net} chips; its moves gave up {self._given_up:.3f} bets."
