"""What each step of a round pays, in hundredths of a chip. docs/environments.md gives the method.

It is potential-based shaping: a step pays the change in a *potential*. At the round's end that is
its net, so the rewards add up to that. Before then it is the mean result of what the observation
does not show. For a luck-free reward, the luck of the cards so far comes off both. None of it may
depend on a hidden card.
"""

from bj_env.drivers.luck import round_luck
from bj_env.jit.compiling import compiled, inlined, int64, unsigned
from bj_env.kernel.payouts import net_against_blackjack, net_against_total
from bj_env.kernel.state import CHIP, NONE, Record, Records
from bj_env.rules.actions import BETTING
from bj_env.rules.cards import ACE, TEN


@inlined
def potential(
    table: Record, episode: Record, baselines: Records | None, potentials: Records
) -> float:
    """Without `baselines`, rewards are real, and the compiler leaves out all that finds luck."""
    seat = table.seats[0]
    amount = 0.0
    if table.phase == BETTING:
        amount = float(seat.net)
    elif len(potentials) and (seat.hands > 1 or seat.insurance):
        amount = _potential_of_the_rest(table, potentials[episode.game])
    if baselines is None:
        return amount
    return amount - luck_so_far(table, episode, baselines)


@compiled
def luck_so_far(table: Record, episode: Record, baselines: Records) -> float:
    own = baselines[episode.first_baseline : episode.first_baseline + episode.baseline_count]
    return round_luck(table, int64(0), own, episode.pile)[0]


@compiled
def note_hidden_hole_card(table: Record, pile: Record) -> None:
    """After a round. All that later luck may know of the card is what the peek ruled out."""
    if table.shoe.depletes and table.rules.dealer_peeks and not table.hole_shown:
        pile.hidden_not_ace += table.dealer.first == TEN
        pile.hidden_not_ten += table.dealer.first == ACE


@compiled
def _potential_of_the_rest(table: Record, potentials: Record) -> float:
    """Of the seat's insurance, its finished hands, and those that wait for their turn."""
    seat = table.seats[0]
    rules = table.rules
    up = table.dealer.first - 1
    tens = rules.full_shoe[TEN - 1] / (rules.shoe_size - 1 if rules.shoe_size else 52)
    total_potential = seat.insurance * (-1.0 if rules.dealer_peeks else 3 * tens - 1)
    slot = unsigned(0)
    waiting = 0
    while slot != table.active:
        hand = table.hands[slot]
        total_potential += potentials.blackjack[up] * net_against_blackjack(table, hand)
        for total in range(16, 23):
            total_potential += potentials.dealer[up, total - 16] * net_against_total(
                table, hand, total
            )
        slot = hand.next
    while table.hands[slot].next != NONE:
        slot = table.hands[slot].next
        waiting = waiting + 1
    if waiting:
        pair = table.hands[0].first - 1
        total_potential += (
            seat.bet * CHIP * potentials.waiting[up, pair, waiting - 1, seat.hands - 2]
        )
    return float(total_potential)
