"""Questions and answers as JSON Lines, and Inspect's logs."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bj_env import limits
from bj_env.errors import FileError, InputError, require_extra
from bj_env.language.exam import Question
from bj_env.language.grading import values_of, weight_of
from bj_env.rules.actions import BY_WORD
from bj_env.text.files import StrPath, explained, read_text
from bj_env.text.output import listed, quoted


class Answers(NamedTuple):
    name: str
    by_id: dict[str, str]
    asked: list[Question] | None = None  # a log holds its questions


def as_json_lines(asked: Sequence[Question]) -> str:
    return "".join(f"{json.dumps(question)}\n" for question in asked)


def read_questions(path: StrPath) -> list[Question]:
    return _checked_questions(path, _records(path, read_text(path, limits.EXAM_BYTES)).values())


def read_answers(path: StrPath) -> Answers:
    if Path(path).suffix == ".eval":
        return _from_inspect(path)
    text = read_text(path, limits.EXAM_BYTES)
    if text.startswith('{\n  "version"'):  # Inspect's other format
        return _from_inspect(path)
    records = _records(path, text)
    if lacking := [name for name, each in records.items() if "answer" not in each]:
        raise FileError(f'{path} has no "answer" for {listed(lacking)}.')
    return Answers(str(path), {name: record["answer"] for name, record in records.items()})


def _records(path: StrPath, text: str) -> dict[str, dict[str, Any]]:
    records = []
    damaged = []
    for number, line in enumerate(text.split("\n"), 1):  # a reply may hold other line breaks
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict) and isinstance(record.get("id"), str):
            records.append(record)
        else:
            damaged.append(number)
    if damaged:
        raise FileError(
            f'{path} is damaged at line {listed(damaged)}. Each is a JSON object with an "id".'
        )
    _check_once(path, [record["id"] for record in records])
    return {record["id"]: record for record in records}


def _check_once(path: StrPath, names: Iterable[object]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise FileError(f"{path} repeats {listed(repeated)}. Keep one of each.")


def _checked_questions(path: StrPath, records: Iterable[Any]) -> list[Question]:
    asked = list(records)
    if damaged := [each.get("id") for each in asked if not _is_question(each)]:
        raise FileError(f"{path} does not hold whole questions from bj exam: {listed(damaged)}.")
    for question in asked:
        try:
            weight_of(question)
            values_of(question)
        except InputError as error:
            raise FileError(f"{path}, question {quoted(question['id'])}: {error}") from None
    return asked


def _is_question(record: dict[str, Any]) -> bool:
    values = record.get("values")
    return (
        isinstance(values, dict)
        and all(isinstance(record.get(key), str) for key in ("id", "game", "hand", "chart"))
        and values.get(record["chart"]) is not None
        and values.keys() <= BY_WORD.keys()
    )


def _from_inspect(path: StrPath) -> Answers:
    require_extra("inspect", "inspect_ai")
    from inspect_ai.log import read_eval_log

    with explained("read", path):
        whole_path = Path(path).resolve(strict=True)  # so that it is never taken for an address
    try:
        log = read_eval_log(whole_path, resolve_attachments=True)
    except Exception as error:  # of any kind, from the archive, the JSON or its schema
        raise FileError(f"{path} is not a whole Inspect log ({type(error).__name__}).") from None
    samples = [sample for sample in log.samples or () if not sample.error and sample.output.choices]
    _check_once(path, [sample.id for sample in samples])
    by_id = {str(sample.id): sample.output.completion for sample in samples}
    if missing := [name for name in log.eval.dataset.sample_ids or () if name not in by_id]:
        raise FileError(
            f"{path} has no answer to {listed(missing)}. Run: inspect eval-retry {path}"
        )
    asked = _checked_questions(path, ({"id": each.id, **each.metadata} for each in samples))
    return Answers(log.eval.model, by_id, asked)
