"""The counting task for Inspect: `inspect eval bj_env/count --model ...`."""

import math

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError

from bj_env.language.answers import ERROR, FINISHED
from bj_env.language.count_logs import Sitting
from bj_env.language.counting import VERSION, Conversation, Shoe, count_shoes
from bj_env.language.inspect_logs import reply_of


@task
def count(shoes: int = 100, seed: int = 1) -> Task:
    samples = [
        Sample(
            Conversation(shoe).prompt(),
            id=f"count-v{VERSION}-{seed}-{number}",
            metadata={"seed": shoe.seed},
        )
        for number, shoe in enumerate(count_shoes(shoes, seed), 1)
    ]
    return Task(
        samples,
        solver=bet_through_a_shoe(),
        scorer=bets_made(),
        version=VERSION,
        score_on_error=True,
    )


@solver
def bet_through_a_shoe() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        talk = Conversation(Shoe.dealt(state.metadata["seed"]))
        while True:
            try:
                state = await generate(state)
            except LimitExceededError:  # it ran out of tokens or time, which is no error
                raise
            except Exception:
                state.store.set("failed", True)
                raise
            reply = reply_of(state.output, transcript().events)
            if reply.ending == ERROR:
                state.store.set("failed", True)
                return state
            talk.hear(reply.text if reply.ending == FINISHED else "")
            # After every reply, since one of Inspect's limits may end the sample at any time.
            state.store.set("bets", list(talk.bets))
            state.store.set("asked_twice", talk.asked_twice)
            if talk.is_over:
                return state
            state.messages.append(ChatMessageUser(content=talk.prompt()))

    return solve


@metric(scores="unreduced")  # so that it sees the bets of every epoch
def count_score() -> Metric:
    def scored(scores: list[SampleScore]) -> Value:
        sitting = Sitting.of((each.sample_metadata, each.score.metadata) for each in scores)
        if not sitting.played:  # Inspect asks before the first answer too
            return {"score": math.nan, "errors": sitting.errors}
        return {name: figure for name, figure in sitting.figures().items() if figure is not None}

    return scored


@scorer(metrics=[count_score()])
def bets_made() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        """One shoe may favour the player in no round, so only the metric has the score."""
        stored = dict(state.store.items())
        return Score(value=len(stored.get("bets", ())), metadata=stored)

    return score
