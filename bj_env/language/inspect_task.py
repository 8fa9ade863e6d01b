"""The exam as a task for Inspect: `inspect eval bj_env/blackjack --model ...`."""

import math

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import TaskState, generate

from bj_env.language import grade, questions, reward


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
    return Task(samples, solver=generate(), scorer=exact_values())


@metric
def exam_grade() -> Metric:
    def graded(scores: list[SampleScore]) -> Value:
        if not scores:  # Inspect asks before the first answer too
            return {"regret": math.nan, "unusable": math.nan}
        asked = [each.sample_metadata or {} for each in scores]
        result = grade(asked, [each.score.answer or "" for each in scores])
        margin = {"margin": result.margins["regret"]} if result.interval else {}
        return {"regret": result.regret, **margin, "unusable": result.unusable}

    return graded


@scorer(metrics=[exam_grade()])
def exact_values() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        answer = state.output.completion
        return Score(value=reward(state.metadata, answer), answer=answer)

    return score
