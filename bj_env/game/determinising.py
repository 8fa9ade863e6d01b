"""Deals every hidden card of a table anew, so that a copy tells a planner nothing of the future."""

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers import stepwise
from bj_env.kernel.state import DEALER, Record, Records
from bj_env.rules.actions import INSURING
from bj_env.rules.cards import ACE, BY_CODE, NEW_DECK, TEN, hand_total

_VALUE_OF = np.array([BY_CODE[code].value if code in BY_CODE else 0 for code in range(256)])
_CODES = np.array([card.code for card in NEW_DECK], np.uint8)


def determinise(tables: Records, rng: np.random.Generator) -> None:
    """For one table. What a view shows of it stays as it is."""
    table = tables[0]
    is_due = stepwise.needs_shuffle(tables)
    shoe = table["shoe"]
    size = int(table["rules"]["shoe_size"])
    for name in ("key", "shuffling_rng"):
        shoe[name] = rng.integers(0, 2**64, len(shoe[name]), np.uint64)
    shoe["stack_size"] = shoe["stack_dealt"] = shoe["has_chance_rng"] = 0
    if not shoe["cards"][0] and not table["hand_count"]:  # no shoe has been opened yet
        return

    hole = _hidden_hole_card(table)
    if shoe["depletes"]:
        earlier = _earlier_hole_cards(table, hole)
        places = [*hole, *earlier, *range(shoe["burnt"]), *range(shoe["dealt"], size)]
        cards = rng.permutation(shoe["cards"][places])
        if hole:  # any card that it may be, with the rest in any order
            pick = rng.choice(np.flatnonzero(_may_be_in_the_hole(table, cards)))
            cards = np.append(cards[pick], rng.permutation(np.delete(cards, pick)))
        shoe["cards"][places] = cards
        shoe["ready"] = size
        never_shown = earlier if table["legal"] else hole + earlier
        shoe["never_shown"] = np.bincount(_VALUE_OF[shoe["cards"][never_shown]], minlength=11)[1:]
    else:
        shoe["cards"][hole] = rng.choice(_CODES[_may_be_in_the_hole(table, _CODES)])
        shoe["ready"] = shoe["dealt"]
    if hole:
        table["hole_card"] = shoe["cards"][hole[0]]
        _set_hole_card(table["dealer"], int(_VALUE_OF[shoe["cards"][hole[0]]]))
    if table["legal"] and shoe["depletes"] and not (shoe["ran_dry"] or shoe["keeps_secrets"]):
        on_table = _VALUE_OF[shoe["cards"][shoe["round_start"] : size]]
        could_come = np.append(on_table, _VALUE_OF[shoe["cards"][: shoe["burnt"]]])
        shoe["at_deal"] = np.bincount(could_come, minlength=11)[1:]
    if not is_due and not shoe["ran_dry"]:
        _move_the_cut_card(table, rng)


def _hidden_hole_card(table: Record) -> list[int]:
    """Its place in the shoe, if there is one."""
    shoe = table["shoe"]
    if not table["hand_count"] or table["hole_shown"]:
        return []
    holders = shoe["holders"][shoe["round_start"] : shoe["dealt"]]
    return [int(shoe["round_start"] + np.flatnonzero(holders == DEALER)[1])]


def _earlier_hole_cards(table: Record, hole: list[int]) -> list[int]:
    """Places of discards that can stand for the hole cards that were never shown."""
    shoe = table["shoe"]
    if shoe["ran_dry"]:
        return []
    counts = shoe["never_shown"].copy()
    if hole and not table["legal"]:
        counts[table["dealer"]["second"] - 1] -= 1
    values = _VALUE_OF[shoe["cards"][shoe["burnt"] : shoe["round_start"]]]
    places = (np.flatnonzero(values == value)[:count] for value, count in enumerate(counts, ACE))
    return [int(shoe["burnt"] + place) for each in places for place in each]


def _may_be_in_the_hole(table: Record, codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    has_peeked = table["rules"]["dealer_peeks"] and table["phase"] != INSURING
    makes_blackjack = {ACE: TEN, TEN: ACE}.get(int(table["dealer"]["first"]), 0)
    return np.asarray(_VALUE_OF[codes] != (makes_blackjack if has_peeked else 0))


def _set_hole_card(dealer: Record, value: int) -> None:
    cards = [int(dealer["first"]), value]
    dealer["second"] = value
    dealer["has_ace"] = ACE in cards
    dealer["hard_total"] = sum(cards)
    dealer["total"] = hand_total(cards)[0]
    dealer["is_blackjack"] = dealer["total"] == 21


def _move_the_cut_card(table: Record, rng: np.random.Generator) -> None:
    """Anywhere in its range that has not come out."""
    rules = table["rules"]
    shoe = table["shoe"]
    lowest = max(int(rules["lowest_cut"]), int(shoe["dealt"]) + 1)
    if lowest <= rules["highest_cut"]:
        shoe["cut"] = rng.integers(lowest, int(rules["highest_cut"]) + 1)
