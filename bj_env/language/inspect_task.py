"""The exam as a task for Inspect: `inspect eval bj_env/blackjack --model ...`."""

import math
from collections import defaultdict

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import TaskState, generate

from bj_env.language import VERSION, Reply, grade, questions, reward
from bj_env.language.answers import ERROR, FINISHED
from bj_env.language.inspect_logs import reply_of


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
    return Task(samples, solver=generate(), scorer=exact_values(), version=VERSION)


@metric(scores="unreduced")  # so that it sees the reply of every epoch
def exam_grade() -> Metric:
    def graded(scores: list[SampleScore]) -> Value:
        asked = {each.sample_id: each.sample_metadata for each in scores}
        replies = defaultdict(list)
        for each in scores:
            replies[each.sample_id].append(
                Reply(each.score.answer or "", each.score.metadata["ending"])
            )
        # Inspect asks before the first answer too.
        if all(reply.ending == ERROR for each in replies.values() for reply in each):
            return {"regret": math.nan, "unusable": math.nan}
        result = grade(list(asked.values()), list(replies.values()))
        figures = {
            "regret": result.regret,
            "margin": result.margins["regret"],
            "usable_regret": result.usable_regret,
            "unusable": result.unusable,
            "cut_off": result.cut_off,
        }
        return {name: figure for name, figure in figures.items() if figure is not None}

    return graded


@scorer(metrics=[exam_grade()])
def exact_values() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        text, ending = reply_of(state.output, transcript().events)
        value = reward(state.metadata, text if ending == FINISHED else "")
        return Score(value=value, answer=text, metadata={"ending": ending})

    return score
