"""The exam as a task for Inspect: `inspect eval bj_env/blackjack --model ...`."""

import math
from collections import defaultdict

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from bj_env.language import VERSION, Reply, grade, questions, read, reward, second_asking
from bj_env.language.answers import ERROR, FINISHED
from bj_env.language.inspect_logs import exam_reply, reply_of


@task
def blackjack(track: str = "basic", count: int = 1000, seed: int = 1) -> Task:
    samples = [
        Sample(
            question.pop("prompt"),
            target=max(question["values"], key=question["values"].get),
            id=question["id"],
            metadata=question,
        )
        for question in questions(track, count, seed)
    ]
    return Task(
        samples,
        solver=ask_again_if_unclear(),
        scorer=exact_values(),
        version=VERSION,
        score_on_error=True,  # so that the metrics count every error
    )


@solver
def ask_again_if_unclear() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state = await generate(state)
        choices = list(state.metadata["values"])
        reply = reply_of(state.output, transcript().events)
        if reply.ending != FINISHED or read(reply.text, choices):
            return state
        state.messages.append(ChatMessageUser(content=second_asking(choices)))
        return await generate(state)

    return solve


@metric(scores="unreduced")  # so that it sees the reply of every epoch
def exam_grade() -> Metric:
    def graded(scores: list[SampleScore]) -> Value:
        asked = {each.sample_id: each.sample_metadata for each in scores}
        replies = defaultdict(list)
        for each in scores:
            replies[each.sample_id].append(Reply(each.score.answer or "", **each.score.metadata))
        # Inspect asks before the first answer too.
        if all(reply.ending == ERROR for each in replies.values() for reply in each):
            return {"regret": math.nan, "unusable": math.nan, "errors": len(scores)}
        result = grade(list(asked.values()), list(replies.values()))
        figures = {
            "regret": result.regret,
            "margin": result.margins["regret"],
            "usable_regret": result.usable_regret,
            "unusable": result.unusable,
            "cut_off": result.cut_off,
            "asked_twice": result.asked_twice,
            "errors": result.errors,
        }
        return {name: figure for name, figure in figures.items() if figure is not None}

    return graded


@scorer(metrics=[exam_grade()])
def exact_values() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        text, ending, asked_twice = exam_reply(state.messages, state.output, transcript().events)
        value = reward(state.metadata, text if ending == FINISHED else "")
        return Score(
            value=value, answer=text, metadata={"ending": ending, "asked_twice": asked_twice}
        )

    return score
