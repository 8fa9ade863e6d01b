"""Understands the labels of a chart's rows and columns."""

import re
from typing import NamedTuple

from bj_env.rules.cards import ACE, TEN, value_named
from bj_env.rules.decisions import PAIR_ROW, total_row
from bj_env.text.values import tidy

HARD, SOFT, PAIR, SURRENDER = "hard", "soft", "pair", "surrender"

_LONGEST_LABEL = 40
_KINDS = {"h": HARD, "s": SOFT, "p": PAIR}
_RANGES = {HARD: range(2, 22), SOFT: range(12, 22), PAIR: range(1, 11)}
_CARD = r"10|11|[1-9atjqk]|[a-z]{3,5}"
_HEADING = re.compile(
    r"(?:player'?s? |your |late |when to )?(hard|soft|pair|split|surrender)(?:s|ting)?"
    r"(?: (?:totals?|hands?|splitting|pairs|table|strategy))?[:?]?"
)
_CARDS_HELD = re.compile(
    r"(.+?)[ ,;(]+(?:with |of )?([3-9])(?:\+| or more)?[ -]?cards?(?: or more)?\)?"
)
_OR_MORE = re.compile(r"(?:>=|≥) ?(.+)|(.+?) ?(?:\+|(?:or |and |& )?(?:more|up|above|higher|over))")
_OR_LESS = re.compile(r"(?:<=|≤) ?(.+)|(.+?) ?(?:-|(?:or |and |& )?(?:less|under|below|lower))")


class _Hand(NamedTuple):
    kind: str
    number: int  # the total, or the pair's value


def clean(label: str) -> str:
    text = tidy(label.replace("_", " ")).strip("'\"*[]() ")
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


def up_card(label: str) -> int | None:
    """The value of a dealer's card labelled, for instance, "A", "11", "vs 6" or "10/J/Q/K"."""
    text = re.sub(r"^(dealer|vs?\.?|up)( |(?=[0-9]))", "", clean(label))
    if len(text) > _LONGEST_LABEL:
        return None
    values = {_card(name.strip()) for name in re.split("[/,-]", text)}
    return values.pop() if len(values) == 1 and (text.isalnum() or values <= {ACE, TEN}) else None


def heading_kind(label: str) -> str | None:
    """The kind of hand that a heading such as "Soft totals" or "## Pairs (DAS)" announces."""
    title, _, aside = clean(label.lstrip("#")).partition("(")
    heading = None if aside and hand_rows(label) else _HEADING.fullmatch(title.strip())
    return heading and heading[1].replace("split", PAIR)


def kind_in_name(name: str) -> str | None:
    """The one kind of hand in the name of a file, sheet or key, such as "bj_SoftTotals"."""
    words = clean(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
    words = re.sub(r"soft\W?17|after\W?split|\bno\W?(surrender|split|pair)", "", words)
    found = re.findall(r"(?<![a-z])(hard|soft|pair|split|surrender)", words)
    kinds = {kind.replace("split", PAIR) for kind in found}
    return kinds.pop() if len(kinds) == 1 else None


def is_blank(text: str) -> bool:
    """Whether it is one of the ways in which programs write that there is no value."""
    return clean(text).strip("-") in ("", "na", "n/a", "#n/a", "nan", "none", "null")


def is_two_cards(label: str) -> bool:
    """Whether it is one soft hand or pair, such as A,7 or 8,8."""
    hands = _hands(clean(label), None) if len(label) <= _LONGEST_LABEL else None
    return hands is not None and len(hands) == 1 and hands[0].kind != HARD


def without_cards(label: str) -> tuple[str, int]:
    """Split "hard 16 with 4+ cards" into the hand and the fewest cards, which are otherwise 2."""
    found = _CARDS_HELD.fullmatch(clean(label)) if len(label) <= _LONGEST_LABEL else None
    return (found[1], int(found[2])) if found else (label, 2)


def hand_rows(label: str, kind: str | None = None) -> list[int] | None:
    """The chart rows that a label stands for, under a heading of this `kind`. None if unclear."""
    text, kind = clean(label), None if kind == SURRENDER else kind
    hands = _hands(text, kind) if len(text) <= _LONGEST_LABEL else None
    if hands is None:
        return None
    return [
        PAIR_ROW + number if kind == PAIR else total_row(number, kind == SOFT)
        for kind, number in hands
        if kind != HARD or number >= 4
    ]


def _hands(text: str, kind: str | None) -> list[_Hand] | None:
    if hand := _with_its_total(text, kind):
        return [hand]
    kind, text = take_kind(text, kind)
    if hand := _one_hand(text, kind):
        return [hand]
    if strict := re.fullmatch(r"([<>]) ?([0-9]{1,2})", text):
        text = f"{strict[1]}={int(strict[2]) + (1 if strict[1] == '>' else -1)}"
    for pattern, sign in ((_OR_MORE, 1), (_OR_LESS, -1)):
        end = pattern.fullmatch(text)
        if end and (hand := _one_hand(end[1] or end[2], kind)) and hand.kind != PAIR:
            numbers = (n for n in _RANGES[hand.kind] if sign * (n - hand.number) >= 0)
            return [_Hand(hand.kind, number) for number in numbers]
    for joint in re.finditer(r" ?(-|to|\.\.|/|,|&|or|and| ) ?", text):
        left, right = text[: joint.start()], text[joint.end() :]
        if hands := _two_hands(left, right, kind, is_range=joint[1] in ("-", "to", "..")):
            return hands
    return None


def _with_its_total(text: str, kind: str | None) -> _Hand | None:
    """The hand in "A,7 (18)" or "16 (8,8)", if the two halves agree."""
    halves = [half.strip() for half in re.split(r"[][(){}=]", text) if half.strip()]
    for cards, total in (halves, halves[::-1]) if len(halves) == 2 else ():
        said = re.fullmatch(
            r"(?:hard|soft|total|[hs])? ?([0-9]+)(?: ?(?:/|,|or) ?([0-9]+))?", total
        )
        own_kind, cards = take_kind(cards, None if kind == HARD else kind)
        hand = _one_hand(cards, own_kind)
        if said and hand and hand.kind != HARD:
            high = hand.number if hand.kind == SOFT else 2 * hand.number
            totals = {high, high - 10} if hand.kind == SOFT else {2, 12} if high == 2 else {high}
            if {int(number) for number in said.groups() if number} <= totals:
                return hand
    return None


def take_kind(text: str, kind: str | None) -> tuple[str | None, str]:
    """Split "soft 18", "s18" and "18 (soft)" into the kind and the rest."""
    word = re.search(r"\b(hard|soft|pairs?(?: of)?)(?![a-z])", text)
    if word:
        return word[1][:4], text.replace(word[1], "").strip(" :-()")
    if letter := re.fullmatch(r"([hsp])[ :-]?([0-9].*|[atjqk]{1,2})", text):
        return _KINDS[letter[1]], letter[2]
    letter = re.fullmatch(r"([0-9]{1,2}) ?([hsp])", text)
    if letter and (letter[2] != "s" or int(letter[1]) >= 12):  # "8s" is a pair of eights
        return _KINDS[letter[2]], letter[1]
    return kind, text


def _two_hands(left: str, right: str, kind: str | None, *, is_range: bool) -> list[_Hand] | None:
    first = _one_hand(left, kind)
    if first is None:
        return None
    last = _one_hand(take_kind(right, None)[1], kind)
    if first.kind == SOFT and _card(right):  # A,8-10
        last = _one_hand(f"a,{right}", None)
    if last is None or first.kind != last.kind or last.number <= first.number:
        return None
    if is_range:
        return [_Hand(first.kind, n) for n in range(first.number, last.number + 1)]
    # "5,6" could be two totals, or the two cards of a hard 11.
    return [first, last] if first.kind != HARD or first.number > 11 else None


def _one_hand(text: str, kind: str | None) -> _Hand | None:
    if text in ("bj", "blackjack"):
        return _Hand(SOFT, 21)
    plural = re.fullmatch(r"(.+?)'?e?s", text)
    if value := (plural and (_card(plural[1]) or _card(text[:-1]))) or (
        kind == PAIR and _card(text)
    ):
        return _Hand(PAIR, value)
    if re.fullmatch("[0-9]{1,2}", text) and int(text) <= 21 and kind != PAIR:
        number = int(text)
        if kind == SOFT and 2 <= number <= 10:  # the card beside the ace
            number += 11
        return _Hand(kind or HARD, number) if number in _RANGES[kind or HARD] else None
    both_totals = re.fullmatch("([0-9]{1,2}) ?[,/] ?([0-9]{2})", text)
    if both_totals and int(both_totals[1]) + 10 == int(both_totals[2]) in _RANGES[SOFT]:
        return _Hand(SOFT, int(both_totals[2]))
    return _two_cards(text, kind)


def _two_cards(text: str, kind: str | None) -> _Hand | None:
    cards = re.fullmatch(rf"({_CARD}) ?([-,:/+&;.|\\~*·•x× ]?|and|--) ?({_CARD})", text)
    if not cards:
        return None
    first, second = _card(cards[1]), _card(cards[3])
    if not first or not second:
        return None
    if first == second:
        return _Hand(SOFT, 12) if first == ACE and kind == SOFT else _Hand(PAIR, first)
    is_one_number = text.isdigit() and not text.startswith("11")
    is_range = cards[2] == "-" and cards[3] == "11"
    could_be_totals = "a" not in text and kind in (HARD, PAIR)
    if ACE not in (first, second) or is_one_number or is_range or could_be_totals:
        return None
    return _Hand(SOFT, first + second + 10)


def _card(name: str) -> int | None:
    return ACE if name == "11" else value_named(name)
