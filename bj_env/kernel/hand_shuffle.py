"""A dealer's shuffle of six decks by hand. docs/rules.md describes each step."""

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.compiling import compiled, inlined, int64
from bj_env.kernel.rng import Words, below

Pile = NDArray[np.uint8]  # top card first

SHOE_SIZE = 312
GRAB = 39
_STRIP_PACKET = 16
_WASH_PACKET = 8
_WASH_PACKETS = 13  # in two decks

_FIRST_CLUMPS = np.array([12, 10, 8, 2, 2, 2, 1, 1, 1], np.uint8)
_SECOND_CLUMPS = np.array([12, 10, 6, 4, 2, 2, 1, 1, 1], np.uint8)
_CLUMPS = 9

# The grabs L2, R2, L3, R3, L4, R4, as positions in the shoe, in grabs from the top.
_LATER_GRABS = np.array([1, 5, 2, 6, 3, 7])
# Where the bottom halves of blocks B1 to B6 end up, in grabs from the top. B7 goes on top.
_RESTING_PLACES = np.array([4, 5, 3, 6, 2, 7])


@compiled
def wash(cards: Pile, rng: Words) -> None:
    """Cut each two decks into packets, and shuffle the packets."""
    for start in range(0, SHOE_SIZE, _WASH_PACKET * _WASH_PACKETS):
        for packet in range(_WASH_PACKETS):
            other = packet + below(rng, _WASH_PACKETS - packet)
            for offset in range(start, start + _WASH_PACKET):
                swap(cards, offset + packet * _WASH_PACKET, offset + other * _WASH_PACKET)


@compiled
def shuffle_by_hand(cards: Pile, scratch: Pile, clumpy: bool, rng: Words) -> None:
    old = scratch[:SHOE_SIZE]
    block = scratch[SHOE_SIZE:]
    spare = scratch[SHOE_SIZE + 2 * GRAB :]
    _copy(cards, old, SHOE_SIZE)
    _pass(old, old[4 * GRAB :], block, spare, clumpy, rng)
    for step in range(len(_LATER_GRABS)):
        _copy(block[GRAB:], cards[_RESTING_PLACES[step] * GRAB :], GRAB)
        _pass(old[_LATER_GRABS[step] * GRAB :], block, block, spare, clumpy, rng)
    _copy(block, cards, 2 * GRAB)


@compiled
def _pass(first: Pile, second: Pile, block: Pile, spare: Pile, clumpy: bool, rng: Words) -> None:
    """Riffle, strip, halve and riffle the top grab of each pile into `block`."""
    riffled = spare
    stripped = spare[2 * GRAB :]
    clumps = spare[4 * GRAB :]
    _riffle(first, second, riffled, clumps, clumpy, rng)
    for start in range(0, 2 * GRAB, _STRIP_PACKET):
        end = min(start + _STRIP_PACKET, 2 * GRAB)
        _copy(riffled[start:], stripped[2 * GRAB - end :], end - start)
    _riffle(stripped, stripped[GRAB:], block, clumps, clumpy, rng)


@compiled
def _riffle(first: Pile, second: Pile, out: Pile, clumps: Pile, clumpy: bool, rng: Words) -> None:
    if clumpy:
        for i in range(_CLUMPS):
            clumps[i] = _FIRST_CLUMPS[i]
            clumps[_CLUMPS + i] = _SECOND_CLUMPS[i]
            swap(clumps, i, below(rng, i + 1))
            swap(clumps, _CLUMPS + i, _CLUMPS + below(rng, i + 1))
    from_first = from_second = 0
    for i in range(_CLUMPS if clumpy else GRAB):
        for _ in range(clumps[i] if clumpy else 1):
            out[from_first + from_second] = first[from_first]
            from_first += 1
        for _ in range(clumps[_CLUMPS + i] if clumpy else 1):
            out[from_first + from_second] = second[from_second]
            from_second += 1


@inlined
def swap(cards: Pile, one: int, other: int) -> None:
    i = np.uint64(one)
    j = np.uint64(other)
    cards[i], cards[j] = cards[j], cards[i]


@inlined
def _copy(source: Pile, target: Pile, count: int) -> None:
    for i in range(int64(count)):
        target[i] = source[i]
