"""A model's replies, as they are given to be graded."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bj_env.errors import InputError
from bj_env.language.exam import VERSION, Question
from bj_env.text.output import listed, quoted

FINISHED = "finished"
CUT_OFF = "cut off"
ERROR = "error"


class Reply(NamedTuple):
    """A reply, with how it ended. Plain text stands for one that was finished.

    Attributes:
        text: What came back.
        ending: "finished"; "cut off", by a limit on tokens; or "error", if the provider gave one in
            place of the model's answer.
        asked_twice: Whether this is its second reply, because the first was unclear.
    """

    text: str
    ending: str = FINISHED
    asked_twice: bool = False


Answer = str | Reply | list[str] | list[Reply]  # a list holds the repeats of one question


def replies_in_order(
    asked: Sequence[Question], answers: Sequence[Answer] | Mapping[str, Answer]
) -> list[list[Reply]]:
    """For each question, its one reply or its repeats."""
    names = [question["id"] for question in asked]
    if not names or len(set(names)) < len(names):
        raise InputError("Give one question or more, and each of them once.")
    if not isinstance(answers, Mapping):
        if isinstance(answers, str) or len(answers) != len(names):
            raise InputError(f"Give a list of {len(names):,} answers, one for each question.")
        answers = dict(zip(names, answers, strict=True))
    replies = {name: _as_replies(answer) for name, answer in answers.items()}
    strays = sorted(answers.keys() - set(names), key=str)
    faults = {
        "Answers to questions that were not asked": strays,
        "Missing answers": [name for name in names if name not in answers],
        f'Answers that are not text, or end in none of "{FINISHED}", "{CUT_OFF}" and "{ERROR}"': [
            name for name, each in replies.items() if not each
        ],
    }
    found = [f"{fault}: {listed(which)}." for fault, which in faults.items() if which]
    if strays and f"-v{VERSION}-" in str(names[0]) and f"-v{VERSION}-" not in str(strays[0]):
        found.append(f"These questions are of version {VERSION}, and those of another.")
    if found:
        raise InputError(" ".join(found))
    return [replies[name] for name in names]


def text_of(completion: object) -> str:
    """Text as it is, or of a chat's messages, the assistant's last."""
    if isinstance(completion, str):
        return completion
    match completion:
        case [*_, {"role": "assistant", "content": str(text)}]:
            return text
        case [*_, {"role": "assistant", "tool_calls": _}]:
            return ""
    raise InputError(
        "An answer is text, or a list of messages that ends with the assistant's text, "
        f"not {quoted(completion)}. Of a Reply, give its text."
    )


def _as_replies(answer: object) -> list[Reply]:
    """Empty if any is no reply."""
    given: list[Any] = answer if isinstance(answer, list) else [answer]
    replies = [Reply(each) if isinstance(each, str) else each for each in given]
    are_whole = all(
        isinstance(each, Reply)
        and isinstance(each.text, str)
        and each.ending in (FINISHED, CUT_OFF, ERROR)
        for each in replies
    )
    return replies if are_whole else []
