"""The one grammar of a chart's labels, the player's and the dealer's.

A label is a list of spans. A span is one item, a range of them, or an item with all above or below
it. An item is a dealer's card or a hand, and a kind of hand may be named anywhere in the label.

A chart holds the same few texts many times, and each layout is tried on it, so readings are cached.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from bj_env.rules.cards import ACE, TEN, value_named
from bj_env.rules.decisions import PAIR_ROW, total_row
from bj_env.text.parsing import tidy

HARD = "hard"
SOFT = "soft"
PAIR = "pair"
SURRENDER = "surrender"
DEALER = "dealer"

Item = tuple[str, int]  # its kind, and the total, or the value of the pair or the dealer's card

_LONGEST_LABEL = 40
_KINDS = {"h": HARD, "s": SOFT, "p": PAIR}
_CARDS = [*range(2, TEN + 1), ACE]
_ORDER = {HARD: [*range(2, 22)], SOFT: [*range(12, 22)], PAIR: _CARDS, DEALER: _CARDS}
_CARD = r"10|11|[1-9atjqk]|[a-z]{3,5}"
_HEADING = re.compile(
    r"(?:player'?s? |your |late |when to )?(hard|soft|pair|split|surrender)(?:s|ting)?"
    r"(?: (?:totals?|hands?|splitting|pairs|table|strategy))?[:?]?"
)
_CARDS_HELD = re.compile(
    r"(.+?)[ ,;(]+(?:with |of )?([3-9])(?:\+| or more)?[ -]?cards?(?: or more)?\)?"
)
_EVERY = re.compile(r"(any|all|every)(thing| ?(up ?)?cards?)?")
_OR_MORE = re.compile(
    r"(?:>=|≥|from) ?(.+)|(.+?) ?(?:[+~]|(?:or |and |& )?(?:more|up|above|higher|over))"
)
_OR_LESS = re.compile(
    r"(?:<=|≤|~|up to) ?(.+)|(.+?) ?(?:-|(?:or |and |& )?(?:less|under|below|lower))"
)
_JOINT = re.compile(r" ?(?:(-|~|〜|to|through|thru|\.\.+)|,? ?(?:or|and)|[/,;&| ]) ?")


@lru_cache(maxsize=4096)
def clean(label: str) -> str:
    text = tidy(label.replace("_", " ")).removesuffix(":").strip("'\"*[]() ")
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)


def spaced(name: str) -> str:
    """The words of a name such as "usableAce" or "QHit"."""
    return clean(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name))


@lru_cache(maxsize=4096)
def up_cards(label: str) -> tuple[int, ...] | None:
    """The dealer's cards in a label such as "A", "vs 6", "10/J/Q/K", "2-6, A" or "Any"."""
    text = re.sub(r"^(dealer|vs?\.?|up(?! to))( |(?=[0-9]))", "", clean(label))
    items = _items(text, _dealers_card, DEALER) if len(text) <= _LONGEST_LABEL else None
    values = [value for _, value in items or ()]
    is_a_pair = any(values.count(value) > 1 for value in values if value not in (ACE, TEN))
    return tuple(dict.fromkeys(values)) if values and not is_a_pair else None


def up_card(label: str) -> int | None:
    values = up_cards(label) or ()
    return values[0] if len(values) == 1 else None


def hand_rows(label: str, kind: str | None = None) -> list[int] | None:
    """The chart rows that a label stands for, under a heading of this `kind`. None if unclear."""
    hands = _hands(label, None if kind == SURRENDER else kind)
    if hands is None:
        return None
    return [
        PAIR_ROW + number if kind == PAIR else total_row(number, kind == SOFT)
        for kind, number in hands
        if kind != HARD or number >= 4
    ]


@lru_cache(maxsize=4096)
def heading_kind(label: str) -> str | None:
    """The kind of hand that a heading such as "Soft totals" or "## Pairs (DAS)" announces."""
    title, _, aside = clean(label.lstrip("#")).partition("(")
    heading = None if aside and hand_rows(label) else _HEADING.fullmatch(title.strip())
    return heading and heading[1].replace("split", PAIR)


def kind_in_name(name: str) -> str | None:
    """The one kind of hand in the name of a file, sheet or key, such as "bj_SoftTotals"."""
    words = re.sub(r"soft\W?17|after\W?split|\bno\W?(surrender|split|pair)", "", spaced(name))
    found = re.findall(r"(?<![a-z])(hard|soft|pair|split|surrender)", words)
    kinds = {kind.replace("split", PAIR) for kind in found}
    return kinds.pop() if len(kinds) == 1 else None


def is_blank(text: str) -> bool:
    """Whether it is one of the ways in which programs write that there is no value."""
    return clean(text).strip("-") in ("", "na", "n/a", "#n/a", "nan", "none", "null")


def is_two_cards(label: str) -> bool:
    """Whether it is one soft hand or pair, such as A,7 or 8,8."""
    hands = _hands(label, None)
    return hands is not None and len(hands) == 1 and hands[0][0] != HARD


def without_cards(label: str) -> tuple[str, int]:
    """Split "hard 16 with 4+ cards" into the hand and the fewest cards, which are otherwise 2."""
    found = _CARDS_HELD.fullmatch(clean(label)) if len(label) <= _LONGEST_LABEL else None
    return (found[1], int(found[2])) if found else (label, 2)


@lru_cache(maxsize=4096)
def take_kind(text: str, kind: str | None) -> tuple[str | None, str]:
    """Split "soft 18", "s18", "pairA" and "18 (soft)" into the kind and the rest."""
    if word := re.search(r"hard|soft|pairs?(?: ?of)?", text):
        return word[0][:4], text.replace(word[0], "").strip(" :-()")
    if letter := re.fullmatch(r"([hsp])[ :-]?([0-9~<>].*|[atjqk](?:\W*[0-9atjqk]{1,2})*)", text):
        return _KINDS[letter[1]], letter[2]
    letter = re.fullmatch(r"([0-9]{1,2}) ?([hsp])", text)
    if letter and (letter[2] != "s" or int(letter[1]) >= 12):  # "8s" is a pair of eights
        return _KINDS[letter[2]], letter[1]
    return kind, text


def _items(text: str, read: Callable[[str], Item | None], kind: str | None) -> list[Item] | None:
    if span := _span(text, read, kind):
        return span
    joints = [joint for joint in _JOINT.finditer(text) if not joint[1]]
    wide_joints = [joint for joint in joints if len(joint[0]) > 1]  # as in "3,3 / 2,2"
    for candidates in (joints, wide_joints) if joints[:1] != wide_joints[:1] else (joints,):
        for joint in candidates:
            if span := _span(text[: joint.start()], read, kind):
                rest = _items(text[joint.end() :], read, kind)
                if rest and rest[0][0] == span[0][0]:
                    return span + rest
                break
    return None


def _span(text: str, read: Callable[[str], Item | None], kind: str | None) -> list[Item] | None:
    if item := read(text):
        return [item]
    if kind and _EVERY.fullmatch(text):
        return [(kind, number) for number in _ORDER[kind]]
    if strict := re.fullmatch(r"([<>]) ?([0-9]{1,2})", text):
        text = f"{strict[1]}={int(strict[2]) + (1 if strict[1] == '>' else -1)}"
    for pattern, step in ((_OR_MORE, 1), (_OR_LESS, -1)):
        if (
            (end := pattern.fullmatch(text))
            and (item := read(end[1] or end[2]))
            and item[0] != PAIR
        ):
            order = _ORDER[item[0]]
            return [(item[0], number) for number in order[order.index(item[1]) :: step][::step]]
    for joint in (joint for joint in _JOINT.finditer(text) if joint[1]):
        first = read(text[: joint.start()])
        right = text[joint.end() :]
        last = read(
            f"a,{right}" if first and first[0] == SOFT and _card(right) else right
        )  # A,8-10
        if first and last and first[0] == last[0]:
            order = sorted(_ORDER[first[0]]) if first[1] == ACE else _ORDER[first[0]]
            if between := order[order.index(first[1]) : order.index(last[1]) + 1]:
                return [(first[0], number) for number in between]
    return None


def _dealers_card(text: str) -> Item | None:
    return (DEALER, value) if (value := _card(text)) else None


@lru_cache(maxsize=4096)
def _hands(label: str, kind: str | None) -> tuple[Item, ...] | None:
    if len(text := clean(label)) > _LONGEST_LABEL:
        return None
    if hand := _with_its_total(text, kind):
        return (hand,)
    kind, text = take_kind(text, kind)
    hands = _items(text, partial(_one_hand, kind=kind), kind)
    if hands is None:
        return None
    # "5,6" could be two totals, or the two cards of a hard 11.
    may_be_cards = re.fullmatch(r"([2-9]|1[01]) ?([/,;&| ]|and) ?([2-9]|1[01])", text)
    is_hard = hands[0][0] == HARD
    return None if is_hard and (may_be_cards or hands != sorted(hands)) else tuple(hands)


def _with_its_total(text: str, kind: str | None) -> Item | None:
    """The hand in "A,7 (18)" or "16 (8,8)", if the two halves agree."""
    halves = [half.strip() for half in re.split(r"[][(){}=]", text) if half.strip()]
    if len(halves) == 2:
        for cards, total in (halves, halves[::-1]):
            said = re.fullmatch(
                r"(?:hard|soft|total|[hs])? ?([0-9]+)(?: ?(?:/|,|or) ?([0-9]+))?", total
            )
            hand = _one_hand(cards, None if kind == HARD else kind)
            if said and hand and hand[0] != HARD:
                high = hand[1] if hand[0] == SOFT else 2 * hand[1]
                totals = {high, high - 10} if hand[0] == SOFT else {2, 12} if high == 2 else {high}
                if {int(number) for number in said.groups() if number} <= totals:
                    return hand
    return None


def _one_hand(text: str, kind: str | None) -> Item | None:
    kind, text = take_kind(text, kind)
    if text in ("bj", "blackjack"):
        return SOFT, 21
    plural = re.fullmatch(r"(.+?)'?e?s", text)
    if value := (plural and (_card(plural[1]) or _card(text[:-1]))) or (
        kind == PAIR and _card(text)
    ):
        return PAIR, value
    if re.fullmatch("[0-9]{1,2}", text) and int(text) <= 21 and kind != PAIR:
        number = int(text) + 11 * (kind == SOFT and 2 <= int(text) <= 10)  # the card beside the ace
        return (kind or HARD, number) if number in _ORDER[kind or HARD] else None
    both_totals = re.fullmatch("([0-9]{1,2}) ?[,/] ?([0-9]{2})", text)
    if both_totals and int(both_totals[1]) + 10 == int(both_totals[2]) in _ORDER[SOFT]:
        return SOFT, int(both_totals[2])
    cards = re.fullmatch(rf"({_CARD}) ?([-,:/+&;.|\\~*·•x× ]?|and|--) ?({_CARD})", text)
    if not (cards and (first := _card(cards[1])) and (second := _card(cards[3]))):
        return None
    if first == second:
        return (SOFT, 12) if first == ACE and kind == SOFT else (PAIR, first)
    is_one_number = text.isdigit() and not text.startswith("11")
    is_range = cards[2] in ("-", "~") and cards[3] == "11"
    could_be_others = kind == PAIR or ("a" not in text and kind == HARD)
    if ACE not in (first, second) or is_one_number or is_range or could_be_others:
        return None
    return SOFT, first + second + 10


def _card(name: str) -> int | None:
    return ACE if name == "11" else value_named(name)
