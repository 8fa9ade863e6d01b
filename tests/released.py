"""What a user can see of a release, as JSON values. test_golden.py holds today's code to it.

To pin a new release, check it out and run: python tests/released.py tests/data/golden/NAME.json
"""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import io
import json
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import typer

from agents import load_agent, play_round
from agents.cli import main
from agents.cli.app import app
from bj_env import Rules, Table, simulate
from bj_env.simulation import LogWriter, simulate_trips

COUNTER = Path(__file__).parent / "data" / "formats" / "system_v1.toml"
PACKAGES = [
    "agents",
    "agents.benchmark",
    "agents.cli",
    "agents.training",
    "bj_env",
    "bj_env.analysis",
    "bj_env.charts",
    "bj_env.counting",
    "bj_env.envs",
    "bj_env.envs.sb3",
    "bj_env.errors",
    "bj_env.evaluation",
    "bj_env.rules",
    "bj_env.simulation",
    "bj_env.solver",
    "bj_env.table",
]
GAMES = {
    "six-deck": Rules(),
    "vegas": Rules.preset("vegas", min_bet=5),
    "no-hole-card": Rules.preset("no-hole-card", surrender="late", insurance=True),
    "runs dry": Rules.preset("single-deck", penetration=1, dealer_draws="17:0.5"),
    "riffle_perfect": Rules(shuffle="riffle_perfect", new_cards_every=3),
    "riffle_clumpy": Rules(shuffle="riffle_clumpy", new_cards_every=3),
}
ENVS = {
    "Round": {"exploring_starts": 0.2},
    "Shoe": {"true_count": True},
    "Bankroll": {"chips": 80, "max_rounds": 40, "reward": "log"},
}
COMMANDS = [
    "advise --hand T,6 --dealer A --rules vegas",
    "benchmark basic hi-lo --rounds 1000 --seed 1",
    "chart dealer",
    "rules",
    "rules vegas",
    "simulate --agent hi-lo --rounds 3e6 --seed 1 --spread 8 --bankroll 100 --trips 5",
    "simulate --shoes 40 --seed 1 --log logs",
    "analyze logs",
    "simulate --rounds 1000 --seed 1 --vary decks=1,2",
    "solve --rules hit-stand --changes --removal --dealer",
    "train tabular --rules hit-stand --steps 1000 --seed 1",
]


def digest(values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def plain(value):
    """Rounded, so that another machine's last digit does not count."""
    return (np.round(np.asarray(value, float), 6) + 0.0).tolist()


def env_play(name, observation, game, steps=400):
    """Mostly legal moves, with an illegal one now and then."""
    settings = {"rules": GAMES[game], "observation": observation, **ENVS[name]}
    env, rng = gym.make(f"Blackjack/{name}-v0", **settings), np.random.default_rng(0)
    obs, info = env.reset(seed=7)
    seen = [str(env.observation_space), str(env.action_space)]
    for _ in range(steps):
        seen += [plain(obs), plain(info["action_mask"]), repr(env.view())]
        action = (rng.random(env.action_space.n) + 0.8 * info["action_mask"]).argmax()
        obs, reward, ended, _, info = env.step(action)
        seen += [plain(obs), plain(reward), bool(ended), bool(info["illegal_action"])]
        if ended:
            obs, info = env.reset()
    return digest(seen)


def vector_play(name, observation, mode):
    settings = {"rules": GAMES["vegas"], "observation": observation, **ENVS[name]}
    envs = gym.make_vec(f"Blackjack/{name}-v0", 8, autoreset_mode=mode, **settings)
    rng, seen, (obs, info) = np.random.default_rng(0), [], envs.reset(seed=7)
    for _ in range(200):
        mask = info["action_mask"]
        obs, rewards, ended, _, info = envs.step((rng.random(mask.shape) + 0.8 * mask).argmax(1))
        seen += [plain(obs), plain(rewards), plain(ended), plain(info["illegal_action"])]
        if mode == "same_step":
            seen.append(plain(info["final_obs"][ended]))
    return digest(seen)


def table_play(game, rounds=150):
    rules = GAMES[game]
    table = Table(rules, seed=7, chips=5000, seats=[0, 1, 1, 2])
    agents = [load_agent(name, rules, seed=1) for name in ("random", COUNTER, "dealer")]
    return digest([(play_round(table, *agents), table.stacks) for _ in range(rounds)])


class Stepper:
    """Decides in Python, and bets one more after a loss."""

    def act(self, view):
        return sorted(view.legal_actions)[view.hand.total % len(view.legal_actions)]

    def bet(self, view):
        return view.rules.min_bet * (1 + ((view.seats[-1].net or 0) < 0))


def simulated(player, game):
    rules = GAMES[game]
    spec = COUNTER if player == "counter" else player
    agent, rounds = (Stepper(), 2_000) if player == "python" else (load_agent(spec, rules), 4e5)
    result = simulate(agent, rules, rounds=rounds, seed=7, others=2 * (game == "vegas"), workers=1)
    by_count = [(row.count, row.rounds, plain(row.edge or 0)) for row in result.by_count]
    return result.as_dict() | {"by_count": digest(by_count)}


def logs_and_trips():
    with tempfile.TemporaryDirectory() as folder:
        simulate(load_agent(COUNTER, "vegas"), "vegas", shoes=50, seed=7, log=LogWriter(folder))
        logs = {path.name: digest(path.read_text()) for path in Path(folder).iterdir()}
    trips = simulate_trips(load_agent("hi-lo"), bankroll=30, rounds=300, trips=50, seed=7)
    return logs | {"ruined": trips.ruined, "paths": digest(plain(trips.paths))}


def public_names():
    for package in PACKAGES:
        module = importlib.import_module(package)
        errors = [name for name in vars(module) if name.endswith(("Error", "Warning"))]
        for name in getattr(module, "__all__", errors):
            yield f"{package}.{name}", getattr(module, name)


def arguments(function):
    """The order of those that may be positional, and the default of each that has one."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {}
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    found = {p.name: {} if p.default is p.empty else {"default": repr(p.default)} for p in named}
    for place, parameter in enumerate(p for p in named if p.kind is not p.KEYWORD_ONLY):
        found[parameter.name]["place"] = place
    return found


def interface():
    found = {}
    for name, value in public_names():
        found[name] = arguments(value) if callable(value) else {}
        if inspect.isclass(value):
            ours = [c for c in value.__mro__ if c.__module__.startswith(("bj_env", "agents"))]
            members = {member for each in ours for member in vars(each) if member[0] != "_"}
            if dataclasses.is_dataclass(value):
                members |= {field.name for field in dataclasses.fields(value)}
            for member in sorted(members):
                method = getattr(value, member, None)
                found[f"{name}.{member}"] = arguments(method) if inspect.isfunction(method) else {}
    return found


def flags():
    return {
        name: {flag: repr(p.default) for p in command.params for flag in p.opts + p.secondary_opts}
        for name, command in typer.main.get_command(app).commands.items()
    }


def json_keys():
    def keys(value):
        if isinstance(value, list):
            return keys(value[0]) if value else {}
        return {key: keys(each) for key, each in value.items()} if isinstance(value, dict) else {}

    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for command in COMMANDS:
            with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
                main([*command.split(), "--json"])
            found[command] = keys(json.loads(out.getvalue()))
    return found


PARTS = {
    "envs": lambda: {
        f"{name} {observation} {game}": env_play(name, observation, game)
        for name in ENVS
        for observation in ("one-hot", "discrete")
        for game in GAMES
    },
    "vector envs": lambda: {
        f"{name} {observation} {mode}": vector_play(name, observation, mode)
        for name in ENVS
        for observation in ("one-hot", "discrete")
        for mode in ("same_step", "next_step")
    },
    "tables": lambda: {game: table_play(game) for game in GAMES},
    "simulations": lambda: {
        f"{player} {game}": simulated(player, game)
        for player in ("basic", "counter", "random", "python")
        for game in GAMES
    },
    "logs and trips": logs_and_trips,
    "interface": interface,
    "flags": flags,
    "json keys": json_keys,
}

if __name__ == "__main__":
    parts = {name: part() for name, part in PARTS.items()}
    lines = (
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        + "\n}"
        for name, part in parts.items()
    )
    with Path(sys.argv[1]).open("x") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
