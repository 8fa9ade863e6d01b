"""Reads the one move or bet that a reply in words gives. What is doubtful is never guessed at."""

import re
import unicodedata
from collections.abc import Sequence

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
_AMOUNT = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_DEALERS_MOVE = re.compile(r"dealer (?:must |will |has to )?(?:hit|stand)s?\b")

_THINKING = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>")
_MARKED = re.compile(
    r"<answer>(?P<tag>[^<]{0,200})</answer>"
    r"|\\boxed ?\{(?:\\\w+\{)?(?P<box>[^{}]{0,200})\}"
    r"""|["'](?:final )?(?:answer|action|move|decision|choice|bet)["'] ?:\s*"""
    r"""(?P<json>"[^"]{0,200}"|'[^']{0,200}'|[^,}\n]{0,200})"""
    r"|\banswer ?:\s*+(?!<answer>|\$*\\boxed|\{)(?P<line>(?:[^\n.!]|\.\d){0,200})"
)
_REASON = re.compile(r"\b(?:because|since)\b[^.\n]*")
_DOUBT = re.compile(
    r"\?|n't\b|\b(?:no|nope|nah|not|never|dont|cannot|or|if|unless|but|maybe|perhaps|probably|"
    r"unsure|wrong|bad|mistake|worst|avoid|kidding)\b"
)
_SECOND_THOUGHT = re.compile(r"\b(?:actually|wait|correction|instead|sorry|second thought|or|no)\b")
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
    marks = [
        mark
        for mark in _MARKED.finditer(text)
        if mark.lastgroup != "line" or _named(mark["line"], bet_sizes)
    ]
    if not marks:
        return _plainly_said(text, bet_sizes) if len(text) <= _LONGEST_UNMARKED else None
    given = {_plainly_said(_REASON.sub("", m[str(m.lastgroup)]), bet_sizes) for m in marks}
    afterwards = text[marks[-1].end() :]
    if _SECOND_THOUGHT.search(afterwards) and _named(afterwards, bet_sizes) - given:
        return None
    return given.pop() if len(given) == 1 else None


def _tidied(reply: str) -> str:
    text = unicodedata.normalize("NFKC", reply).lower()
    return text.translate(str.maketrans("’“”_\r", '\'"" \n', "*`"))


def _without_thinking(text: str) -> str:
    """A chat template may have opened the block, and a limit on tokens may have left it open."""
    kept, *rest = _THINKING.split(text)
    is_open = False
    for is_closing, following in zip(rest[::2], rest[1::2], strict=True):
        if is_closing:
            kept = f"{kept}\n{following}" if is_open else following
        is_open = not is_closing
    return "" if is_open else kept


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
