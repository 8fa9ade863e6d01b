"""The player who knows the exact value of every move."""

import numpy as np

from bj_env.actions import Action
from bj_env.cards import full_shoe
from bj_env.counting import load_system
from bj_env.counting.ramps import bets_by_count
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.solver import effects_of_removal, solve
from bj_env.strategy import Strategy
from bj_env.table import StrategyAgent, View, view_values
from bj_env.toolkit import action_without_a_hand, basic_moves

_EDGE_PER_COUNT = 0.005  # about what one Hi-Lo true count is worth


class Perfect:
    """Plays by the exact EVs of the cards really unseen, and bets from the effects of removal.

    Its bets are those of `hi-lo` at the same edge: 2 from an even game, up to 12 from 1.5%.
    """

    counts_cards = True

    def __init__(self, rules: RulesLike) -> None:
        rules = load_rules(rules)
        self._bettor = StrategyAgent(
            _betting(rules) if rules.has_cut_card else Strategy(basic_moves(rules))
        )

    def act(self, view: View) -> Action:
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        values = view_values(view, counting=True)
        return max(values, key=values.__getitem__)

    def bet(self, view: View) -> int:
        return self._bettor.bet(view)


def _betting(rules: Rules) -> Strategy:
    """A count whose true count is 1 in an even game, and rises by 1 with each 0.5% of edge.

    The edge is the fresh shoe's plus (size - 1) * sum(effect * seen) / (cards unseen).
    """
    shoe, effects = (
        np.array(full_shoe(rules.decks)),
        np.array([*effects_of_removal(rules).values()]),
    )
    effects -= np.average(effects, weights=shoe)
    fresh_count = (1 + solve(rules).optimal_ev / _EDGE_PER_COUNT) / 52  # for each unseen card
    return Strategy(
        basic_moves(rules),
        bets=bets_by_count(load_system("hi-lo").ramp),
        tags=effects * (shoe.sum() - 1) / (52 * _EDGE_PER_COUNT) - fresh_count,
        start_count=float(fresh_count * shoe.sum()),
        keeps_count=True,
    )
