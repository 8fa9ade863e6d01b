"""Seats a player in an env: with the bets on offer, and under `auto_play`, not its own hands."""

import dataclasses
from functools import partial

import numpy as np

from bj_env.errors import InputError
from bj_env.game.agent import offered_bet
from bj_env.game.views import View
from bj_env.observations.observers import Observer
from bj_env.players.player import ChooseBet, ResolvedPlayer, of_strategy
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import NEVER, Strategy


def seated(player: ResolvedPlayer, observer: Observer) -> ResolvedPlayer:
    """For a player that has its own way of seeing the table. It sits inside any wrappers."""
    player = dataclasses.replace(player, observer=observer, has_own_game=True, remake=None)
    if player.policy is not None and player.policy.observer.bet_sizes:
        own = player.policy.observer.settings
        if (own.env, own.seen) != (observer.name, observer.settings.seen):
            raise InputError(
                f"This player is for the {own.env} env with {own.seen}. Give that env."
            )
        return player
    if not observer.bet_sizes:
        strategy = player.strategy and _at_flat_bets(player.strategy)
        return _playing(player, strategy) if strategy else _without_bets(player)
    if player.strategy is not None and not player.strategy.changes_seats:
        return _playing(player, _at_the_bets_on_offer(player.strategy, observer))
    basic = of_strategy(Strategy(basic_moves(observer.rules)), observer.rules)
    return dataclasses.replace(
        player,
        choose_move=(basic if observer.settings.auto_play else player).choose_move,
        choose_bet=partial(_bet_on_offer, player.choose_bet, observer.bet_sizes),
        strategy=None,
        policy=None,
        largest_bet=observer.bet_sizes[-1 if player.choose_bet else 0],
    )


def refuse_frozen_chips(player: ResolvedPlayer) -> None:
    """A run has no end of chips, no goal and no last round."""
    if player.observer is not None and player.observer.name == "bankroll":
        raise InputError(
            "This is a player of the Bankroll env, whose chips a run of rounds would freeze. Give "
            "it to bj_env.evaluate_shoe, which plays real episodes, or to bj_env.evaluate."
        )


def _playing(player: ResolvedPlayer, strategy: Strategy) -> ResolvedPlayer:
    if strategy is player.strategy:
        return player
    changed = of_strategy(strategy, player.rules)
    return dataclasses.replace(
        player,
        choose_move=changed.choose_move,
        choose_bet=changed.choose_bet,
        strategy=changed.strategy,
        counts_cards=changed.counts_cards,
    )


def _without_bets(player: ResolvedPlayer) -> ResolvedPlayer:
    return dataclasses.replace(player, choose_bet=None)


def _at_flat_bets(strategy: Strategy) -> Strategy:
    if (strategy.bets == 1).all() and not strategy.changes_seats:
        return strategy
    flat = np.ones_like(strategy.bets)
    return strategy._replace(bets=flat, two_hands_from=NEVER, leaves_below=-NEVER)


def _at_the_bets_on_offer(strategy: Strategy, observer: Observer) -> Strategy:
    bets = np.array(observer.settings.bets)
    nearest = bets[(bets.searchsorted(strategy.bets, "right") - 1).clip(min=0)]
    if observer.settings.auto_play:
        moves = basic_moves(observer.rules)
        return strategy._replace(bets=nearest, moves=moves, weights=strategy.weights[:0])
    return strategy if (nearest == strategy.bets).all() else strategy._replace(bets=nearest)


def _bet_on_offer(choose: ChooseBet | None, sizes: tuple[int, ...], view: View) -> tuple[int, bool]:
    wanted, is_illegal = choose(view) if choose else (0, False)
    return sizes[offered_bet(wanted, view, sizes)], is_illegal
