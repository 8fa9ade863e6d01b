"""Tells a log with a row for each step or decision, which would be misread as one of hands."""

from collections.abc import Callable, Mapping

import pandas as pd

from bj_env.text.parsing import tidy
from bj_env.text.sheets import in_english, is_figure

_DONE_COLUMNS = ("done", "is_done", "terminated", "terminal", "is_terminal")
_HAND_ID_COLUMNS = ("episode", "episode_id", "episode_no", "ep", "hand_id", "hand_no")
_FEWEST_TELLING_ROWS = 5  # fewer may all be followed by the same up card by chance
_FEWEST_ROWS_TO_COMPARE = 20
_TELLING_GAP = 0.45  # between two shares: it is about 0 in a log of hands, and 0.7 in one of steps


def sign_of_steps(columns: Mapping[str, pd.Series]) -> str | None:
    """What shows that hands span several rows, or None. `columns` are the cells, by our names."""
    for name in _DONE_COLUMNS:
        if name in columns and _where(columns[name], _is_false).any():
            return f"its column {name} is sometimes false"

    has_no_outcome = _where(columns["outcome"], lambda text: not text)
    pays_nothing = _where(columns["outcome"], _is_zero)
    hits = (
        _where(columns["move"], lambda text: text in ("1", "hit")) if "move" in columns else False
    )
    same_up_card_follows = _is_repeated_below(columns["dealer_up"])
    for name in _HAND_ID_COLUMNS:
        if name in columns:
            goes_on = _is_repeated_below(columns[name]) & same_up_card_follows
            if goes_on.any() and (has_no_outcome | pays_nothing | hits)[goes_on].all():
                return f"one {name} spans several rows"

    is_grouped_by_up_card = same_up_card_follows[~(has_no_outcome | pays_nothing)].mean() > 0.75
    if is_grouped_by_up_card:  # as when it is sorted, and then the order of its rows tells nothing
        return None
    is_unfinished = has_no_outcome | (pays_nothing & hits)
    if is_unfinished.sum() >= _FEWEST_TELLING_ROWS and same_up_card_follows[is_unfinished].all():
        return "each row without a result goes on in the next"
    if _keeps_the_up_card(has_no_outcome | pays_nothing, same_up_card_follows):
        return "rows that pay nothing go on in the next, with the same dealer's card"
    return None


def _keeps_the_up_card(is_unpaid: pd.Series, same_up_card_follows: pd.Series) -> bool:
    """A push is no likelier than a win to be followed by the same up card. A hit is."""
    after_unpaid = same_up_card_follows[is_unpaid]
    after_paid = same_up_card_follows[~is_unpaid]
    if min(len(after_unpaid), len(after_paid)) < _FEWEST_ROWS_TO_COMPARE:
        return False
    return bool(after_unpaid.mean() - after_paid.mean() > _TELLING_GAP)


def _where(column: pd.Series, holds: Callable[[str], bool]) -> pd.Series:
    return column.isin([text for text in column.cat.categories if holds(tidy(text))])


def _is_false(text: str) -> bool:
    return in_english(text) in ("false", "no") or _is_zero(text)


def _is_zero(text: str) -> bool:
    return is_figure(text) and not text.strip("+-0.,")


def _is_repeated_below(column: pd.Series) -> pd.Series:
    return column.cat.codes == column.cat.codes.shift(-1)
