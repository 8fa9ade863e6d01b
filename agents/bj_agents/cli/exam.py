"""The commands for language models."""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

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
    listening_on,
    option,
    whole_option,
)
from bj_agents.cli.output import remark, say, say_json, say_table, say_wrapped
from bj_env import limits
from bj_env.errors import FileError, InputError, require_extra
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.output import counted, interval, number, printable
from bj_env.text.parsing import parse_seed

if TYPE_CHECKING:
    from bj_env.language import Grade
    from bj_env.language.exam import Question
    from bj_env.language.files import Answers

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
    from bj_agents.cli import exam_count
    from bj_env.language import VERSION, questions
    from bj_env.language.files import as_answered, as_json_lines, read_answers, read_questions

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
    answers = read_answers(files)
    sittings = [(each.name, each.sitting) for each in answers if each.sitting]
    if sittings and (questions_file or is_chosen):
        raise InputError("A log of bj_env/count has no questions. Leave out the exam's settings.")
    sheets = [each for each in answers if not each.sitting]
    given = read_questions(questions_file) if questions_file else drawn() if is_chosen else None
    exams: list[_Exam] = []
    for sheet in sheets:
        logged = (
            each.asked for each in sheets if each.asked and each.by_id.keys() == sheet.by_id.keys()
        )
        asked = as_answered(given or sheet.asked or next(logged, None) or drawn(), sheet)
        same = next((each for each in exams if _ids(each.asked) == _ids(asked)), None)
        if same is None:
            exams.append(same := _Exam(asked, []))
        same.sheets.append(sheet)
    ranked = [(each.asked, _ranked(each)) for each in exams]
    for version in dict.fromkeys(_about(each.asked)["version"] for each in exams):
        if version != VERSION:
            remark(
                printable(
                    f"answers to version {version} are read as version {VERSION} reads them, "
                )
                + "but with no second asking. More may be unusable than at their first grading."
            )
    if as_json:
        say_json(_as_json(ranked) | {"count": [exam_count.as_json(*each) for each in sittings]})
        return
    for place, (asked, grades) in enumerate(ranked):
        if place:
            say("")
        say(f"{_title(asked)}.", "")
        _show(asked, grades)
    for place, sitting in enumerate(sittings, len(ranked)):
        if place:
            say("")
        exam_count.show(*sitting)


class _Exam(NamedTuple):
    asked: "list[Question]"
    sheets: "list[Answers]"


def _ids(asked: "list[Question]") -> set[str]:
    return {question["id"] for question in asked}


def _about(asked: "list[Question]") -> dict[str, Any]:
    """The questions of 2.0 were the first version, and have no number."""
    return {"track": asked[0].get("track"), "version": asked[0].get("version", 1)}


def _title(asked: "list[Question]") -> str:
    about = "Track {track}, version {version}".format(**_about(asked))
    return printable(f"{about}: {counted(len(asked), 'question')}")


def _ranked(exam: _Exam) -> "dict[str, Grade]":
    from bj_env.language.grading import grade, places

    names = [sheet.name for sheet in exam.sheets]
    grades = {}
    for sheet in exam.sheets:
        name = sheet.name if names.count(sheet.name) == 1 else sheet.path
        try:
            grades[name] = grade(exam.asked, sheet.by_id)
        except InputError as error:
            is_other = not sheet.by_id.keys() <= {question["id"] for question in exam.asked}
            remedy = " If it is of another exam, give that as --questions." if is_other else ""
            raise FileError(f"{sheet.path}: {error}{remedy}") from None
    return {name: grades[name] for name in places(grades)}


def _as_json(ranked: "list[tuple[list[Question], dict[str, Grade]]]") -> dict[str, Any]:
    from bj_env.language.grading import baselines, places

    models = []
    exams = []
    for asked, grades in ranked:
        best = next(iter(grades.values()))
        place = places(grades)
        regrets = {name: each.regret for name, each in baselines(asked).items()}
        exams.append(_about(asked) | {"questions": len(asked), "baselines": regrets})
        models += [
            {
                "name": name,
                "place": place[name],
                **_about(asked),
                **each.as_dict(),
                "behind_best": each.minus(best)._asdict() if place[name] else None,
            }
            for name, each in grades.items()
        ]
    only_baselines = exams[0]["baselines"] if len(exams) == 1 else None
    return {"models": models, "baselines": only_baselines, "exams": exams}


def _show(asked: "list[Question]", grades: "dict[str, Grade]") -> None:
    from bj_env.language.grading import FEWEST_QUESTIONS, baselines, places

    best = next(iter(grades.values()))
    others = {f"({name})": each for name, each in baselines(asked).items()}
    place = places(grades)
    unplaced = [name for name in grades if not place[name]]
    compared = set() if len(unplaced) == len(grades) else (grades | others).keys() - unplaced
    rows = [
        [
            "none" if name in unplaced else str(place.get(name, "")),
            name,
            number(each.regret, 2, 100, ""),
            " to ".join(number(end, 2, 100, "") for end in each.interval or ()) or "?",
            interval(*each.minus(best), 2, 100) if name in compared and each is not best else "",
            number(each.usable_regret, 2, 100, ""),
        ]
        for name, each in (grades | others).items()
    ]
    headings = ["Place", "Model", "Regret %", "95% interval", "Behind the first", "If usable"]
    say_table(headings, rows, left=range(2))
    say("")
    say_wrapped(
        "Regret is the share of a bet given up in a round. A reply that is unusable or cut off is "
        'charged as the worst move, and "If usable" leaves those out.'
        + (
            ""
            if best.interval
            else f" An interval needs {FEWEST_QUESTIONS} questions that got a reply."
        )
    )
    for name in unplaced:
        least, most = grades[name].regret_bounds
        say_wrapped(
            f"{name} has no place: its missing answers could put its regret anywhere from "
            f"{least:.2%} to {most:.2%}. Ask those questions again."
        )
    for name, each in grades.items():
        _show_one(name, each)


def _show_one(name: str, graded: "Grade") -> None:
    from bj_env.language.grading import answer_shown

    faults = (
        f"{graded.asked_twice:.1%} asked twice, {graded.unusable:.1%} unusable, "
        f"{graded.cut_off:.1%} cut off"
    )
    say("", f"{name}: {faults}; {counted(graded.errors, 'error')} of the provider's, left out.")
    kinds = [
        [move, f"{kind.questions:,}", f"{kind.right:.0%}", number(kind.regret, 2, 100, "")]
        for move, kind in graded.by_move.items()
    ]
    say_table(["Best move", "Questions", "Right", "Regret %"], kinds)
    if graded.mistakes:
        mistakes = [
            [each.id, each.hand, answer_shown(each), each.best, f"{each.cost:.1%}"]
            for each in graded.mistakes[:_MISTAKES_SHOWN]
        ]
        say("")
        say_table(["Costliest mistakes", "Hand", "Answer", "Best", "Cost"], mistakes, left=range(4))


def serve(
    env: Annotated[str, option("--env", "round|shoe|bankroll", "What an episode is.")] = "round",
    rules_name: RulesName = None,
    changes: Changes = None,
    reward: Annotated[
        str, option("--reward", "NAME", "skill (0 to 1), regret, or one of the env's.")
    ] = "skill",
    host: Annotated[str, option("--host", "ADDRESS", "There is no password.")] = "127.0.0.1",
    port: Annotated[int, whole_option("--port", "0 takes any that is free.", 0, 65535)] = 8000,
    seed: Seed = None,
) -> None:
    """Serve the text env through OpenEnv, with a game for each client.

    \b
    Example:
      bj serve --env shoe --rules vegas
    """
    rules = chosen_rules(rules_name, changes)
    require_extra("openenv", "openenv")
    import uvicorn

    from bj_env.language.server import make_app

    app = make_app(env, rules, reward, parse_seed(seed))
    listener = listening_on(host, port)
    if reward != "skill":
        remark("if a client may stop early, use --reward skill, under which that earns least.")
    remark(f"serving at http://{host}:{listener.getsockname()[1]} until Ctrl-C")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
