"""Inspect's logs and outputs, as replies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bj_env.errors import FileError, require_extra
from bj_env.language.answers import CUT_OFF, ERROR, FINISHED, Reply
from bj_env.language.count_logs import TASK, Sitting, sitting_in
from bj_env.text.files import StrPath, explained


class Log(NamedTuple):
    model: str
    task_id: str  # which a retry shares
    created: str
    is_complete: bool
    questions: list[dict[str, Any]]
    replies: dict[str, list[Reply]]
    sitting: Sitting | None = None  # of the counting task, which has no questions


def exam_reply(messages: Sequence[Any], output: Any, events: Sequence[Any]) -> Reply:
    """The one that counts. An error at the second asking leaves the first, which was unclear."""
    reply = reply_of(output, events)
    if sum(message.role == "user" for message in messages) < 2:
        return reply
    if reply.ending == ERROR:
        reply = Reply(next(each.text for each in messages if each.role == "assistant"))
    return reply._replace(asked_twice=True)


def reply_of(output: Any, events: Sequence[Any]) -> Reply:
    """Where a provider refuses a request, Inspect puts its message in place of the answer."""
    if any(event.event == "sample_limit" for event in events):  # it keeps no output, and no error
        return Reply(output.completion, CUT_OFF)
    if output.error or not output.choices:
        return Reply("", ERROR)
    if output.stop_reason == "unknown" and _used_every_token(output, events):
        return Reply(output.completion, CUT_OFF)
    if output.stop_reason == "model_length" and output.usage and output.usage.output_tokens:
        return Reply(output.completion, CUT_OFF)  # the reply filled the context, not the prompt
    endings = {"max_tokens": CUT_OFF, "model_length": ERROR, "content_filter": ERROR}
    return Reply(output.completion, endings.get(output.stop_reason, FINISHED))


def _used_every_token(output: Any, events: Iterable[Any]) -> bool:
    """For a provider that does not say why a reply stopped, such as that of local models."""
    limits = [event.config.max_tokens for event in events if event.event == "model"]
    return bool(output.usage and limits and limits[-1] and output.usage.output_tokens >= limits[-1])


def read_log(path: StrPath) -> Log:
    require_extra("inspect", "inspect_ai")
    from inspect_ai.log import read_eval_log

    with explained("read", path):
        whole_path = Path(path).resolve(strict=True)  # so that it is never taken for an address
    try:
        log = read_eval_log(whole_path, resolve_attachments=True)
    except Exception as error:  # of any kind, from the archive, the JSON or its schema
        raise FileError(f"{path} is not a whole Inspect log ({type(error).__name__}).") from None
    if log.eval.task == "bj_env/play":
        raise FileError(
            f"{path} is a log of bj_env/play, whose score is Inspect's own. Leave it out, and see "
            "it with: inspect view"
        )
    if log.eval.task == TASK:
        sitting = sitting_in(log, path) if log.status == "success" else None
        return Log(
            log.eval.model, log.eval.task_id, log.eval.created, bool(sitting), [], {}, sitting
        )
    questions = {}
    replies = defaultdict(list)
    for sample in log.samples or ():
        questions[str(sample.id)] = {"id": sample.id, **sample.metadata}
        replies[str(sample.id)].append(exam_reply(sample.messages, sample.output, sample.events))
    in_order = [str(name) for name in log.eval.dataset.sample_ids or questions]
    is_complete = log.status == "success" and questions.keys() >= set(in_order)
    asked = [questions[name] for name in in_order if name in questions]
    return Log(
        log.eval.model, log.eval.task_id, log.eval.created, is_complete, asked, dict(replies)
    )
