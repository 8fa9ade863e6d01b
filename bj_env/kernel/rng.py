"""xoshiro256++ (Blackman and Vigna), with its state kept in the table's record."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.jit.compiling import inlined, int64

Words = NDArray[np.uint64]
Four = tuple[int, int, int, int]
Word = Any  # a 64-bit unsigned integer
State = tuple[Word, Word, Word, Word]

_U = np.uint64
_GOLDEN_RATIO = _U(0x9E3779B97F4A7C15)
_POINT = _U(54)
_ONE = _U(2**54)
_FRACTION = _U(2**54 - 1)
_MOST_OUTCOMES = _U(2**40)


@inlined
def derive(key: Word, number: int) -> Word:
    """Output `number` of SplitMix64 from `key`: a seed that needs none of the earlier ones."""
    word = key + _U(number) * _GOLDEN_RATIO
    word = (word ^ word >> _U(30)) * _U(0xBF58476D1CE4E5B9)
    word = (word ^ word >> _U(27)) * _U(0x94D049BB133111EB)
    return word ^ word >> _U(31)


@inlined
def load(words: Words) -> State:
    """A loop that draws many numbers holds the state itself, which saves going through memory."""
    return words[0], words[1], words[2], words[3]


@inlined
def store(words: Words, state: State) -> None:
    words[0], words[1], words[2], words[3] = state


@inlined
def advanced(state: State) -> tuple[Word, State]:
    """A random word, and the state after it."""
    a, b, c, d = state
    word = ((a + d) << _U(23) | (a + d) >> _U(41)) + a
    c ^= a
    d ^= b
    return word, (a ^ d, b ^ c, c ^ b << _U(17), d << _U(45) | d >> _U(19))


@inlined
def next_word(words: Words) -> Word:
    word, state = advanced(load(words))
    store(words, state)
    return word


@inlined
def below(words: Words, bound: int) -> int:
    """A whole number from 0 to `bound` - 1, without bias."""
    while True:
        draws, is_fair = four_below(next_word(words), (int64(bound), int64(1), int64(1), int64(1)))
        if is_fair:
            return draws[0]


@inlined
def four_below(word: Word, bounds: Four) -> tuple[Four, bool]:
    """Four independent draws, for bounds up to 1,000. Rarely they are not fair: try a new word.

    This is Lemire's method, batched as by Brackett-Rozinsky and Lemire. The word is a fraction of
    54 bits. Each product's whole part is a draw, and its fraction goes on to the next.
    """
    a = (word & _FRACTION) * _U(bounds[0])
    b = (a & _FRACTION) * _U(bounds[1])
    c = (b & _FRACTION) * _U(bounds[2])
    d = (c & _FRACTION) * _U(bounds[3])
    draws = int64(a >> _POINT), int64(b >> _POINT), int64(c >> _POINT), int64(d >> _POINT)
    if d & _FRACTION >= _MOST_OUTCOMES:  # nearly always, and it saves a division
        return draws, True
    return draws, d & _FRACTION >= _ONE % _U(bounds[0] * bounds[1] * bounds[2] * bounds[3])


@inlined
def uniform(words: Words) -> float:
    return float(next_word(words) >> _U(11)) / 2.0**53
