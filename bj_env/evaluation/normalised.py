"""The counting benchmark's score: 0 is flat basic strategy, and 1 is the answer key.

All three play the same shoes, so that most of the noise cancels.
"""

from functools import lru_cache, partial

import numpy as np

from bj_env.game.hand_values import view_values
from bj_env.game.views import View
from bj_env.kernel.state import CHIP
from bj_env.observations.choosing import observer_for
from bj_env.observations.layout import IS_NEW_SHOE, SHOWN
from bj_env.observations.observers import Masks
from bj_env.observations.settings import EnvSettings
from bj_env.players.player import of_agent, of_strategy
from bj_env.players.policy_players import agent_of, of_policy_agent
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import Numbers
from bj_env.simulation.intervals import FEWEST_SAMPLES, effective_sample_size, half_width
from bj_env.simulation.jobs import make_job
from bj_env.simulation.runner import run
from bj_env.solver.edges import edge_of
from bj_env.solver.multisets import Floats
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy

_LEAST_LEAD = 5  # of the key over basic strategy, in standard errors, for a ratio's interval


def _bets_of_the_key(rules: Rules, observations: Floats, masks: Masks) -> Numbers:
    """From the one-hot observation, which holds the share of each value that is unseen."""
    shares = observations[:, SHOWN:IS_NEW_SHOE].astype(np.float64)
    shoes = (shares * full_shoe(rules.decks)).round()
    gains = np.array([edge_of(rules, unseen, by_basic=True) > 0 for unseen in shoes])
    return np.where(gains, masks.shape[1] - 1, MOVES)


class _KeyThatPlays:
    counts_cards = True

    def __init__(self, bets: tuple[int, ...]) -> None:
        self._bets = bets

    def bet(self, view: View) -> int:
        return self._bets[-1 if edge_of(view.rules, np.array(view.unseen, np.float64)) > 0 else 0]

    def act(self, view: View) -> int:
        values = view_values(view, counting=True)
        return max(values, key=values.__getitem__)


def normalised(
    by_shoe: Floats, rules: Rules, settings: EnvSettings, seed: int
) -> tuple[float | None, float | None]:
    """The score of a run whose luck-free [rounds, net] were these, and its 95% margin."""
    anchors = _anchors(rules, settings.bets, settings.auto_play, seed, len(by_shoe))
    if any(each.shape != by_shoe.shape for each in anchors):
        _anchors.cache_clear()  # Ctrl-C cut one short
        return None, None
    (own, own_influence), (basic, basic_influence), (key, key_influence) = map(
        _ev_and_influences, (by_shoe, *anchors)
    )
    if (lead := key - basic) <= 0:
        return None, None
    score = (own - basic) / lead
    if len(by_shoe) < FEWEST_SAMPLES or lead < _LEAST_LEAD * np.linalg.norm(
        key_influence - basic_influence
    ):
        return score, None
    influences = (
        own_influence - basic_influence - score * (key_influence - basic_influence)
    ) / lead
    # A player that all but bets flat strays in very few shoes. As bets are capped, Student's t and
    # one more round at the largest bet cover that too.
    one_round = CHIP * settings.bets[-1] * rules.min_bet / by_shoe[:, 0].sum() / lead
    return score, half_width(
        float(np.linalg.norm(influences)), effective_sample_size(influences), float(one_round)
    )


def _ev_and_influences(by_shoe: Floats) -> tuple[float, Floats]:
    """The EV of a round, and each shoe's influence value."""
    rounds, nets = by_shoe.T
    ev = float(nets.sum() / rounds.sum())
    return ev, (nets - ev * rounds) / rounds.sum()


@lru_cache(maxsize=4)
def _anchors(
    rules: Rules, bets: tuple[int, ...], auto_play: bool, seed: int, shoes: int
) -> list[Floats]:
    observer = observer_for(rules, "shoe", bets=bets, auto_play=auto_play)
    flat = Strategy(basic_moves(rules))
    if auto_play:
        key = of_policy_agent(agent_of(partial(_bets_of_the_key, rules), observer), rules)
    else:
        key = of_agent(_KeyThatPlays(observer.bet_sizes), rules)
    players = of_strategy(flat._replace(bets=flat.bets * bets[0]), rules), key
    jobs = (make_job(player, seed, others=0, keeps_shoes=True) for player in players)
    return [run(job, None, shoes).by_shoe for job in jobs]
