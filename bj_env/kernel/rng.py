"""xoshiro256++ (Blackman and Vigna), with its state kept in the table's record."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import inlined, wide

Words = NDArray[np.uint64]
Word = Any  # a 64-bit unsigned integer

_U = np.uint64
_GOLDEN_RATIO = _U(0x9E3779B97F4A7C15)
_LOW_HALF = _U(0xFFFFFFFF)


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
def two_below(state: Words, bound: int, other_bound: int) -> tuple[int, int]:
    """Two independent whole numbers, each from 0 to its bound less 1, without bias.

    This is Lemire's method, batched as by Brackett-Rozinsky and Lemire.
    """
    outcomes = _U(bound * other_bound)
    while True:
        first = (next_word(state) >> _U(32)) * _U(bound)
        second = (first & _LOW_HALF) * _U(other_bound)
        remainder = second & _LOW_HALF
        if remainder >= outcomes or remainder >= _U(2**32) % outcomes:
            return wide(first >> _U(32)), wide(second >> _U(32))


@inlined
def below(state: Words, bound: int) -> int:
    return two_below(state, bound, wide(1))[0]


@inlined
def uniform(state: Words) -> float:
    return float(next_word(state) >> _U(11)) / 2.0**53
