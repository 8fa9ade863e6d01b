"""Digests of seeded play, which show whether a change to the code has changed the game.

After a change that is meant to, run: python tests/seeded.py
"""

import hashlib
import json
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np

from bj_agents import load_agent, play_round
from bj_env import Rules, Table, simulate
from bj_env.simulation import LogWriter, simulate_trips

DIGESTS = Path(__file__).parent / "data" / "seeded_play.json"
COUNTER = Path(__file__).parent / "data" / "formats" / "system_v1.toml"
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


def digest(values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def plain(value):
    """Rounded, so that another machine's last digit does not count."""
    return (np.round(np.asarray(value, float), 6) + 0.0).tolist()


def env_play(name, observation, game, steps=400):
    """Mostly legal moves, with an illegal one now and then."""
    settings = {"rules": GAMES[game], "observation": observation, **ENVS[name]}
    env = gym.make(f"Blackjack/{name}-v0", **settings)
    rng = np.random.default_rng(0)
    obs, info = env.reset(seed=7)
    seen = [str(env.observation_space), int(env.action_space.n)]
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
    rng = np.random.default_rng(0)
    seen = []
    obs, info = envs.reset(seed=7)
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
    by_count = [(row.count, row.rounds, plain(row.raw.edge or 0)) for row in result.by_count]
    return digest(
        [result.rounds, result.shoes, plain([result.raw.ev, result.sd]), digest(by_count)]
    )


def logs_and_trips():
    with tempfile.TemporaryDirectory() as folder:
        simulate(load_agent(COUNTER, "vegas"), "vegas", shoes=50, seed=7, log=LogWriter(folder))
        logs = {path.name: digest(path.read_text()) for path in Path(folder).iterdir()}
    trips = simulate_trips(load_agent("hi-lo"), bankroll=30, rounds=300, trips=50, seed=7)
    return logs | {"ruined": trips.ruined, "paths": digest(plain(trips.paths))}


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
}

if __name__ == "__main__":
    DIGESTS.write_text(json.dumps({name: part() for name, part in PARTS.items()}, indent=1) + "\n")
