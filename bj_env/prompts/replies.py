"""Reads the one choice that a reply gives, by its marks and the choices on offer.

It knows no English, since a list of words that deny would never be complete. docs/language.md has
the contract. Every pattern looks at a bounded stretch, so time is linear.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from bj_env.errors import InputError
from bj_env.rules.actions import Action
from bj_env.text.output import quoted

UNUSABLE_PENALTY = 0.5  # of a bet, below the worst legal move

_LONGEST_REPLY = 1_000_000
_JSON_KEYS = ("answer", "final_answer", "action", "move")

_THINKING_TAG = re.compile(r"([<\[◁][\w|:/]{0,20}(?:think|thought|reasoning)[\w|:/]{0,20}[>\]▷])")
_MARK = r"(?:(?:final )?answer ?:|<answer>|<action>|\\boxed ?\{|^[# ]{0,9}(?:final )?answer *+$)"
_MARKUP = r"""(?:[\s"'$#>.!(){}\[\]-]|\\text|\\[()\[\]]|</answer>|</action>){0,40}+"""
_WORD_ENDS = r"(?!\w|[.,]\d)"  # "bet 1" is not in "bet 12" or "bet 1.5"
_NO_SECOND_NUMBER = r"(?!(?<=\d)[^\n\d]{1,4}\d)"  # as in "bet 4 or 8"
_NO_QUESTION = r"(?![^\n.?]{0,200}+\.{0,3}\?)"  # its sentence does not end in a question mark


def read(reply: str, choices: Iterable[str]) -> str | None:
    """The choice that a model's reply gives.

    A reply counts if it is only a choice. It also counts if a mark, such as "Answer:", is followed
    by a choice, and either that is its whole last line, or no other is named after any mark. A
    choice that is put as a question does not count.

    Args:
        reply: What the model wrote.
        choices: As they were offered, such as "hit" or "bet 4".

    Returns:
        One of `choices`, or None if the reply is unclear. Then ask once more, for just the choice.

    Raises:
        InputError: The reply is not text, or the choices are not a list of texts.

    Examples:
        >>> read("I could stand. Answer: **Hit**", ["stand", "hit"])
        'hit'
        >>> read("Answer: hit or stand", ["stand", "hit"]) is None
        True
    """
    if not isinstance(reply, str):
        raise InputError(f"A reply is text, not {quoted(reply)}.")
    offered = _by_spelling(choices)
    if not offered or len(reply) > _LONGEST_REPLY:
        return None
    text = _without_thinking(_folded(reply)).strip()
    in_json = _answers_in_json(text)
    answers = [text] if in_json is None else in_json
    found = {_choice_in(_without_emphasis(answer), offered) for answer in answers}
    return offered.get(found.pop()) if len(found) == 1 else None


def second_asking(choices: Iterable[str]) -> str:
    """What the exam says to a model whose reply was unclear.

    Args:
        choices: As they were offered.

    Returns:
        The next message of the conversation.
    """
    return f"Reply with just one of these choices, and nothing else: {', '.join(choices)}."


def action_in_words(reply: str, legal: Iterable[int], bet_sizes: Sequence[int] = ()) -> int | None:
    """The one of the `legal` actions that `reply` gives, or None."""
    choices = [*(move.word for move in Action), *(f"bet {size}" for size in bet_sizes)]
    actions = {choices[action]: int(action) for action in legal}
    return actions.get(read(reply, actions) or "")


def _by_spelling(choices: Iterable[str]) -> dict[str, str]:
    is_list = isinstance(choices, Iterable) and not isinstance(choices, str)
    given = list(choices) if is_list else []
    if not is_list or not all(isinstance(each, str) and each.strip() for each in given):
        raise InputError(f'Give choices such as ["stand", "hit"], not {quoted(choices)}.')
    return {_without_emphasis(_folded(each)): each for each in given}


def _choice_in(text: str, choices: Collection[str]) -> str:
    """Empty if it is unclear."""
    choice = f"({'|'.join(map(re.escape, choices))}){_WORD_ENDS}"
    if alone := re.fullmatch(f"{_MARKUP}{choice}{_MARKUP}", text):
        return alone[1]
    last_line = rf"^{_MARKUP}(?:{_MARK}{_MARKUP}){{1,3}}{choice}{_MARKUP}\Z"
    if last := re.search(last_line, text, re.MULTILINE):
        return last[1]
    first_mark = re.search(_MARK, text, re.MULTILINE)
    stated = rf"{choice}(?!-\w){_NO_SECOND_NUMBER}{_NO_QUESTION}"
    marked = re.search(f"{_MARK}{_MARKUP}{stated}", text, re.MULTILINE)
    if not first_mark or not marked:
        return ""
    # A later answer on a line of its own may be one that was not offered.
    line_marks = [first_mark, *re.finditer(rf"^{_MARKUP}{_MARK}", text, re.MULTILINE)]
    ends = first_mark.end(), max(mark.end() for mark in line_marks)
    named = [set(re.findall(rf"(?<!\w){choice}", text[end:])) for end in ends]
    return marked[1] if all(each == {marked[1]} for each in named) else ""


def _answers_in_json(text: str) -> list[str] | None:
    """Those at the top level of an object, each with a mark. None if the reply is no object."""
    try:
        record = json.loads(text.strip("`").removeprefix("json"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    values = [record[key] for key in _JSON_KEYS if key in record]
    return [f"answer: {value}" if isinstance(value, str) else "" for value in values]


def _folded(text: str) -> str:
    # By the character: to order a long run of combining marks takes quadratic time.
    plain = {ord(each): unicodedata.normalize("NFKC", each) for each in set(text)}
    return text.translate(plain).lower()


def _without_emphasis(text: str) -> str:
    return text.translate(str.maketrans("‘’“”_\r", "''\"\" \n", "*`")).strip()


def _without_thinking(text: str) -> str:
    """A chat template may have opened the block, and a limit on tokens may have left it open."""
    first, *rest = _THINKING_TAG.split(text)
    kept = [first]
    is_open = False
    for tag, following in zip(rest[::2], rest[1::2], strict=True):
        is_closing = "/" in tag or "end" in tag
        if is_closing:
            if not is_open:
                kept.clear()
            kept.append(following)
        is_open = not is_closing
    return "" if is_open else "\n".join(kept)
