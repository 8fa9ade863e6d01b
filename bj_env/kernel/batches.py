"""Keeps a run's accounts for many Shoe episodes at once, for a policy that answers in batches."""

from bj_env.actions import BETTING
from bj_env.compiling import entry_point
from bj_env.kernel.bulk import ILLEGAL, ROUNDS, Totals, add_luck, add_round
from bj_env.kernel.counts import bet_index
from bj_env.kernel.env_steps import Flags, Numbers
from bj_env.kernel.state import Records
from bj_env.strategy import Strategy


@entry_point
def add_steps(
    envs: Records,
    illegal: Flags,
    rounds_left: Numbers,
    logged_count: Strategy,
    counts: Numbers,
    shoes: Totals,
    by_count: Totals,
    guesses: Records,
    free_by_count: Records,
) -> None:
    """After a step of each table that has rounds left. `counts` holds those of the open bets."""
    for i in range(len(shoes)):
        table, episode = envs[i].table, envs[i].episode
        if not rounds_left[i]:
            continue
        shoes[i, ILLEGAL] += illegal[i]
        if table.phase != BETTING:
            continue
        if episode.rounds > shoes[i, ROUNDS]:
            add_round(table, shoes[i], by_count[counts[i]])
            if len(guesses):
                add_luck(table, guesses, episode.pile, shoes[i], free_by_count[i, counts[i]])
            rounds_left[i] = 0 if episode.over else rounds_left[i] - 1
        counts[i] = bet_index(logged_count, table)
