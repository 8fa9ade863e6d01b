"""Questions and answers in files: JSON Lines, and Inspect's logs."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.language.answers import CUT_OFF, ERROR, FINISHED, Reply
from bj_env.language.count_logs import Sitting
from bj_env.language.exam import VERSION, Question
from bj_env.language.grading import values_of, weight_of
from bj_env.language.inspect_logs import Log, read_log
from bj_env.rules.actions import BY_WORD
from bj_env.text.files import StrPath, read_text
from bj_env.text.output import listed, quoted


class Answers(NamedTuple):
    path: str
    name: str
    by_id: dict[str, list[Reply]]
    asked: list[Question] | None = None  # a log holds its questions
    sitting: Sitting | None = None  # a log of the counting task holds only this


def as_json_lines(asked: Sequence[Question]) -> str:
    return "".join(f"{json.dumps(question)}\n" for question in asked)


def read_questions(path: StrPath) -> list[Question]:
    records = _records(path, read_text(path, limits.EXAM_BYTES))
    _check_once(path, [record["id"] for record in records])
    return _checked_questions(path, records)


def as_answered(asked: list[Question], answers: Answers) -> list[Question]:
    """Version 2's exams had today's hands, so its answers need no file of questions."""
    earlier = [
        each | {"id": each["id"].replace(f"-exam-v{VERSION}-", "-exam-v2-"), "version": 2}
        for each in asked
    ]
    names = {each["id"] for each in earlier} - {each["id"] for each in asked}
    return earlier if names & answers.by_id.keys() else asked


def read_answers(paths: Sequence[StrPath]) -> list[Answers]:
    """Of a log and its retries, only the last is kept."""
    read = {str(path): _read(path) for path in paths}
    logs = {path: each for path, each in read.items() if isinstance(each, Log)}
    by_age = sorted(logs, key=lambda path: (logs[path].is_complete, logs[path].created))
    last_tries = {logs[path].task_id: path for path in by_age}.values()
    return [
        _of_log(path, each) if isinstance(each, Log) else each
        for path, each in read.items()
        if path not in logs or path in last_tries
    ]


def _read(path: StrPath) -> Answers | Log:
    if Path(path).suffix == ".eval":
        return read_log(path)
    text = read_text(path, limits.EXAM_BYTES)
    if text.startswith('{\n  "version"'):  # Inspect's other format
        return read_log(path)
    records = _records(path, text)
    names = [
        f"{each['id']} in epoch {each['epoch']}" if "epoch" in each else each["id"]
        for each in records
    ]
    _check_once(path, names)
    if lacking := [
        each["id"] for each in records if "answer" not in each and not each.get("error")
    ]:
        raise FileError(f'{path} has no "answer" for {listed(lacking)}.')
    for flag in ("cut_off", "asked_twice"):
        if unclear := [each["id"] for each in records if each.get(flag) not in (None, True, False)]:
            raise FileError(
                f'In {path}, "{flag}" must be true or false, without quotes: {listed(unclear)}.'
            )
    by_id = defaultdict(list)
    for record in records:
        by_id[record["id"]].append(_reply(record))
    return Answers(str(path), str(path), dict(by_id))


def _reply(record: dict[str, Any]) -> Reply:
    asked_twice = bool(record.get("asked_twice"))
    if record.get("error"):  # at the second asking, it leaves the first reply unclear
        return Reply("", FINISHED if asked_twice else ERROR, asked_twice)
    if record.get("cut_off"):
        return Reply(record["answer"] or "", CUT_OFF, asked_twice)
    return Reply(record["answer"], FINISHED, asked_twice)


def _of_log(path: str, log: Log) -> Answers:
    if not log.is_complete:
        raise FileError(f"{path} is of a run that did not finish. Run: inspect eval-retry {path}")
    asked = _checked_questions(path, log.questions)
    return Answers(path, log.model, log.replies, asked, log.sitting)


def _records(path: StrPath, text: str) -> list[dict[str, Any]]:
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
    return records


def _check_once(path: StrPath, names: Iterable[object]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise FileError(
            f'{path} repeats {listed(repeated)}. Keep one of each, or number them by "epoch".'
        )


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
