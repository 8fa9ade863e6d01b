"""A training run: its stages, checkpoints, logs and pictures."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from bj_agents.trained import TrainedFile, read_trained
from bj_agents.trained_policies import Tensors
from bj_agents.training.gambler import Gambler
from bj_agents.training.least_squares import LeastSquares
from bj_agents.training.monte_carlo import Counter, Tabular
from bj_agents.training.report import (
    draw_report,
    episode_returns,
    exact_bets,
    fresh_shoe_play,
    measured,
)
from bj_agents.training.settings import checked_names, game_of, observation_for, settings_for
from bj_env.errors import FileError, InputError, require_extra
from bj_env.evaluation import BankrollEvaluation, Evaluation
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.rules import nearest_preset
from bj_env.simulation.result import Result
from bj_env.text.files import StrPath, check_writable, explained
from bj_env.text.parsing import parse_seed

_STAGES = 50  # each ends with a grade and a checkpoint
_CHECKPOINT = "checkpoint.safetensors"


class Learner(Protocol):
    steps: int

    def learn(self, stage: int, until: int) -> None:
        """Go on until at least this many steps are done."""

    def tensors(self) -> Tensors:
        """What is needed to play."""

    def state(self) -> Tensors:
        """What is needed to go on learning."""

    def restore(self, state: Tensors, steps: int) -> None: ...


@dataclasses.dataclass(frozen=True, kw_only=True)
class Outcome:
    """A trained player, and how good it is.

    Attributes:
        trained: What its file holds.
        play: Its exact grade from a fresh shoe.
        result: Measured, for a learner that bets.
        episodes: For `ppo` in an env with bets, the mean return of its episodes.
        bets: Exact, in a Bankroll env that allows it.
        folder: With the logs and pictures.
    """

    trained: TrainedFile
    play: Evaluation
    result: Result | None
    episodes: dict[str, float | None]
    bets: BankrollEvaluation | None
    folder: Path

    @property
    def regret(self) -> float | None:
        """None for a learner that counts cards."""
        return None if self.result or self.episodes else self.play.regret


def run_folder(out: StrPath) -> Path:
    return Path(f"{str(out).removesuffix('.safetensors')}-training")


def train(
    learner: str,
    out: StrPath,
    rules: RulesLike | None = None,
    *,
    env: str = "round",
    seed: int | None = None,
    settings: Mapping[str, object] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Callable[[float, float], None] | None = None,
) -> Outcome:
    """Train a player from rewards alone, as docs/training.md describes.

    Args:
        learner: "tabular", "ppo", "dqn", "counter", "recurrent" or "least-squares".
        out: The file to write it to.
        rules: The game. By default, the env's.
        env: "round", "shoe", "bankroll", "count-easy", "count-medium" or "count-hard".
        seed: The same one repeats a run on the same machine.
        settings: Changes to the learner's, such as `{"steps": 1e6}`.
        resume: Go on from the last checkpoint.
        overwrite: Replace files that are there.
        progress: Is called with the share that is done, and the regret so far; or for a learner
            that only bets, the mean reward of a round.

    Returns:
        The player, and its grade.

    Raises:
        InputError: The learner, the env or a setting is unknown.
        FileError: A file is in the way, or there is no checkpoint.
        MissingExtraError: This learner needs the `train` extra.
    """
    learner, env = checked_names(learner, env)
    rules = game_of(env) if rules is None else load_rules(rules)
    chosen = settings_for(learner, env, (settings or {}).items())
    is_by_default = chosen.get("reward") == "luck-free" and "reward" not in (settings or {})
    if is_by_default and rules.shuffle != "random":
        chosen["reward"] = "chips"  # a hand shuffle has no luck-free reward
    plan = TrainedFile(
        learner=learner,
        rules=rules,
        observation=observation_for(learner, env, chosen, rules),
        settings=chosen,
        seed=parse_seed(seed),
        command="",
        curve=[],
        tensors={},
    )
    plan = dataclasses.replace(plan, command=_command(plan, env))
    folder = run_folder(out)
    check_writable(out, overwrite=overwrite)
    if resume:
        plan = _resumed(plan, folder / _CHECKPOINT, seed, settings or {})
    elif (folder / _CHECKPOINT).exists() and not overwrite:
        raise FileError(
            f"{folder} holds an unfinished run. Go on with --resume, or start again: --force."
        )
    elif not overwrite:
        for picture in folder.glob("*.png"):
            check_writable(picture, overwrite=False)

    trained = _learn(plan, _learner_for(plan), folder, progress)
    trained.write(out, overwrite=overwrite)
    (folder / _CHECKPOINT).unlink(missing_ok=True)
    play = fresh_shoe_play(trained)
    bets = exact_bets(trained)
    draw_report(trained, play, bets, folder)
    result = measured(trained)
    episodes = episode_returns(trained)
    return Outcome(
        trained=trained, play=play, result=result, episodes=episodes, bets=bets, folder=folder
    )


def _learn(
    plan: TrainedFile,
    learner: Learner,
    folder: Path,
    progress: Callable[[float, float], None] | None,
) -> TrainedFile:
    curve = list(plan.curve)
    total = plan.settings["steps"]
    if curve:
        learner.restore(plan.tensors, int(curve[-1][0]))
    with explained("write", folder):
        folder.mkdir(exist_ok=True)
    with _tensorboard(folder) as log:
        for stage in range(_STAGES):
            if learner.steps >= (until := total * (stage + 1) // _STAGES):
                continue
            learner.learn(stage, until)
            name, measure = _measure(learner, plan)
            curve.append([learner.steps, measure])
            checkpoint = dataclasses.replace(plan, curve=curve, tensors=learner.state())
            checkpoint.write(folder / _CHECKPOINT, overwrite=True)
            log(name, measure, learner.steps)
            if progress is not None:
                progress(learner.steps / total, measure)
    return dataclasses.replace(plan, curve=curve, tensors=learner.tensors())


def _measure(learner: Learner, plan: TrainedFile) -> tuple[str, float]:
    """A learner that only bets has no regret to follow."""
    if hasattr(learner, "mean_reward") and plan.observation["auto_play"]:
        return "mean_reward", learner.mean_reward
    # A ramp is slow to fit, and has no part in the regret.
    tensors = learner.betting_flat() if isinstance(learner, Counter) else learner.tensors()
    return "regret", fresh_shoe_play(dataclasses.replace(plan, tensors=tensors)).regret


def _learner_for(plan: TrainedFile) -> Learner:
    if (plan.learner, plan.observation["env"]) == ("tabular", "bankroll"):
        return Gambler(plan.observation, plan.rules, plan.settings, plan.seed)
    if plan.learner in ("tabular", "counter"):
        kind = Tabular if plan.learner == "tabular" else Counter
        return kind(plan.rules, plan.settings, plan.seed)
    if plan.learner == "least-squares":
        return LeastSquares(plan.observation, plan.rules, plan.settings, plan.seed)
    require_extra("train", "stable_baselines3", "sb3_contrib")
    if plan.learner == "recurrent":
        from bj_agents.training.recurrent import Recurrent

        return Recurrent(plan.observation, plan.rules, plan.settings, plan.seed)
    from bj_agents.training.networks import Network

    return Network(plan.learner, plan.observation, plan.rules, plan.settings, plan.seed)


def _resumed(
    plan: TrainedFile, checkpoint: Path, seed: int | None, asked: Mapping[str, object]
) -> TrainedFile:
    """The checkpoint's run. A seed and settings that are not given again are taken from it."""
    if not checkpoint.exists():
        raise FileError(f"There is no {checkpoint} to resume from. Start without --resume.")
    saved = read_trained(checkpoint)
    clashes = {
        "learner": saved.learner != plan.learner
        or saved.observation["env"] != plan.observation["env"],
        "rules": saved.rules != plan.rules,
        "seed": seed is not None and saved.seed != plan.seed,
        "settings": bool(asked) and saved.settings != plan.settings,
    }
    if any(clashes.values()):
        raise InputError(
            f"The checkpoint differs in its {' and '.join(filter(clashes.get, clashes))}. "
            f"It was started as: {saved.command}"
        )
    return saved


def _command(plan: TrainedFile, env: str) -> str:
    """The command that makes the same file, but for --out."""
    preset = nearest_preset(plan.rules)
    changes = plan.rules.differences(Rules.preset(preset))
    defaults = settings_for(plan.learner, env, ())
    words = [f"bj train {plan.learner} --seed {plan.seed}"]
    if env != "round":
        words.append(f"--env {env}")
    if Rules.preset(preset) != game_of(env):
        words.append(f"--rules {preset}")
    words += [f"--set {change}" for change in changes]
    words += [f"--option {k}={v}" for k, v in plan.settings.items() if v != defaults[k]]
    return " ".join(words)


@contextmanager
def _tensorboard(folder: Path) -> Iterator[Callable[[str, float, int], None]]:
    if find_spec("tensorboard") is None:
        yield lambda *_: None
        return
    from tensorboard.summary import Writer

    writer = Writer(str(folder / "tensorboard"))

    def log(name: str, value: float, step: int) -> None:
        writer.add_scalar(name, value, step)
        writer.flush()

    try:
        yield log
    finally:
        writer.close()
