"""Turns the kernel's records of final hands into the rows of the two logs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.kernel.state import CHIP, NONE, Records
from bj_env.rules import Rules
from bj_env.rules.cards import ACE, TEN, hand_total
from bj_env.strategy.arrays import COUNTS

HAND_HEADER = (
    "index,dealer_up,player,move,outcome,dealer_outcome,dealer_card,dealer_bj,is_split,orig_hand,"
    "shuffle,shoe,round,bet,net,true_count"
)
SHOE_HEADER = (
    "index,player_win,player_loss,push,total_hands,win_pct,win_push,win_push_pct,doubles_won,"
    "doubles_lost,doubles_won_pct,player_bj,dealer_bj,dealer_high_card,dealer_low_card,dealer_bust,"
    "dealer_draw,dealer_stand,dealer_bust_pct,dealer_draw_pct,dealer_stand_pct,dealer_avg_hand,"
    "num_of_shuffles,shuffle_method,num_of_splits,double,dealer_ten_up,dealer_drew_21,rounds,"
    "wagered,net"
)


def _card_name(value: int) -> str:
    return "A" if value == ACE else str(value)


def _hand_name(first: int, second: int) -> str:
    total, soft = hand_total([first, second])
    if first == second:
        return f"pair {_card_name(first)}"
    return f"soft {total}" if soft else str(total)


_VALUES = range(TEN + 1)
_UP_NAMES = np.array([_card_name(value) for value in _VALUES], object)
_UP_KINDS = np.array(["low" if 2 <= value <= 6 else "high" for value in _VALUES], object)
_HAND_NAMES = np.array([[_hand_name(a, b) for b in _VALUES] for a in _VALUES], object)
_MOVE_NAMES = np.array([str(move) for move in range(NONE)] + [""], object)
_OUTCOMES = np.array(["push", "win", "loss"], object)  # by the sign of the net
_DEALER_OUTCOMES = np.array(["stand", "draw", "bust"], object)
_TRUTHS = np.array(["False", "True"], object)
_STOOD, _DREW, _BUST = range(3)


def hand_rows(hands: Records, rules: Rules, first_shoe: int, first_index: int = 0) -> str:
    """Shoe 0 is logged as `first_shoe`. The first hand is number `first_index` of its shoe."""
    starts = _shoe_starts(hands)
    sizes = np.diff(starts, append=len(hands))
    index = np.arange(len(hands)) - np.repeat(starts, sizes)
    index[: sizes[0]] += first_index
    first = hands["first"]
    is_split = hands["is_split"]
    return _lines(
        _numbers(index),
        _UP_NAMES[hands["up"]],
        _HAND_NAMES[first, hands["second"]],
        _MOVE_NAMES[hands["first_move"]],
        _OUTCOMES[np.sign(hands["hand_net"])],
        _DEALER_OUTCOMES[_dealer_outcomes(hands)],
        _UP_KINDS[hands["up"]],
        _TRUTHS[hands["dealer_blackjack"].astype(int)],
        _TRUTHS[is_split.astype(int)],
        np.where(is_split, _HAND_NAMES[first, first], "0"),
        [rules.shuffle] * len(hands),
        _numbers(hands["shoe"] + first_shoe),
        _numbers(hands["round"]),
        _numbers(hands["bet"]),
        _numbers(hands["net"] / CHIP),
        _numbers(COUNTS[hands["count"]]),
    )


def shoe_rows(hands: Records, rules: Rules, first_shoe: int) -> str:
    starts = _shoe_starts(hands)

    def total(values: NDArray[Any]) -> NDArray[np.int64]:
        return np.add.reduceat(values, starts, dtype=np.int64)

    def share(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(part / np.where(whole, whole, np.nan)).round(6)

    won = hands["hand_net"] > 0
    lost = hands["hand_net"] < 0
    doubled = hands["is_doubled"]
    count = np.diff(starts, append=len(hands))
    wins = total(won)
    losses = total(lost)
    doubles_won = total(doubled & won)
    doubles_lost = total(doubled & lost)
    opens_round = np.diff(hands["round"], prepend=-1) != 0
    opens_round[starts] = True
    low_cards = total(_UP_KINDS[hands["up"]] == "low")
    dealer = _dealer_outcomes(hands)
    dealer_total = hands["dealer_total"]
    endings = [total(dealer == ending) for ending in (_BUST, _DREW, _STOOD)]
    shoes = hands["shoe"][starts]
    before_shuffle = (
        shoes + first_shoe,
        wins,
        losses,
        count - wins - losses,
        count,
        share(wins, count),
        count - losses,
        share(count - losses, count),
        doubles_won,
        doubles_lost,
        share(doubles_won, doubles_won + doubles_lost),
        total(hands["is_blackjack"]),
        total(hands["dealer_blackjack"] & opens_round),
        count - low_cards,
        low_cards,
        *endings,
        *(share(ending, count) for ending in endings),
        share(total(dealer_total * (dealer_total < 21)), total(dealer_total < 21)),
        shoes % rules.new_cards_every + 1,
    )
    after_shuffle = (
        total(~hands["opens_seat"]),
        total(doubled),
        total(hands["up"] == TEN),
        total((dealer == _DREW) & (dealer_total == 21)),
        total(opens_round),
        total(hands["bet"] * hands["opens_seat"]),
        total(hands["net"]) / CHIP,
    )
    shuffle = [rules.shuffle] * len(starts)
    return _lines(*map(_numbers, before_shuffle), shuffle, *map(_numbers, after_shuffle))


def _shoe_starts(hands: Records) -> NDArray[np.int64]:
    return np.flatnonzero(np.diff(hands["shoe"], prepend=-1))


def _dealer_outcomes(hands: Records) -> NDArray[np.int64]:
    drew = np.where(hands["dealer_cards"] > 2, _DREW, _STOOD)
    return np.where(hands["dealer_total"] > 21, _BUST, drew)


def _numbers(column: NDArray[Any]) -> NDArray[Any]:
    """As text, which is empty for NaN. A column has few distinct values, so format each once."""
    values, places = np.unique(column, return_inverse=True)
    texts = [str(value).removesuffix(".0").replace("nan", "") for value in values.tolist()]
    return np.array(texts, object)[places]


def _lines(*columns: Iterable[str]) -> str:
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"
