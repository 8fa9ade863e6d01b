"""Names, numbers and switches, given as Python values or as people type them."""

import difflib
import math
import numbers
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

import numpy as np

from bj_env import limits
from bj_env.errors import InputError
from bj_env.text.output import quoted

_YES = {"true", "yes", "y", "on", "1"}
_NO = {"false", "no", "n", "off", "0"}
_DECIMAL = re.compile(r"[+-]?([0-9]{1,40}([.,][0-9]{0,40})?|[.,][0-9]{1,40})(e[+-]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,_' ][0-9]{3}){1,12}")
_LOOKS_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# No list has an item such as 000, and 1,500 is hardly a 1 and a 500. But 10,100 is a list.
_THOUSANDS_OR_LIST = re.compile(r"^\W?[1-9],[0-9]{3}$|[0-9],0[0-9]{2}(?![0-9])")
_CURRENCIES = "$€£¥"
# Before a number or after it, and so never one within it.
_CURRENCY_SIGN = re.compile(f"(?<![0-9.])[{_CURRENCIES}] ?| ?[{_CURRENCIES}](?![0-9.])")
_DASHES = str.maketrans("−–—", "---")


def tidy(text: str) -> str:
    """Lower case, with plain letters, digits and dashes, and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).lower().split())


def name_key(name: object) -> str:
    """The form in which names are compared: case, hyphens and underscores do not matter."""
    return re.sub(r"[-_ ]+", "_", tidy(str(name)))


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """The nearest of the `known` names as a question, or else all of them."""
    by_key = {name_key(each): each for each in known}
    nearest = difflib.get_close_matches(name_key(name)[:100], by_key, n=1)
    if nearest:
        return f"Did you mean '{by_key[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_key.values())}."


def parse_choice(value: object, what: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    for choice in choices:
        if name_key(choice) == name_key(value):
            return choice
    raise InputError(f"Unknown {what} {quoted(value)}. {did_you_mean(value, choices)}")


def parse_switch(value: object, what: str) -> bool:
    if isinstance(value, bool):
        return value
    word = tidy(str(value))
    if word not in _YES | _NO:
        raise InputError(f"{what} must be true or false (or yes or no), not {quoted(value)}.")
    return word in _YES


def parse_number(value: object, what: str, low: float, high: float) -> float:
    """A number from `low` to `high`. Text may be 0.75, 0,75, 75% or 3/4, but not 1,000."""
    if isinstance(value, str) and _THOUSANDS_OR_DECIMALS.fullmatch(tidy(value)):
        as_thousands = int(re.sub("[.,]", "", tidy(value)))
        if low <= as_thousands <= high:
            raise InputError(
                f"{what} is ambiguous: {quoted(value)} could be {as_thousands} or "
                f"{as_thousands / 1000:g}. Write {as_thousands}, or use another number of decimals."
            )
    number = _real(value)
    if number is None or not low <= number <= high:
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not {quoted(value)}.")
    return number + 0.0  # turns -0.0 into 0.0


def parse_money(value: object, what: str, low: float, high: float) -> float:
    """An amount of chips. Text may be 10000, 10,000, $10,000.50 or 10k."""
    if not isinstance(value, str):
        return parse_number(value, what, low, high)
    text = without_currency(value)
    scale, text = (1000, text[:-1]) if text.endswith("k") else (1, text)
    whole, point, cents = text.partition(".")
    if _GROUPED.fullmatch(whole):
        text = re.sub("[,_' ]", "", whole) + point + cents
    elif _LOOKS_GROUPED_BY_POINTS.fullmatch(text):
        raise InputError(f"{what} is ambiguous: {quoted(value)}. Write it without the point.")
    amount = _real(text)
    return parse_number(value if amount is None else amount * scale, what, low, high)


def split_list(text: str, what: str) -> list[str]:
    """The items between commas, or between semicolons if there are any.

    Raises:
        InputError: A comma could also mark thousands, as in 1,000.
    """
    if ";" not in text and _THOUSANDS_OR_LIST.search(text.strip()):
        raise InputError(
            f"{what} is ambiguous: in {quoted(text)} a comma could mark thousands or part a list. "
            "Write numbers without commas, as in 1000, and part them with semicolons."
        )
    items = text.split(";" if ";" in text else ",")
    return [item.strip() for item in items if item.strip()]


def currency_in(*texts: str | None) -> str:
    """The first sign of money in what was typed, or nothing."""
    return next((char for text in texts for char in text or "" if char in _CURRENCIES), "")


def without_currency(text: str) -> str:
    """Tidied, and without its signs of money."""
    return _CURRENCY_SIGN.sub("", tidy(text))


def parse_whole(value: object, what: str, low: int, high: int) -> int:
    """A whole number from `low` to `high`. Text may be 1000000, 1,000,000 or 1e6."""
    number = _whole(value, what)
    if number is None or not low <= number <= high:
        raise InputError(
            f"{what} must be a whole number from {low:,} to {high:,}, not {quoted(value)}."
        )
    return number


def parse_seed(seed: object) -> int:
    """`seed` checked, or a new one if it is None."""
    if seed is None:
        return int(np.random.default_rng().integers(2**48))
    number = _whole(seed, "seed")
    if number is None or not 0 <= number <= limits.SEED:
        raise InputError(f"seed must be a whole number from 0 to 2**128 - 1, not {quoted(seed)}.")
    return number


def _real(value: object) -> float | None:
    if type(value) is float:  # every bet comes through here, and the tests below are slow
        return value
    if isinstance(value, str):
        text = tidy(value)
        top, slash, bottom = text.partition("/")
        if text.endswith("%"):
            top = text[:-1]
            slash = "/"
            bottom = "100"
        above = _decimal(top)
        below = _decimal(bottom) if slash else Decimal(1)
        return float(above / below) if above is not None and below else None
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return None


def _whole(value: object, what: str) -> int | None:
    if type(value) is int:
        return value
    if isinstance(value, str):
        text = without_currency(value)
        if _GROUPED.fullmatch(text):
            return int(re.sub("[,_' ]", "", text))
        if _LOOKS_GROUPED_BY_POINTS.fullmatch(text) and text.endswith("000"):
            raise InputError(
                f"{what} is ambiguous: {quoted(value)} could be {text[:-4]} or "
                f"{text.replace('.', '')}. Write it without the point."
            )
        exact = _decimal(text)
        return int(exact) if exact is not None and exact == int(exact) else None
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    number = _real(value)
    return int(number) if number is not None and math.isfinite(number) and number % 1 == 0 else None


def _decimal(text: str) -> Decimal | None:
    text = text.strip()
    return Decimal(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None
