"""Plays rounds for the Monte Carlo learners, and sums up what each decision returned."""

from bj_env.drivers.accumulators import Totals, add_round, place_bet
from bj_env.drivers.counts import bet_index
from bj_env.drivers.round_episodes import stack_exploring_start
from bj_env.drivers.strategies import choose_move, entry, random_move
from bj_env.jit.compiling import entry_point, inlined, int64, record_type
from bj_env.kernel.hand_state import state_index
from bj_env.kernel.round import DEAL, advance
from bj_env.kernel.shoe import any_below, happens, shuffle, shuffle_is_due
from bj_env.kernel.state import CHIP, Record, Records
from bj_env.rules.actions import HIT, INSURE, INSURING
from bj_env.rules.decisions import STATES
from bj_env.strategy.arrays import ROUND_SLOT, VALUE_SLOT, VALUE_SLOTS, Strategy

MOST_DECISIONS = 128

TRAJECTORY_STEP = record_type(
    slot="i8",  # the row of `sums` for its state and move
    hand="i8",  # the first hand that counts towards its return
    end="i8",  # the first hand that does not
    features=("f8", 10),
)


@entry_point
def gather(
    tables: Records,
    strategy: Strategy,
    rounds: int,
    epsilon: float,
    sums: Totals,
    shoe_totals: Totals,
    by_count: Totals,
    trajectory: Records,
) -> None:
    """Add to `sums[slot]`, the normal equations [X'X | X'y] of the return on the features.

    With one feature, a constant, each round opens a shoe with an exploring start. With ten they are
    the unseen cards' shares. In the share `epsilon` of rounds the first move is random; the other
    rounds also show what the strategy returns, in ROUND_SLOT and `by_count`. If the strategy tells
    numbers of cards apart, an exploring round first hits a random number of times, to reach large
    hands. `shoe_totals` and `trajectory` are scratch space.
    """
    table = tables[0]
    is_tabular = sums.shape[1] == 1
    hand_sizes = len(strategy.moves) // STATES
    for _ in range(rounds):
        if is_tabular or shuffle_is_due(table):
            shuffle(table)
        if is_tabular:
            stack_exploring_start(table)
        is_exploring_round = happens(table.shoe, epsilon)
        next_move_is_random = is_exploring_round
        hits_first = (
            any_below(table.shoe, hand_sizes) if is_exploring_round and hand_sizes > 1 else 0
        )
        count = bet_index(strategy, table)
        _note_features(table, trajectory[0], is_tabular)
        place_bet(table, int64(1))
        advance(table, int64(DEAL))

        steps = 1
        while table.legal:
            if hits_first and table.phase != INSURING:
                hits_first = hits_first - 1
                steps = 1
                advance(table, int64(HIT))
                continue
            move = random_move(table) if next_move_is_random else choose_move(table, strategy)
            next_move_is_random &= table.phase == INSURING
            decision = trajectory[steps]
            size_index = entry(table, strategy.moves) // STATES
            decision.slot = size_index * VALUE_SLOTS + VALUE_SLOT[state_index(table), move]
            decision.hand = table.active
            decision.end = table.hands[table.active].next
            _note_features(table, decision, is_tabular)
            steps += 1
            advance(table, move)

        for step in range(1, steps):
            _add_sample(
                sums[trajectory[step].slot], trajectory[step], _return_of(table, trajectory[step])
            )
        if not is_exploring_round:
            _add_sample(sums[ROUND_SLOT], trajectory[0], table.seats[0].net / CHIP)
            add_round(table, shoe_totals, by_count[count])


@inlined
def _note_features(table: Record, decision: Record, is_tabular: bool) -> None:
    if is_tabular:
        decision.features[0] = 1
        return
    cards = 0
    for i in range(10):
        cards += table.shoe.unseen[i]
    for i in range(10):
        decision.features[i] = table.shoe.unseen[i] * (1 / max(cards, 1))


@inlined
def _return_of(table: Record, decision: Record) -> float:
    if decision.slot in (INSURE, INSURE + 1):  # the slots of taking and declining insurance
        return int64(table.seats[0].insurance_net) / CHIP
    net = 0
    hand = decision.hand
    while hand != decision.end:
        net += table.hands[hand].net
        hand = int64(table.hands[hand].next)
    return net / CHIP


@inlined
def _add_sample(equations: Totals, decision: Record, value: float) -> None:
    size = len(equations)
    for i in range(size):
        feature = decision.features[i]
        for j in range(i + 1):  # X'X is symmetric, so its lower half is enough
            equations[i, j] += feature * decision.features[j]
        equations[i, size] += feature * value
