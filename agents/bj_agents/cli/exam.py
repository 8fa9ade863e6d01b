"""The commands for language models."""

import socket
from typing import TYPE_CHECKING, Annotated

import typer

from bj_agents.cli.options import (
    Changes,
    Force,
    Json,
    RulesName,
    Seed,
    Text,
    Texts,
    Whole,
    chosen_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import remark, say, say_json, say_table, say_wrapped
from bj_env import limits
from bj_env.errors import FileError, InputError, require_extra
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.output import counted, interval, number, quoted
from bj_env.text.parsing import parse_seed

if TYPE_CHECKING:
    from bj_env.language import Grade
    from bj_env.language.exam import Question

_MISTAKES_SHOWN = 5


def exam(
    files: Annotated[
        Texts, typer.Argument(metavar="[ANSWERS]...", help="JSON Lines, or Inspect's logs.")
    ] = None,
    track: Annotated[Text, option("--track", "basic|rules|counting", "[default: basic]")] = None,
    how_many: Annotated[
        Whole, whole_option("--count", "Of questions.  [default: 1000]", high=limits.QUESTIONS)
    ] = None,
    seed: Annotated[Text, option("--seed", "N", "Fixes the questions.  [default: 1]")] = None,
    split: Annotated[Text, option("--split", "exam|train", "[default: exam]")] = None,
    questions_file: Annotated[
        Text, option("--questions", "FILE", "Grade against these, in place of the four above.")
    ] = None,
    out: Annotated[Text, option("--out", "FILE", "For the questions.  [default: print]")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write an exam for language models, or grade and rank their answers.

    \b
    Examples:
      bj exam --track rules --out questions.jsonl
      bj exam --questions questions.jsonl answers.jsonl
      bj exam logs/*.eval
    """
    from bj_env.language import questions
    from bj_env.language.files import as_json_lines, read_answers, read_questions

    def drawn() -> "list[Question]":
        return questions(
            track or "basic", how_many or 1000, parse_seed(seed or 1), split=split or "exam"
        )

    is_chosen = bool(track or how_many or seed or split)
    if not files:
        if questions_file or as_json:
            raise InputError("--questions and --json are for grading. Name a file of answers.")
        if out:
            check_writable(out, overwrite=force)
            write_atomically(out, as_json_lines(drawn()), overwrite=force)
        else:
            print(as_json_lines(drawn()), end="")
        return
    if out or (questions_file and is_chosen):
        raise InputError("To grade, give --questions or the exam's settings, and no --out.")
    sheets = [read_answers(path) for path in files]
    logged = next((sheet.asked for sheet in sheets if sheet.asked and not is_chosen), None)
    asked = read_questions(questions_file) if questions_file else logged or drawn()
    names = [sheet.name for sheet in sheets]
    grades = {}
    for path, sheet in zip(files, sheets, strict=True):
        name = sheet.name if names.count(sheet.name) == 1 else path
        grades[name] = _graded(path, asked, sheet.by_id)
    _show(asked, dict(sorted(grades.items(), key=lambda pair: pair[1].regret)), as_json)


def _graded(path: str, asked: "list[Question]", answers: dict[str, str]) -> "Grade":
    from bj_env.language import grade

    try:
        return grade(asked, answers)
    except InputError as error:
        raise FileError(f"{path}: {error} If it is of another exam, give --questions.") from None


def _show(asked: "list[Question]", grades: "dict[str, Grade]", as_json: bool) -> None:
    from bj_env.language.grading import FEWEST_QUESTIONS, baselines

    best = next(iter(grades.values()))
    others = baselines(asked)
    if as_json:
        models = [
            {"name": name, **each.as_dict(), "behind_best": each.minus(best)._asdict()}
            for name, each in grades.items()
        ]
        say_json({"models": models, "baselines": {n: each.regret for n, each in others.items()}})
        return
    rows = [
        [
            name,
            number(each.regret, 2, 100, ""),
            " to ".join(number(end, 2, 100, "") for end in each.interval or ()) or "?",
            "" if each is best else interval(*each.minus(best), 2, 100),
            f"{each.unusable:.1%}",
        ]
        for name, each in [*grades.items(), *((f"({n})", each) for n, each in others.items())]
    ]
    say_table(["Model", "Regret %", "95% interval", "Behind the first", "Unusable"], rows)
    say("")
    say_wrapped(
        f"{counted(len(asked), 'question')}. Regret is the share of a bet given up in a round."
        + ("" if best.interval else f" An interval needs {FEWEST_QUESTIONS} questions.")
    )
    for name, each in grades.items():
        if each.mistakes:
            say("", f"The costliest mistakes of {name}:")
            mistakes = [
                [m.id, m.hand, m.move or f"unusable: {quoted(m.answer)}", m.best, f"{m.cost:.1%}"]
                for m in each.mistakes[:_MISTAKES_SHOWN]
            ]
            say_table(["Question", "Hand", "Answer", "Best", "Cost"], mistakes, left=range(4))


def serve(
    env: Annotated[str, option("--env", "round|shoe|bankroll", "What an episode is.")] = "round",
    rules_name: RulesName = None,
    changes: Changes = None,
    reward: Annotated[str, option("--reward", "NAME", "regret, or one of the env's.")] = "chips",
    host: Annotated[str, option("--host", "ADDRESS", "There is no password.")] = "127.0.0.1",
    port: Annotated[int, whole_option("--port", "0 takes any that is free.", 0, 65535)] = 8000,
    seed: Seed = None,
) -> None:
    """Serve the text env through OpenEnv, with a game for each client.

    \b
    Example:
      bj serve --rules vegas --reward regret
    """
    rules = chosen_rules(rules_name, changes)
    address = (host, port)
    require_extra("openenv", "openenv")
    import uvicorn

    from bj_env.language.server import make_app

    app = make_app(env, rules, reward, parse_seed(seed))
    try:
        listener = socket.create_server(address)
    except OSError as error:
        raise InputError(f"Cannot serve there: {error}. Try another --port or --host.") from None
    remark(f"serving at http://{host}:{listener.getsockname()[1]} until Ctrl-C")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
