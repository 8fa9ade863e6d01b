"""Finds the player that a name, a file or `module:object` stands for."""

import dataclasses
import re
from collections.abc import Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from bj_agents import scripted
from bj_agents.importing import import_own, imports_from
from bj_agents.plans import load_plan, looks_like_a_plan
from bj_agents.scripted import Martingale, Perfect
from bj_agents.trained import load_trained, looks_trained
from bj_agents.trainer.recording import looks_recorded
from bj_env import as_agent, limits
from bj_env.counting import SYSTEMS, load_system
from bj_env.errors import AgentError, BlackjackError, FileError, InputError, require_extra
from bj_env.players.player import ForAnyGame, ResolvedPlayer, of_agent
from bj_env.players.policy import Told
from bj_env.players.q_table_files import read_table
from bj_env.players.resolving import resolve_player
from bj_env.players.wrappers import dealt_afresh
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.strategy.chart_files.reader import read_chart
from bj_env.strategy.chart_files.sources import named_paths
from bj_env.text.files import StrPath, check_size, exists, explained
from bj_env.text.output import quoted
from bj_env.text.parsing import did_you_mean, name_key

SHIPPED = ("tabular", "ppo", "dqn", "counter", "recurrent", "recurrent-hard")
NAMES = ("random", "dealer", "basic", "martingale", *SYSTEMS, "perfect", "human", *SHIPPED)


def load_agent(
    spec: StrPath | Sequence[StrPath],
    rules: RulesLike | None = None,
    *,
    seed: int | None = None,
    ramp: object = None,
    sit_out_below: int | None = None,
    allow_code_execution: bool = False,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    two_hands_from: int | None = None,
    leave_below: int | None = None,
    leave_rounds: int | None = None,
    deck_estimate: str | None = None,
    rounding: str | None = None,
    ace_side_count: float | None = None,
) -> ResolvedPlayer:
    """Find a player by its name or its file.

    The last six arguments, `ramp` and `sit_out_below` are a counter's habits, as in
    docs/counting.md.

    Args:
        spec: One of `NAMES`; a chart, Q table, counting or trained file; or `module:object`. A
            chart may be a folder, a list of files, or their names joined by commas.
        rules: Its game. Without one, a built-in player is made anew for each game that it is given
            to.
        seed: For `random`.
        ramp: Its bets by count, such as "0:1,2:4".
        sit_out_below: The count below which it does not bet.
        allow_code_execution: Load an SB3 zip, although that can run any code.
        probabilities: As for `bj_env.as_agent`.
        fallback: As for `bj_env.as_agent`.
        masked: As for `bj_env.as_agent`.
        two_hands_from: The count from which it plays two hands.
        leave_below: The count below which it walks to a new shoe.
        leave_rounds: The rounds that this takes.
        deck_estimate: "exact", "whole", "half" or "quarter".
        rounding: Of the count: "floor", "truncate" or "round".
        ace_side_count: For betting: points for each ace above the unseen cards' share.

    Returns:
        The agent.

    Raises:
        AgentError: There is no such player, or its own code failed.
        FileError: Its file cannot be read.

    Examples:
        >>> from bj_env import evaluate
        >>> print(f"{evaluate(load_agent('dealer')).regret:.2%}")
        5.34%
    """
    files = chart_files(spec)
    habits = scripted.Habits(
        ramp=ramp,
        sit_out_below=sit_out_below,
        two_hands_from=two_hands_from,
        leave_below=leave_below,
        leave_rounds=leave_rounds,
        deck_estimate=deck_estimate,
        rounding=rounding,
        ace_side_count=ace_side_count,
    )
    told = Told(probabilities=probabilities, fallback=fallback, masked=masked, name=str(files[0]))
    load = partial(_load, files, habits, seed, allow_code_execution, told)
    player = load(None if rules is None else load_rules(rules))
    if rules is None and kind_of(files[0]) not in ("own", "human", "random"):
        return dataclasses.replace(player, remake=ForAnyGame(load))
    return player


def load_in_one_game(
    specs: Sequence[StrPath], named: Rules | None, **how: Any
) -> tuple[list[ResolvedPlayer], Rules]:
    """The players, and their game: the one that was `named`, or else their own, or `six-deck`.

    Raises:
        InputError: No game was named, and they were made for different ones.
    """
    agents = [load_agent(spec, named, **how) for spec in specs]
    games = {}
    for agent, spec in zip(agents, specs, strict=True):
        needs_its_env = agent.policy and agent.policy.wrapped
        suits_the_default = agent.rules in (Rules(), dealt_afresh(Rules())) and not needs_its_env
        if agent.has_own_game and not (named or suits_the_default):
            games[agent.rules] = spec
    if len(games) > 1:
        made_for = "; ".join(f"{spec} is for {game}" for game, spec in games.items())
        raise InputError(f"{made_for}. Name one game with --rules.")
    rules = named or next(iter(games), None) or Rules()
    return [as_agent(agent, rules) for agent in agents], rules


def _load(
    files: list[StrPath],
    habits: scripted.Habits,
    seed: int | None,
    allow_code: bool,
    told: Told,
    named: Rules | None,
) -> ResolvedPlayer:
    spec = files[0]
    rules = named or Rules()
    kind = "chart" if len(files) > 1 else kind_of(spec)
    if is_a_system := kind in (*SYSTEMS, "system"):
        player = as_agent(habits.for_system(load_system(spec)), rules)
    elif kind == "plan":
        player = as_agent(load_plan(spec).player, named)
    elif kind in NAMES:
        player = _named(kind, rules, seed)
    elif kind == "own":
        player = load_own(str(spec), named, told)
    elif kind == "zip":
        player = resolve_player(load_sb3_zip(Path(spec), allow_code=allow_code), named, told)
    elif kind == "trained":
        player = load_trained(spec, named, str(spec))
    elif kind == "table":
        try:
            player = resolve_player(read_table(spec), named, told)
        except FileError:
            raise
        except InputError as error:
            raise FileError(f"{spec}: {error}") from None
    elif kind == "chart":
        player = as_agent(read_chart(files, rules), rules)
    else:
        raise AgentError(
            f"{spec} is a recorded game, which cannot play on. Give it to bj benchmark."
        )
    player = habits.for_player(player, is_a_system=is_a_system)
    if player.strategy is not None and kind not in ("own", "random", "table", "plan"):
        return dataclasses.replace(player, made_for=player.rules)
    return player


def chart_files(spec: StrPath | Sequence[StrPath]) -> list[StrPath]:
    """The files in a list or in "hard.csv,soft.csv". Anything else stands alone."""
    if isinstance(spec, str):
        names = [name.strip() for name in spec.split(",")]
        return [*names] if not exists(spec) and any(map(exists, names)) else [spec]
    return named_paths(spec)


def kind_of(spec: StrPath) -> str:
    """One of `NAMES`, or "own", "zip", "trained", "recording", "system", "plan", "table" or
    "chart".
    """
    for name in NAMES:
        if isinstance(spec, str) and name_key(spec) == name_key(name):
            return name
    if len(chart_files(spec)) > 1:
        return "chart"
    if not exists(spec):
        if re.fullmatch(r"(.+\.py|[\w.]+):[\w.]+", str(spec)):
            return "own"
        raise AgentError(
            f"{quoted(spec)} is not a player's name, a file or module:object. "
            f"{did_you_mean(spec, NAMES)}"
        )
    path = Path(spec)
    start = b""
    if path.is_file():  # a pipe can be read only once
        with explained("read", path), path.open("rb") as file:
            start = file.read(64)
    suffix = path.suffix.lower()
    if suffix == ".py":
        raise AgentError(f"Say which object in {path} is the player, as in {path}:MyAgent.")
    if suffix == ".safetensors" or looks_trained(start):
        return "trained"
    if suffix == ".jsonl" or looks_recorded(start):
        return "recording"
    if suffix in (".zip", ".toml"):
        return "zip" if suffix == ".zip" else "plan" if looks_like_a_plan(path) else "system"
    return "table" if path.is_file() and read_table(path) is not None else "chart"


def _named(name: str, rules: Rules, seed: int | None) -> ResolvedPlayer:
    if name in SHIPPED:
        return load_trained(Path(__file__).parent / "shipped" / f"{name}.safetensors", rules, name)
    if name == "random":
        return scripted.random_player(rules, seed)
    if name == "human":
        from bj_agents.terminal.human import Human  # the terminal is slow to import

        return of_agent(Human(), rules)
    if name == "martingale":
        return of_agent(Martingale(rules), rules)
    if name == "perfect":
        return of_agent(Perfect(rules), rules)
    return scripted.dealer_player(rules) if name == "dealer" else scripted.basic_player(rules)


def load_own(spec: str, rules: Rules | None, told: Told) -> ResolvedPlayer:
    module, _, name = spec.rpartition(":")
    try:
        return resolve_player(reduce(getattr, name.split("."), import_own(module)), rules, told)
    except BlackjackError as error:
        raise AgentError(f"Cannot load {spec}: {error}") from error
    except Exception as error:  # it is the user's code that runs here
        raise AgentError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error


def load_sb3_zip(path: Path, *, allow_code: bool) -> Any:
    if not allow_code:
        raise FileError(
            f"{path} is a Stable-Baselines3 zip, and loading one can run any code. "
            "If you trust it, add --allow-code-execution."
        )
    require_extra("train", "stable_baselines3", "sb3_contrib")
    check_size(path, path.stat().st_size, limits.TRAINED_BYTES)
    try:
        with imports_from(str(path.resolve().parent)), imports_from(str(Path.cwd())):
            model = _algorithm_of(path).load(path, device="cpu")
    except Exception as error:  # unpickling can fail in any way
        raise FileError(
            f"{path} is not a model that Stable-Baselines3 can load: {error}"
        ) from error
    return model


def _algorithm_of(path: Path) -> Any:
    """By its policy's class, which may be a user's own subclass."""
    import sb3_contrib as contrib
    import stable_baselines3 as sb3
    from stable_baselines3.common.save_util import load_from_zip_file

    data = load_from_zip_file(path, device="cpu")[0] or {}
    for kind in (contrib.RecurrentPPO, contrib.MaskablePPO, contrib.QRDQN, contrib.ARS, sb3.DQN):
        if issubclass(data["policy_class"], tuple(kind.policy_aliases.values())):
            return kind
    if "cg_max_steps" in data:
        return contrib.TRPO
    return sb3.PPO if "clip_range" in data else sb3.A2C
