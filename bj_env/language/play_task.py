"""The game as a tool for Inspect's agents: `inspect eval bj_env/play --model ...`."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef

from bj_env.language.tool_env import ToolEnv, deals

VERSION = 1
_IDLE_TURNS = 3  # in a row that make no move, before the game is given up
_REMINDER = "The game is not over. Call the tool `play` with one of the choices."


@task
def play(env: str = "round", rules: str | None = None, count: int = 200, seed: int = 1) -> Task:
    game = ToolEnv(env, rules)
    samples = [
        Sample(game.reset(deal["seed"]), id=number, metadata={"seed": deal["seed"]})
        for number, deal in enumerate(deals(count, seed, split="exam"), 1)
    ]
    return Task(
        samples,
        solver=play_to_the_end(env, rules),
        scorer=skill(),
        version=VERSION,
        score_on_error=True,  # or a model that fails in its worst games would lose them
    )


@solver
def play_to_the_end(env: str, rules: str | None) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game = ToolEnv(env, rules)
        game.reset(state.metadata["seed"])
        idle_turns = 0

        async def play(choice: str) -> str:
            nonlocal idle_turns
            idle_turns = 0
            table = game.play(choice)
            # After every move, since a limit may end the sample at any one.
            state.store.set("skill", game.get_reward())
            state.store.set("finished", game.is_over)
            return table

        play.__doc__ = ToolEnv.play.__doc__
        state.tools = [ToolDef(play, parallel=False).as_tool()]
        while not game.is_over and idle_turns < _IDLE_TURNS:
            if idle_turns:
                state.messages.append(ChatMessageUser(content=_REMINDER))
            idle_turns += 1
            state = await generate(state, tool_calls="single")
        return state

    return solve


@scorer(metrics={"skill": [mean(), stderr()], "finished": [mean()]})
def skill() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(
            value={name: float(state.store.get(name, 0)) for name in ("skill", "finished")}
        )

    return score
