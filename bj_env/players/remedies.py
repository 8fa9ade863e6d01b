"""The refusal of an object that does not answer as a policy: what it did, and the line to write."""

import reprlib
from typing import Any, NamedTuple

from bj_env.errors import AgentError, InvalidActionError
from bj_env.players.answers import as_numpy
from bj_env.players.signatures import required
from bj_env.rules.actions import BY_WORD
from bj_env.text.output import printable

TENSOR = "torch.tensor(np.array([obs])).float()"  # a batch of one observation


class Call(NamedTuple):
    """How a player is called, as Python that a user could write."""

    made: str  # on one `obs`, and perhaps its `mask`
    instead: tuple[str, ...] = ()  # what to give if that call does not suit it
    with_memory: str = ""  # what to give if part of its answer is to be passed back to it
    note: str = ""


def line_for(expression: str) -> str:
    arguments = "obs, mask" if "mask" in expression else "obs"
    return f"lambda {arguments}: {expression}"


def refusal(what_it_did: str, lines: tuple[str, ...], note: str = "") -> str:
    examples = " or ".join(f"`{line}`" for line in lines)
    remedy = f"Give a function that calls it as your own loop does, with its env: {examples}."
    return " ".join(filter(None, (what_it_did, remedy if lines else "", note)))


def failure(call: Call, error: Exception) -> AgentError:
    raised = f"The policy raised {type(error).__name__}: {str(error).rstrip('.')}."
    memory = call.with_memory and f"If another argument is its memory, give {call.with_memory}."
    note = f"{call.note} {memory}".strip()
    return AgentError(refusal(f"{raised} It was called as {call.made}.", call.instead, note))


def wrong_answer(call: Call, answer: object, action_count: int) -> InvalidActionError:
    returned = (
        f"The policy returned {described(answer)}, which is not an action from 0 to "
        f"{action_count - 1}, nor {action_count} floats, one for each action."
    )
    if isinstance(answer, tuple) and call.with_memory:
        returned += f" If it takes a part back as its memory, give {call.with_memory}. If not:"
    lines = tuple(map(line_for, _mended(call.made, answer, action_count)))
    return InvalidActionError(refusal(returned, lines, call.note).removesuffix(" If not:"))


def no_player(player: object) -> AgentError:
    own = [
        name
        for name, value in vars(type(player)).items()
        if callable(value) and not name.startswith("_")
    ]
    what_it_is = f"{described(player)} is not a player."
    if isinstance(player, str) or not own or type(player).__module__ in ("builtins", "pathlib"):
        return AgentError(
            f"{what_it_is} Give an object with act(view), a function, a model, a table or a chart. "
            "For a name or a file, use bj_agents.load_agent."
        )
    method = "act" if "act" in own else own[0] if len(own) == 1 else "METHOD"
    argument = TENSOR if hasattr(player, "state_dict") else "obs"
    notes = [f"METHOD is one of {', '.join(own[:8])}."] if method == "METHOD" else []
    if hasattr(player, "reset"):
        notes.append("To have its reset() called too, name that method __call__ instead.")
    notes.append("An agent of the table's view has act(view), with that name for its argument.")
    needed = required(getattr(player, method)) if method in own else []
    line = line_for(f"player.{method}({', '.join([argument, *needed[1:]])})")
    return AgentError(refusal(what_it_is, (line,), " ".join(notes)))


def described(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(described, value[:6]))})"
    if getattr(value, "ndim", 0):
        return f"an array of shape {tuple(value.shape)}"
    if " object at 0x" in repr(value) or hasattr(value, "state_dict"):
        return f"a {type(value).__name__}"
    return printable(reprlib.repr(value))


def _mended(made: str, answer: Any, action_count: int) -> list[str]:
    """Expressions that would make an answer of it, as far as its shape shows."""
    if isinstance(answer, dict) and all(key in BY_WORD or isinstance(key, int) for key in answer):
        return [f"max({made}.items(), key=lambda item: item[1])[0]"]
    numbers = as_numpy(answer)
    mended = []
    if isinstance(answer, tuple | list | dict):
        parts = answer.items() if isinstance(answer, dict) else enumerate(answer)
        fitting = (key for key, part in parts if _is_an_answer(as_numpy(part), action_count))
        mended = [f"{made}[{key!r}]" for key in fitting]
    if numbers.dtype.kind in "biuf" and 1 < numbers.size <= action_count:
        mended.append(f"{made}.argmax()" if hasattr(answer, "argmax") else f"np.argmax({made})")
    if numbers.dtype.kind == "f" and numbers.size == 1:
        mended.append(f"int({made})" if numbers % 1 == 0 else f"int({made} > 0.5)")
    return mended


def _is_an_answer(part: Any, action_count: int) -> bool:
    is_numbers = part.dtype.kind == "f" and part.shape[-1:] == (action_count,)
    return bool(is_numbers or part.dtype.kind in "biu")
