"""Plays a chunk for a player who decides in Python, a decision at a time."""

import copy
import dataclasses
import math
import random
import time
from typing import NamedTuple

import numpy as np

from bj_env.drivers.accumulators import ILLEGAL, Accumulators
from bj_env.drivers.counts import counter_of
from bj_env.drivers.runs import A_MOVE, RUN, play_until_asked
from bj_env.errors import AgentError
from bj_env.game.agent import ask_bet, for_a_bet, legal_bet
from bj_env.game.hand_values import given_up, view_values
from bj_env.game.table import Table
from bj_env.game.views import changed, view_of, was_counted
from bj_env.kernel.state import DEEP_STACK, Records
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import Moves
from bj_env.simulation.tally import GIVEN_UP, hi_lo_count


class Played(NamedTuple):
    logged: int = 0  # hands
    was_stopped: bool = False  # by Ctrl-C
    drew_from_random: bool = False  # Python's global generator
    largest_bet: int = 0
    bet_by_the_shoe: bool = False


class CountsCards(Exception):
    """A player whose moves were being graded for a fresh shoe has looked at the unseen cards."""


def play_in_python(
    player: ResolvedPlayer,
    tables: Records,
    rules: Rules,
    basic: Moves,
    most_rounds: int,
    accumulators: Accumulators,
    graded: bool,
    deadline: float,
) -> Played:
    run = np.zeros(1, RUN)
    run["most_rounds"] = most_rounds
    run["sizes_bets"] = player.choose_bet is not None
    run["counter"] = counter_of(hi_lo_count(rules))
    play = play_until_asked()
    state = (run, tables, np.array(basic), *accumulators)
    seat = int(tables["seat_count"][0]) - 1
    has_deadline = deadline < math.inf
    choose_move = player.choose_move
    choose_bet = player.choose_bet
    illegal = 0
    was_stopped = False
    answer = 0
    largest_bet = 0
    has_counted = False
    random_before = random.getstate()
    try:
        while asked := play(answer, *state):
            if asked == A_MOVE:
                view = view_of(tables, rules)
                move, is_illegal = choose_move(view)
                answer = move
                if graded:
                    accumulators.shoes[run["shoe"][0], GIVEN_UP] += given_up(
                        view_values(view), move
                    )
            else:
                view = for_a_bet(view_of(tables, rules, 0), seat)
                assert choose_bet is not None
                chips, is_illegal = choose_bet(view)
                answer = legal_bet(chips, view)
                largest_bet = max(largest_bet, answer)
                has_counted = has_counted or was_counted(view)
            if is_illegal:
                player.check_illegal(1)
                illegal += 1
            if graded and was_counted(view):
                raise CountsCards
            if has_deadline and time.monotonic() > deadline:
                run["most_rounds"] = 0  # this round is the last
    except KeyboardInterrupt:
        was_stopped = True
    accumulators.shoes[0, ILLEGAL] += illegal
    drew = random.getstate() != random_before
    return Played(int(run["logged"][0]), was_stopped, drew, largest_bet, has_counted)


def copy_of(player: ResolvedPlayer) -> ResolvedPlayer:
    """With a memory of its own. A function, and whatever cannot be copied, is shared."""
    shared = {id(each): each for each in (player.observer, player.remake)}
    try:
        return copy.deepcopy(player, shared)
    except Exception:  # copying fails in as many ways as there are objects
        agent = copy.copy(player.policy)
        if agent is None or agent.wrapped is None:
            return player
        agent.wrapped = copy.deepcopy(agent.wrapped)  # each run steps an env of its own
        return dataclasses.replace(player, policy=agent)


def largest_bet_of(agent: ResolvedPlayer, rules: Rules) -> int:
    """Of a copy, in shoes that are richer in tens and aces than a short run is likely to meet."""
    table = Table(rules, chips=DEEP_STACK)
    twin = copy_of(agent)
    full = np.array(full_shoe(rules.decks))
    shoes = (
        full * left * np.array([1, *[low] * 6, middle, middle, 1])
        for left in (0.25, 0.6)
        for low, middle in ((0.7, 0.8), (0.4, 0.6), (0.1, 0.3))
    )
    views = (
        changed(
            table.view(), unseen=shoe.round(), cards_left=int(shoe.round().sum()), seen_red=None
        )
        for shoe in shoes
    )
    try:
        return max(ask_bet(twin, view) for view in views)
    except AgentError:  # these shoes are made up, so it need not cope with them
        return 0
