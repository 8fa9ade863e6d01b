"""The layout of observations, and how to read one back. docs/settings.md has the table."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, INSURE, MOVES, SURRENDER
from bj_env.rules.cards import ONE_DECK, VALUES, value_name
from bj_env.rules.decisions import (
    DOUBLING,
    FEWEST_CARDS,
    HAND_SIZES,
    IN_SPLIT,
    INSURANCE,
    MASKS,
    NO_HAND,
    NO_HIT,
    PAIR_ROW,
    ROW,
    ROW_IS_SOFT,
    ROW_PAIR,
    ROW_TOTAL,
    STATES,
    SURRENDERING,
    UP,
    HandState,
    hand_state_at,
    state_index_of,
    total_row,
)


def rule_features(rules: Rules) -> NDArray[np.float32]:
    """docs/libraries.md lists them."""
    usual_draws = {16: 1.0, 17: 0.0, 18: 0.0, 19: 0.0, 20: 0.0}
    features = [
        1 / rules.decks,
        np.mean(rules.cut_range) / (52 * rules.decks),
        rules.hit_soft_17,
        *(usual_draws | dict(rules.dealer_draws)).values(),
        rules.dealer_peeks,
        *(rules.dealer_blackjack_takes == each for each in ("original", "original-and-busted")),
        rules.dealer_wins_blackjack_tie,
        rules.blackjack_payout / 3,
        *(rules.blackjack_beats_21 == each for each in ("player", "neither")),
        rules.may_hit_21,
        *(rules.double_on == each for each in ("any", "9-11", "10-11")),
        rules.double_on_any_cards,
        rules.double_after_split,
        rules.max_hands / limits.HANDS_PER_SEAT,
        rules.resplit_aces,
        rules.hit_split_aces,
        *(rules.surrender == each for each in ("late", "early", "early-ten")),
        rules.insurance,
        5 / rules.charlie if rules.charlie else 0,
    ]
    return np.array(features, np.float32)


RULE_FEATURES = len(rule_features(Rules()))


# Where each part of a one-hot observation starts.
TOTAL = 0
SOFT = 19
PAIR = 20
UP_CARD = 30
SPLIT_HAND = 40
LEGAL = 41
HAND_FEATURES = LEGAL + MOVES
# The Shoe and Bankroll envs go on with these, then the true count if asked, then chips and rounds.
IS_BETTING = HAND_FEATURES
BET = HAND_FEATURES + 1
UNSEEN = HAND_FEATURES + 2
SHOE_LEFT = UNSEEN + 10
SHOE_FEATURES = SHOE_LEFT + 1
# What a "cards" observation holds in their place.
SHOWN = UNSEEN
IS_NEW_SHOE = SHOE_LEFT

BANKROLL_FEATURES = 2
LONGEST_TEXT = 4_000

COUNT_SCALE = 10  # a one-hot observation holds the true count over this
HIGHEST_COUNT = 10  # a discrete one holds it floored, from minus this to this
COUNT_BUCKETS = 2 * HIGHEST_COUNT + 1

# Under a Charlie, a one-hot observation ends with the number of cards. A discrete one starts above
# all the others, so that any observation can be read back without knowing its rules.
CARD_FEATURES = HAND_SIZES
WITH_CARDS = (NO_HAND + 1) * COUNT_BUCKETS

# Bankroll's discrete observations come above those, in three ranges: for a bet, a hand, and a hand
# under a Charlie. One is its range's start + Shoe's number + the stride * the stack's level.
STACK_LEVELS = 1_000
STACK_STRIDES = np.array([COUNT_BUCKETS, WITH_CARDS, WITH_CARDS * (1 + HAND_SIZES)])
STACK_STARTS = STACK_STRIDES[-1] + STACK_LEVELS * (STACK_STRIDES.cumsum() - STACK_STRIDES)


def stack_level(observations: Any) -> Any:
    """Of Bankroll's discrete observations."""
    return _stack_parts(observations)[0]


def without_stack(observations: Any) -> Any:
    """Bankroll's discrete observations, as the Shoe env would give them."""
    return _stack_parts(observations)[1]


def _stack_parts(observations: Any) -> tuple[Any, Any]:
    """The stack's level, and the Shoe env's observation."""
    kind = STACK_STARTS.searchsorted(observations, "right") - 1
    level, rest = np.divmod(observations - STACK_STARTS[kind], STACK_STRIDES[kind])
    return level, np.where(kind, rest, NO_HAND + (NO_HAND + 1) * rest)


def _holds_a_stack(observation: NDArray[Any]) -> bool:
    is_number = observation.size == 1 and observation.dtype.kind in "iu"
    return is_number and bool(observation.item() >= STACK_STARTS[0])


def _one_hot() -> NDArray[np.float32]:
    features = np.zeros((STATES + 1, HAND_FEATURES), np.float32)
    each = np.arange(STATES)
    features[each, TOTAL + ROW_TOTAL[ROW] - 4] = 1
    features[each, SOFT] = ROW_IS_SOFT[ROW]
    features[each, PAIR:UP_CARD] = ROW_PAIR[ROW, None] == np.array(VALUES)
    features[each, UP_CARD + UP - 1] = 1
    features[each, SPLIT_HAND] = IN_SPLIT
    features[each, LEGAL:] = MASKS
    return features


ONE_HOT = read_only(_one_hot())  # [state, feature]; all zero for NO_HAND


def decode_observation(observation: ArrayLike) -> HandState | None:
    """Read the hand out of an observation.

    Args:
        observation: One, from any of our envs. For a `markov` one, use the env's `decode_state`.

    Returns:
        None if a bet is due. Otherwise a record of `total` (22 for any bust), `soft`, `pair` (the
        value of one that may be split), `up` (1 for an ace), `in_split`, `legal_actions`, and under
        a Charlie, `cards`.

    Raises:
        InputError: It is no observation of ours.

    Examples:
        >>> decode_observation((13, 2, 1)).soft
        True
    """
    if _is_classic(observation):
        total, up, soft = np.asarray(observation).tolist()
        action_set = NO_HIT if total > 21 else 0
        return hand_state_at(state_index_of(total_row(total, soft), up, 0, action_set))
    state_index, cards = state_and_size_of(observation)
    return None if state_index == NO_HAND else hand_state_at(state_index, cards)


def state_and_size_of(observation: ArrayLike) -> tuple[int, int | None]:
    """The state index in a one-hot or discrete observation, and any number of cards."""
    features, cards = _without_cards(np.asarray(observation))
    return _state_in(features), cards


def describe_observation(observation: ArrayLike) -> str:
    """Put an observation into words.

    Args:
        observation: One, from any of our envs. For a `markov` one, use the env's `decode_state`.

    Returns:
        Such as "soft 18 v 9: stand, hit, double".

    Raises:
        InputError: It is no observation of ours.
    """
    if isinstance(observation, str):
        return observation
    parts = [str(decode_observation(observation) or "place a bet")]
    features = _without_cards(np.asarray(observation))[0]
    if features.size == 1:
        bucket = int(features.item()) // (NO_HAND + 1)
        count = (bucket + HIGHEST_COUNT) % COUNT_BUCKETS - HIGHEST_COUNT
        if count:
            parts += [f"true count {count:+d}"]
        if _holds_a_stack(np.asarray(observation)):
            parts.append(f"stack level {stack_level(np.asarray(observation).item())}")
    elif features.size >= SHOE_FEATURES:
        parts.append(_about_the_shoe(features))
        extra = features[SHOE_FEATURES:].tolist()
        if len(extra) in (1, 1 + BANKROLL_FEATURES):
            parts.append(f"true count {extra.pop(0) * COUNT_SCALE:+.1f}")
        if extra:
            parts.append(f"{extra[0]:.0%} of the first chips; {extra[1]:.0%} of the rounds left")
    return "; ".join(parts)


def _about_the_shoe(features: NDArray[Any]) -> str:
    by_value = features[UNSEEN:SHOE_LEFT]
    mean_share = np.average(by_value, weights=ONE_DECK)
    if by_value.any() and by_value.max() <= 1 and abs(mean_share - features[SHOE_LEFT]) < 1e-5:
        shares = (f"{value_name(value)} {by_value[value - 1]:.0%}" for value in VALUES)
        return f"unseen: {', '.join(shares)}"
    shown = " ".join(map(value_name, np.repeat(VALUES, by_value.astype(int)))) or "no cards"
    return f"shown: {shown}; the shoe is new" if features[IS_NEW_SHOE] else f"shown: {shown}"


def _is_classic(observation: ArrayLike) -> bool:
    parts = np.asarray(observation)
    if parts.shape != (3,) or parts.dtype.kind not in "iu":
        return False
    total, up, soft = parts.tolist()
    return up in VALUES and soft in (0, 1) and total in (range(12, 22) if soft else range(4, 32))


def _without_cards(features: NDArray[Any]) -> tuple[NDArray[Any], int | None]:
    """The observation without its rules and its number of cards, and that number."""
    features = _stack_parts(features)[1] if _holds_a_stack(features) else features
    if features.size == 1 and features.dtype.kind in "iu" and features.item() >= WITH_CARDS:
        rest, state_index = divmod(features.item() - WITH_CARDS, NO_HAND + 1)
        count, size_index = divmod(rest, HAND_SIZES)
        return np.asarray(state_index + (NO_HAND + 1) * count), size_index + FEWEST_CARDS
    if features.ndim == 1 and features.size >= HAND_FEATURES + CARD_FEATURES + RULE_FEATURES:
        features = features[:-RULE_FEATURES]
    size = features.size - CARD_FEATURES
    if features.ndim == 1 and (size == HAND_FEATURES or size >= SHOE_FEATURES):
        return features[:size], int(features[size:].argmax()) + FEWEST_CARDS
    return features, None


def _state_in(features: NDArray[np.generic]) -> int:
    if features.size == 1 and features.dtype.kind in "iu":
        if 0 <= features.item() < COUNT_BUCKETS * (NO_HAND + 1):
            return int(features.item()) % (NO_HAND + 1)
    elif features.ndim == 1 and features.dtype.kind in "fiu" and features.size >= HAND_FEATURES:
        if features.size >= SHOE_FEATURES and features[IS_BETTING] == 1:
            return NO_HAND
        number = _nearest_state(features[:HAND_FEATURES] > 0)  # type: ignore[operator]
        if 0 <= number < STATES and (ONE_HOT[number] == features[:HAND_FEATURES]).all():
            return number
    raise InputError("That is not one observation from a Blackjack env.")


def _nearest_state(is_set: NDArray[np.bool_]) -> int:
    legal = is_set[LEGAL:]
    pair = is_set[PAIR:UP_CARD]
    row = total_row(4 + int(is_set[TOTAL:SOFT].argmax()), bool(is_set[SOFT]))
    if pair.any():
        row = PAIR_ROW + 1 + int(pair.argmax())
    action_set = DOUBLING * int(legal[DOUBLE]) + SURRENDERING * int(legal[SURRENDER])
    if not legal[HIT]:
        action_set = INSURANCE if legal[INSURE] else NO_HIT
    up = 1 + int(is_set[UP_CARD:SPLIT_HAND].argmax())
    return int(state_index_of(row, up, int(is_set[SPLIT_HAND]), action_set))
