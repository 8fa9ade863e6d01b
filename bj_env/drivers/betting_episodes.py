"""Episodes of many rounds, each opened by a bet: those of Shoe and Bankroll."""

import math

from bj_env.drivers.episodes import (
    BANKROLL_EPISODE,
    act_and_play_on,
    close_round,
    deal_and_play_on,
    look_at_the_hand,
    make_move,
    open_episode,
    pay_step,
)
from bj_env.drivers.shaping import note_hidden_hole_card
from bj_env.drivers.strategies import listed_move
from bj_env.jit.compiling import compiled, inlined, int64
from bj_env.kernel.hand_state import state_index
from bj_env.kernel.shoe import LONE_HOLE_CARD, shuffle_is_due, value_of
from bj_env.kernel.state import CHIP, Record, Records
from bj_env.rules.actions import BETTING, MOVES
from bj_env.rules.decisions import NO_HAND, Moves


@inlined
def begin(table: Record, episode: Record, _baselines: Records | None, _command: int) -> None:
    open_episode(table, episode)
    table.phase = BETTING
    table.legal = table.hand_count = 0
    episode.just_ran_dry = False
    episode.pile.hidden_not_ace = episode.pile.hidden_not_ten = 0
    for i in range(10):
        episode.shown[i] = table.rules.full_shoe[i] - table.shoe.unseen[i]


@inlined
def step(
    table: Record,
    episode: Record,
    basic: Moves,
    baselines: Records | None,
    potentials: Records,
    action: int,
) -> tuple[float, float, bool]:
    """The reward, the net of a round that has ended, and whether the action was illegal."""
    is_betting = table.phase == BETTING
    on_table = 0 if is_betting else int64(table.shoe.dealt - table.shoe.round_start)
    was_dry = not is_betting and table.shoe.ran_dry
    illegal = _make_bet(table, episode, action) if is_betting else make_move(table, action)
    while episode.auto_play and table.legal:
        act_and_play_on(table, listed_move(table, basic[episode.game]))
    if episode.lists_cards:
        _list_cards(table, episode, on_table)
        episode.just_ran_dry = table.shoe.ran_dry and not was_dry
    is_bankroll = episode.kind == BANKROLL_EPISODE
    unit = CHIP if is_bankroll else int64(table.rules.min_bet * CHIP)
    reward = pay_step(table, episode, baselines, potentials) / unit
    if table.phase != BETTING:
        return reward, 0.0, illegal

    net = close_round(table, episode)
    chips = table.chips[0]
    episode.over = _ends_bankroll(episode, chips) if is_bankroll else shuffle_is_due(table)
    if baselines is not None:
        note_hidden_hole_card(table, episode.pile)
    if is_bankroll and episode.log_reward:
        # An empty stack counts as the ledger's smallest amount, to keep the logarithm finite.
        reward = math.log(max(chips, 1) / (chips - net))
    elif is_bankroll and episode.goal_reward:
        reward = 1.0 if chips >= episode.goal else 0.0
    return reward, net / unit, illegal


@inlined
def _make_bet(table: Record, episode: Record, action: int) -> bool:
    """Play on to the next choice, and return whether the action was illegal."""
    illegal = action < MOVES or int64(episode.bets[action - MOVES]) * CHIP > table.chips[0]
    table.seats[0].bet = episode.bets[0 if illegal else action - MOVES]
    deal_and_play_on(table)
    return illegal


@compiled
def _list_cards(table: Record, episode: Record, on_table_before: int) -> None:
    shoe = table.shoe
    for i in range(10):
        episode.shown[i] = 0
    for place in range(on_table_before, int64(shoe.dealt - shoe.round_start)):
        if place != LONE_HOLE_CARD:
            episode.shown[value_of(shoe.cards[shoe.round_start + place]) - 1] += 1
    episode.shown[table.dealer.second - 1] += table.hole_shown  # it is only shown in the last step


@inlined
def _ends_bankroll(episode: Record, chips: int) -> bool:
    is_ruined = chips < int64(episode.bets[0]) * CHIP
    return bool(is_ruined or chips >= episode.goal or episode.rounds == episode.round_limit)


@inlined
def look(table: Record, episode: Record, raw_obs: Record) -> None:
    look_at_the_hand(table, episode, raw_obs)
    is_betting = table.phase == BETTING
    raw_obs.state_index = NO_HAND if is_betting else state_index(table)
    raw_obs.bet = 0 if is_betting else table.seats[0].bet
    raw_obs.chips = table.chips[0]
    raw_obs.rounds_left = episode.round_limit - episode.rounds
    for i in range(10):
        raw_obs.unseen[i] = table.shoe.unseen[i]
        raw_obs.shown[i] = episode.shown[i]
    is_unused = table.shoe.dealt == table.shoe.burnt
    raw_obs.is_new_shoe = (
        (is_unused or shuffle_is_due(table)) if is_betting else episode.just_ran_dry
    )
