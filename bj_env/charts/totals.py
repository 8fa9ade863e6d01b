"""Settles what bare numbers mean, which only all of a page's labels together can tell."""

import re
from collections.abc import Callable, Iterable

from bj_env.charts.labels import PAIR, SOFT, clean, hand_rows, take_kind

_HIGHEST = 40  # tables that programs write run on past 21, but not far
_BUST = re.compile(r"bust(ed)?|> ?21|over 21|2[2-9] ?(\+|or more|- ?[23][0-9])")

RowsOf = Callable[[str, str | None], list[int] | None]


def label_reader(labels: Iterable[tuple[str, str | None]]) -> RowsOf:
    """Like `hand_rows`, for one of these labels. A total that no hand has gets no rows."""
    seen = {take_kind(clean(label), kind) for label, kind in set(labels)}
    pairs = {int(text) for kind, text in seen if kind == PAIR and re.fullmatch("[0-9]{1,2}", text)}
    pairs_are_totals = {4, 16} <= pairs and not any(number % 2 for number in pairs - {1, 11})
    softs_are_totals = any((SOFT, str(total)) in seen for total in range(13, 21))
    twins_are_pairs = any(text in ("44", "88") for _, text in seen)

    def rows_of(label: str, heading: str | None) -> list[int] | None:
        kind, text = take_kind(clean(label), heading)
        if _BUST.fullmatch(text):
            return []
        if not re.fullmatch("[0-9]{1,2}", text) or int(text) > _HIGHEST:
            return hand_rows(label, heading)
        number = int(text)
        if kind == PAIR:
            is_total = pairs_are_totals and number % 2 == 0
            return hand_rows(str(number // 2) if is_total else text, PAIR)
        if number in (22, 33) and twins_are_pairs and text == clean(label):
            return hand_rows(label, heading)
        is_too_low = softs_are_totals and number < 12 if kind == SOFT else number < 4
        return [] if is_too_low or number > 21 else hand_rows(label, heading)

    return rows_of
