"""The best known progression, to show why none of them works."""

from agents.players.scripted import basic_player
from bj_env import limits
from bj_env.actions import Action
from bj_env.rules import Rules
from bj_env.table import View
from bj_env.toolkit import action_without_a_hand


class Martingale:
    """Plays basic strategy. It doubles its bet after a loss, and starts again after a win."""

    def __init__(self, rules: Rules) -> None:
        self._basic = basic_player(rules)

    def act(self, view: View) -> Action:
        return self._basic.act(view) if view.legal_actions else action_without_a_hand(self, view)

    def bet(self, view: View) -> int:
        last, rules = view.seats[view.seat], view.rules
        if last.net is None or last.net > 0:
            return rules.min_bet
        wanted = last.bet if last.net == 0 else 2 * last.bet
        return int(min(wanted, rules.max_bet or limits.BET, view.chips))
