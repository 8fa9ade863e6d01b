"""xoshiro256++ (Blackman and Vigna), with its state kept in the table's record."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import inlined, int64

Words = NDArray[np.uint64]
Four = tuple[int, int, int, int]
Word = Any  # a 64-bit unsigned integer

_U = np.uint64
_GOLDEN_RATIO = _U(0x9E3779B97F4A7C15)
_POINT, _ONE, _FRACTION = _U(54), _U(2**54), _U(2**54 - 1)


@inlined
def derive(key: Word, number: int) -> Word:
    """Output `number` of SplitMix64 from `key`: a seed that needs none of the earlier ones."""
    word = key + _U(number) * _GOLDEN_RATIO
    word = (word ^ word >> _U(30)) * _U(0xBF58476D1CE4E5B9)
    word = (word ^ word >> _U(27)) * _U(0x94D049BB133111EB)
    return word ^ word >> _U(31)


@inlined
def next_word(state: Words) -> Word:
    a, b, c, d = state[0], state[1], state[2], state[3]
    result = ((a + d) << _U(23) | (a + d) >> _U(41)) + a
    c ^= a
    d ^= b
    state[0] = a ^ d
    state[1] = b ^ c
    state[2] = c ^ b << _U(17)
    state[3] = d << _U(45) | d >> _U(19)
    return result


@inlined
def below(state: Words, bound: int) -> int:
    """A whole number from 0 to `bound` - 1, without bias."""
    return four_below(state, (int64(bound), int64(1), int64(1), int64(1)))[0]


@inlined
def four_below(state: Words, bounds: Four) -> Four:
    """Four independent draws from one word, for bounds up to 1,000.

    This is Lemire's method, batched as by Brackett-Rozinsky and Lemire. The word is a fraction of
    54 bits. Each product's whole part is a draw, and its fraction goes on to the next.
    """
    outcomes = _U(bounds[0] * bounds[1] * bounds[2] * bounds[3])
    while True:
        a = (next_word(state) & _FRACTION) * _U(bounds[0])
        b = (a & _FRACTION) * _U(bounds[1])
        c = (b & _FRACTION) * _U(bounds[2])
        d = (c & _FRACTION) * _U(bounds[3])
        if d & _FRACTION >= outcomes or d & _FRACTION >= _ONE % outcomes:
            return int64(a >> _POINT), int64(b >> _POINT), int64(c >> _POINT), int64(d >> _POINT)


@inlined
def uniform(state: Words) -> float:
    return float(next_word(state) >> _U(11)) / 2.0**53
