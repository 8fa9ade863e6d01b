"""The record that holds all of a table: its rules, shoe, seats and round."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.jit.arrays import read_only
from bj_env.jit.compiling import inlined, int64, record_type, unsigned
from bj_env.rules import Rules
from bj_env.rules.cards import ACE, full_shoe
from bj_env.text.parsing import parse_money

Record: TypeAlias = Any  # one element of a structured array, as compiled code sees it
Records: TypeAlias = NDArray[Any]
Index: TypeAlias = int | slice | list[int]

CHIP = 100  # the ledger is kept in hundredths of a chip
BOTTOMLESS = 2**62  # a stack that no run can exhaust
# What a player in Python holds in a run. It never runs out, but unlike infinity it shows results.
DEEP_STACK = limits.CHIPS // 10

MOST_HANDS = limits.SEATS * limits.HANDS_PER_SEAT
MOST_CARDS = 640  # more than eight decks, and than 28 hands and the dealer can hold
DEALER = 255  # in `shoe.holders`
NONE = 255  # no next hand, no first move, or no Charlie

RANDOM, RIFFLE_PERFECT, RIFFLE_CLUMPY = range(3)
NO_SURRENDER, LATE, EARLY, EARLY_TEN = range(4)
TAKES_ALL, TAKES_ORIGINAL, TAKES_ORIGINAL_AND_BUSTED = range(3)
OPEN, STOOD, DOUBLED, SURRENDERED = range(4)  # a hand's status


RULES = record_type(
    full_shoe=("i4", 10),  # cards of each value, A to T
    shoe_size="u2",  # 0 for an infinite deck
    lowest_cut="u2",
    highest_cut="u2",
    new_cards_every="u2",
    burn_cards="u1",
    shuffle="u1",
    hit_soft_17="?",
    dealer_draws_by_chance="?",
    dealer_peeks="?",
    dealer_wins_blackjack_tie="?",
    reveal_hole_card="?",
    double_after_split="?",
    resplit_aces="?",
    hit_split_aces="?",
    double_on_any_cards="?",
    surrender="u1",
    dealer_blackjack_takes="u1",
    charlie="u1",
    highest_to_play="u1",  # the total
    dealer_blackjack_beats_21="?",
    player_blackjack_beats_21="?",
    insures_against="u1",  # the up card, or 0
    max_hands="u1",
    lowest_double="u1",
    highest_double="u1",
    blackjack_payout="u2",  # hundredths for each chip bet
    min_bet="i8",  # whole chips
    max_bet="i8",
    dealer_draws=("f8", 5),  # the probability of a draw on 16 to 20; negative for the usual rule
)

# Fields that change with each card are 32 bits wide: processors reread those faster than bytes.
HAND = record_type(
    stake="i8",
    net="i8",
    total="u4",
    hard_total="u4",  # with every ace as 1
    has_ace="u4",
    cards="u4",
    first="u4",  # the values of the first two cards: for the dealer, the up and hole cards
    second="u4",
    status="u4",
    is_split="u4",
    first_move="u4",
    seat="u4",
    next="u4",  # the hand that plays after this one
    is_blackjack="?",
    is_charlie="?",
    opens_seat="?",  # it holds the seat's first bet
)

SEAT = record_type(
    bet="i8",  # whole chips; 0 sits the round out
    insurance="i8",
    insurance_net="i8",
    net="i8",
    player="u4",
    hands="u4",
)

# cards:  | burnt | discards | on the table | shuffled | not shuffled yet |
#         0    burnt    round_start       dealt      ready          shoe_size
SHOE = record_type(
    dealt="u4",
    ready="u4",
    round_start="u4",
    cut="u4",
    burnt="u4",
    rounds="u4",  # dealt from this shoe
    depletes="u4",  # 0 while cards are drawn independently
    ran_dry="?",
    counts_on_demand="?",  # where the counts below are seldom read, they are not kept up
    keeps_secrets="?",  # `at_deal` then tells nothing of hole cards that were never shown
    unseen=("i4", 10),  # by value, A to T: in the shoe, burnt or face down
    seen_red=("u1", 10),  # of the cards that are not unseen, the red ones
    never_shown=("i4", 10),  # those of them that were hole cards of earlier rounds
    at_deal=("i4", 10),  # the cards that this round's could have been
    has_chance_rng="?",
    is_given="?",
    given_unseen=("u1", 10),  # if given: the next shoe opens with only these cards left
    stacked_until="u2",  # the cards before this place did not come by chance
    dry_at="u2",  # if it ran dry: how many cards were then on the table
    stack_size="u2",
    stack_dealt="u2",
    number="i8",  # with `key`, this fixes the shoe's order
    key=("u8", 8),
    shuffling_rng=("u8", 4),
    chance_rng=("u8", 4),  # for all but the order of the cards, which so cannot depend on play
    cards=("u1", MOST_CARDS),
    holders=("u1", MOST_CARDS),  # for each card on the table, its hand or DEALER
    stack=("u1", limits.STACKED_CARDS),  # cards that a user wants dealt first
)


def _table_of(seats: int) -> np.dtype[np.void]:
    # What a step reads comes first, up to the shoe's cards, so that it can be fetched in one go.
    return record_type(
        phase="u4",  # BETTING, INSURING or PLAYING
        legal="u4",  # a bit for each legal action; none between rounds
        active="u4",  # the hand whose turn it is, or that played last
        hand_count="u4",
        seat_count="u4",
        hole_card="u1",
        hole_shown="?",
        dealer=HAND,
        chips=("i8", seats),  # by player, not counting what is staked
        seats=(SEAT, seats),
        hands=(HAND, seats * limits.HANDS_PER_SEAT),  # in the order in which they were opened
        rules=RULES,
        shoe=SHOE,
    )


TABLE = _table_of(limits.SEATS)
# For one player who bets on every round. It is smaller, and its code is faster.
LONE_TABLE = _table_of(1)

_SHUFFLES = {"random": RANDOM, "riffle_perfect": RIFFLE_PERFECT, "riffle_clumpy": RIFFLE_CLUMPY}
_SURRENDERS = {"none": NO_SURRENDER, "late": LATE, "early": EARLY, "early-ten": EARLY_TEN}
_TAKES = {
    "all": TAKES_ALL,
    "original": TAKES_ORIGINAL,
    "original-and-busted": TAKES_ORIGINAL_AND_BUSTED,
}
_DOUBLING_TOTALS = {"any": (0, 21), "9-11": (9, 11), "10-11": (10, 11), "none": (0, 0)}


def new_tables(
    rules: Rules, count: int = 1, players: Sequence[int] = (0,), kind: np.dtype[np.void] = TABLE
) -> Records:
    """Empty tables with a seat for each of `players`. Seed them before use."""
    tables = np.zeros(count, kind)
    set_tables(tables, rules, players)
    return tables


def set_tables(tables: Records, rules: Rules, players: Sequence[int] = (0,)) -> None:
    tables["rules"] = rules_record(rules)
    tables["seat_count"] = len(players)
    tables["seats"]["player"][:, : len(players)] = players
    tables["chips"] = BOTTOMLESS


def seed_table(tables: Records, index: Index, seed: int, first_shoe: int = 0) -> None:
    """Fix the order of all the table's shoes. The next round opens shoe number `first_shoe`."""
    _give_keys(tables, index, _key_of(seed), first_shoe)


def seed_tables(tables: Records, seeds: Mapping[int, int]) -> None:
    """As `seed_table`, for each index and its seed."""
    if seeds:
        _give_keys(tables, list(seeds), np.array([_key_of(seed) for seed in seeds.values()]), 0)


def _key_of(seed: int) -> NDArray[Any]:
    return np.random.SeedSequence(seed).generate_state(8, np.uint64)


def _give_keys(tables: Records, index: Index, keys: NDArray[Any], first_shoe: int) -> None:
    shoes = tables["shoe"]
    shoes["key"][index] = keys
    shoes["number"][index] = first_shoe - 1
    shoes["stack_size"][index] = shoes["stack_dealt"][index] = 0
    call_for_shuffle(tables, index)


def stack_cards(tables: Records, index: int, codes: Sequence[int]) -> None:
    """Have the next round open a new shoe, with these cards on top."""
    stack_next_cards(tables, index, codes)
    call_for_shuffle(tables, index)


def stack_next_cards(tables: Records, index: int, codes: Sequence[int]) -> None:
    """Have these dealt next, in the round that is under way."""
    shoes = tables["shoe"]
    shoes["stack"][index, : len(codes)] = codes
    shoes["stack_size"][index] = len(codes)
    shoes["stack_dealt"][index] = 0
    shoes["ready"][index] = shoes["dealt"][index]


def start_afresh(tables: Records, index: int) -> None:
    """After a change of rules: the next round opens a shoe of new cards."""
    every = int(tables["rules"]["new_cards_every"][index])
    tables["shoe"]["number"][index] += -(int(tables["shoe"]["number"][index]) + 1) % every
    stack_cards(tables, index, [])


def leave_cards(tables: Records, index: int, unseen: Sequence[int]) -> None:
    """Have the next round open a new shoe, of which all but these have been dealt and seen."""
    stack_cards(tables, index, [])
    tables["shoe"]["given_unseen"][index] = unseen
    tables["shoe"]["is_given"][index] = True


def call_for_shuffle(tables: Records, index: Index) -> None:
    shoes = tables["shoe"]
    shoes["cut"][index] = 0
    shoes["rounds"][index] = 1
    shoes["unseen"][index] = tables["rules"]["full_shoe"][index]
    shoes["seen_red"][index] = 0


def in_hundredths(chips: object) -> int:
    if chips == math.inf:
        return BOTTOMLESS
    amount = parse_money(chips, "chips", 0, limits.CHIPS)
    hundredths = round(amount * CHIP)
    if amount != hundredths / CHIP:
        raise InputError(f"Chips are kept in hundredths, so {amount} is too fine.")
    return hundredths


def in_chips(hundredths: int) -> float:
    return math.inf if hundredths > BOTTOMLESS // 2 else hundredths / CHIP


@lru_cache(maxsize=64)
def rules_record(rules: Rules) -> Records:
    lowest_cut, highest_cut = rules.cut_range
    doubling = _DOUBLING_TOTALS[rules.double_on]
    encoded = {
        "full_shoe": full_shoe(rules.decks),
        "shoe_size": 0 if rules.is_infinite else 52 * rules.decks,
        "lowest_cut": lowest_cut,
        "highest_cut": highest_cut,
        "shuffle": _SHUFFLES[rules.shuffle],
        "dealer_draws_by_chance": bool(rules.dealer_draws),
        "dealer_draws": [rules.dealer_draws.get(total, -1) for total in range(16, 21)],
        "surrender": _SURRENDERS[rules.surrender],
        "dealer_blackjack_takes": _TAKES[rules.dealer_blackjack_takes],
        "highest_to_play": 21 if rules.may_hit_21 else 20,
        "dealer_blackjack_beats_21": rules.blackjack_beats_21 == "both",
        "player_blackjack_beats_21": rules.blackjack_beats_21 != "neither",
        "insures_against": ACE if rules.insurance else 0,
        "charlie": rules.charlie or NONE,
        "lowest_double": doubling[0],
        "highest_double": doubling[1],
        "blackjack_payout": round(rules.blackjack_payout * CHIP),
        "max_bet": rules.max_bet or limits.BET,
    }
    record = np.zeros(1, RULES)
    for name in RULES.names or ():
        record[name] = encoded[name] if name in encoded else getattr(rules, name)
    return read_only(record)


# Who sits where. At a LONE_TABLE, the compiler knows each answer and works nothing out.


@inlined
def is_lone(table: Record) -> bool:
    return len(table.seats) == 1


@inlined
def seat_count(table: Record) -> int:
    return 1 if is_lone(table) else int64(table.seat_count)


@inlined
def seat_of(table: Record, hand: Record) -> Record:
    return table.seats[unsigned(0 if is_lone(table) else hand.seat)]


@inlined
def player_of(table: Record, hand: Record) -> int:
    return unsigned(0 if is_lone(table) else seat_of(table, hand).player)
