"""Reads the one move or bet that a reply in words gives. docs/language.md has the contract.

Every pattern here looks at a bounded stretch, or at each character once, so time is linear.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bj_env.rules.actions import MOVES, Action

UNUSABLE_PENALTY = 0.5  # of a bet, below the worst legal move

_LONGEST_REPLY = 1_000_000
_LONGEST_UNMARKED = 200

_NAMES = {
    Action.DECLINE: r"no insurance|declin(?:e|ing)(?: the)?(?: insurance)?",
    Action.INSURE: r"insur(?:e|ing|ance)",
    Action.STAND: r"(?:stand|stay|stick)(?:s|ing)?",
    Action.HIT: r"hit(?:s|ting)?",
    Action.DOUBLE: r"doubl(?:e|es|ing)",
    Action.SPLIT: r"split(?:s|ting)?",
    Action.SURRENDER: r"surrender(?:s|ing)?",
}
_MOVE = re.compile("|".join(rf"\b(?P<{move.name}>{name})\b" for move, name in _NAMES.items()))
_AMOUNT = re.compile(r"-?\d++(?:,\d{3})*+(?:\.\d+)?")
_DEALERS_MOVE = re.compile(r"dealer (?:must |will |has to )?(?:hit|stand)s?\b")

_THINKING = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>")
_MARK = re.compile(
    r"<(?P<tag>answer|action)>"
    r"|\\boxed ?\{(?P<box>(?:[^{}]|\{[^{}]{0,200}\}){0,200}+)\}"
    r"""|["'](?:final )?(?:answer|action|move|decision|choice|bet)["'] ?:\s*+"""
    r"""(?P<json>"[^"]{0,200}"|'[^']{0,200}'|[^,}\n]{0,200})"""
    r"|answer ?:"
    r"|^[#> ]{0,9}(?:(?:my|the|your) )?(?:final )?answer[ #]{0,9}$",
    re.MULTILINE,
)
_CLAUSE_BREAK = re.compile(r"[.,;:!?()]|\s[-–—]\s|\bso\b")
_DENIES = re.compile(
    r"n't\b|\b(?:no|not|never|dont|cannot|neither|avoid|refuse|reject|skip|except|without|"
    r"anything but|instead of|rather than|better than)\b"
)
_TAKES_BACK = re.compile(
    r" ?(?:\?|[:=-]? ?no\s*(?:[.!]|$)|(?:is|would be) (?:not|too |wrong|bad|worse|a mistake))"
)
_ALTERNATIVE = re.compile(
    r"""(?: down)?[\s"'.]{0,3}(?:[,/|&]|and)[\s"']{0,3}|[^.;]{0,30}\bor\b[\s"']{0,3}(?:\w+ ){0,2}"""
)
_BET = re.compile(r"\bbet(?:ting)?(?: of)?:? \$?(?=-?\d)")
_REASON = re.compile(r"\b(?:because|since)\b[^.\n]*")
_DOUBT = re.compile(
    r"\?|n't\b|\b(?:no|nope|nah|not|never|dont|cannot|or|if|unless|but|maybe|perhaps|probably|"
    r"unsure|wrong|bad|mistake|worst|avoid|kidding)\b"
)
# A list of words that deny would never be complete, so a move's clause may hold only these.
_HARMLESS = re.compile(
    r"\d+s?|i|i'll|i'd|i'm|we|we'll|you|me|my|your|it|it's|let's|will|would|should|must|shall|am|"
    r"is|be|to|a|an|the|this|that|them|these|on|at|in|of|with|for|against|v|vs|versus|here|now|"
    r"then|so|just|please|yes|ok|okay|sure|definitely|always|clearly|think|say|says|want|like|"
    r"choose|pick|take|go|going|recommend|suggest|decide|bet|chips?|down|pat|again|best|right|"
    r"correct|optimal|final|move|play|action|answer|choice|decision|option|basic|strategy|hand|"
    r"case|situation|hard|soft|pair|dealer|dealer's|player|aces?|eights|ten|jack|queen|king"
)


def action_in_words(reply: object, bet_sizes: Sequence[int] = ()) -> int | None:
    """The action that `reply` gives, legal or not, or None. With `bet_sizes`, a bet is due."""
    if not isinstance(reply, str) or len(reply) > _LONGEST_REPLY:
        return None
    text = _without_thinking(_tidied(reply)).strip()
    marks = list(_MARK.finditer(text))
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    for mark, end in zip(reversed(marks), reversed(ends), strict=False):
        line = _DEALERS_MOVE.sub("", _first_line(mark, text[mark.end() : end]))
        if mentions := _mentions(line, bet_sizes):
            return _first_unless_in_doubt(line, mentions)
    if len(text) > _LONGEST_UNMARKED or any(mark.lastgroup for mark in marks):
        return None
    return _plainly_said(text, bet_sizes)


class _Mention(NamedTuple):
    start: int
    end: int
    action: int | None  # None for an amount that is not on offer


def _first_line(mark: re.Match[str], following: str) -> str:
    if mark.lastgroup in ("box", "json"):
        following = mark[mark.lastgroup]
    elif mark.lastgroup == "tag":
        following = following.partition(f"</{mark['tag']}>")[0]
    return following.lstrip().partition("\n")[0]


def _mentions(line: str, bet_sizes: Sequence[int]) -> list[_Mention]:
    """In their order. Numbers before the word "bet", such as a count, are no amounts."""
    found = [
        _Mention(*each.span(), Action[str(each.lastgroup)].value) for each in _MOVE.finditer(line)
    ]
    if not bet_sizes:
        return found
    bets = {str(size): action for action, size in enumerate(bet_sizes, MOVES)}
    word = _BET.search(line)
    amounts = _AMOUNT.finditer(line, word.end() if word else 0)
    return [_Mention(*each.span(), bets.get(each[0].replace(",", ""))) for each in amounts] or found


def _first_unless_in_doubt(line: str, mentions: list[_Mention]) -> int | None:
    first = mentions[0]
    is_denied = _DENIES.search(_CLAUSE_BREAK.split(line[: first.start])[-1])
    if is_denied or _TAKES_BACK.match(line, first.end):
        return None
    for earlier, later in pairwise(mentions):
        if later.action != first.action:
            is_offered_too = _ALTERNATIVE.fullmatch(line, earlier.end, later.start)
            return None if is_offered_too else first.action
    return first.action


def _tidied(reply: str) -> str:
    # By the character: to order a long run of combining marks takes quadratic time.
    plain = {ord(each): unicodedata.normalize("NFKC", each) for each in set(reply)}
    text = reply.translate(plain).lower()
    return text.translate(str.maketrans("’“”_\r", '\'"" \n', "*`"))


def _without_thinking(text: str) -> str:
    """A chat template may have opened the block, and a limit on tokens may have left it open."""
    first, *rest = _THINKING.split(text)
    kept = [first]
    is_open = False
    for is_closing, following in zip(rest[::2], rest[1::2], strict=True):
        if is_closing:
            if not is_open:
                kept.clear()
            kept.append(following)
        is_open = not is_closing
    return "" if is_open else "\n".join(kept)


def _named(text: str, bet_sizes: Sequence[int]) -> set[int | None]:
    """None stands for an amount that is not on offer."""
    text = _DEALERS_MOVE.sub("", text)
    named: set[int | None] = {int(Action[str(found.lastgroup)]) for found in _MOVE.finditer(text)}
    if bet_sizes:
        bets = {str(size): action for action, size in enumerate(bet_sizes, MOVES)}
        named |= {bets.get(amount.replace(",", "")) for amount in _AMOUNT.findall(text)}
    return named


def _plainly_said(text: str, bet_sizes: Sequence[int]) -> int | None:
    """The action of a short text that names one, and casts no doubt on it."""
    named = _named(text, bet_sizes)
    claim = _REASON.sub("", text)
    if len(named) != 1 or _DOUBT.search(_MOVE.sub("", claim)):
        return None
    clauses = [
        part for part in re.split(r"[.,;:!()\n]\s|\n| [-–—] ", claim) if _named(part, bet_sizes)
    ]
    words = re.findall(r"\w+(?:'\w+)?", _MOVE.sub("", " ".join(clauses)))
    return named.pop() if clauses and all(map(_HARMLESS.fullmatch, words)) else None
