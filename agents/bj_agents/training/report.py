"""How good a learner is, in figures and pictures. Nothing here goes back into its learning."""

import math
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bj_agents.trained import RecurrentBettor, TrainedFile, trained_agent
from bj_env.counting import load_system
from bj_env.evaluation import Evaluation, evaluate
from bj_env.observations.layout import IS_NEW_SHOE, SHOWN
from bj_env.players.policies import PolicyAgent
from bj_env.render import plots
from bj_env.render.chart import chart_picture
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import ONE_DECK, VALUES, full_shoe, value_name
from bj_env.simulation import simulate
from bj_env.simulation.in_python import plays_in_batches
from bj_env.simulation.intervals import margin_of
from bj_env.simulation.result import Result
from bj_env.solver import effects_of_removal, solve
from bj_env.strategy.tables import Strategy, best_by_slot
from bj_env.text.files import write_atomically

_MOST_TEST_ROUNDS = 100_000_000
_MOST_BATCHED_ROUNDS = 2_000_000
_MOST_SLOW_ROUNDS = 20_000
_TEST_TABLES = 4_096


def fresh_shoe_play(trained: TrainedFile) -> Evaluation:
    """The exact value of how it plays when the unseen cards are those of a full shoe."""
    agent = trained_agent(trained, trained.rules)
    if isinstance(agent, PolicyAgent):
        moves = agent.table_of_moves(solve(trained.rules).every_decision)
    elif agent.counts_cards:
        moves = best_by_slot(agent.strategy.weights @ ONE_DECK)
    else:
        moves = agent.strategy.moves
    return evaluate(Strategy(moves), trained.rules)


def measured(trained: TrainedFile) -> Result | None:
    """A learner that bets has no exact value, so it is tested on cards that it never saw."""
    agent, rules = trained_agent(trained, trained.rules), trained.rules
    if not agent.counts_cards:
        return None
    most = _MOST_TEST_ROUNDS
    if isinstance(agent, PolicyAgent):
        most = _MOST_BATCHED_ROUNDS if plays_in_batches(agent, rules) else _MOST_SLOW_ROUNDS
    workers = 1 if isinstance(agent, PolicyAgent) else None
    rounds = min(trained.settings["steps"], most)
    return simulate(agent, rules, rounds=rounds, seed=trained.seed, workers=workers)


def episode_returns(trained: TrainedFile) -> dict[str, float | None]:
    """For `ppo` in a betting env: what it really wins in an episode."""
    agent, settings = trained_agent(trained, trained.rules), dict(trained.observation)
    if trained.learner != "ppo" or not isinstance(agent, PolicyAgent):
        return {}
    name = f"Blackjack/{settings.pop('env').title()}-v0"
    envs = gym.make_vec(name, _TEST_TABLES, rules=trained.rules, **settings)
    observations, info = envs.reset(seed=trained.seed)
    returns, is_running = np.zeros(_TEST_TABLES), np.ones(_TEST_TABLES, bool)
    while is_running.any():
        actions = agent.policy(observations, info["action_mask"])
        observations, rewards, ended, _, info = envs.step(actions)
        returns += is_running * rewards
        is_running &= ~ended
    se = float(returns.std(ddof=1)) / math.sqrt(_TEST_TABLES)
    return {
        "episodes": _TEST_TABLES,
        "episode_return": float(returns.mean()),
        "episode_return_se": se,
        "episode_return_margin": margin_of(se, _TEST_TABLES, _TEST_TABLES),
    }


_SHOES, _ROUNDS = 2_000, 0.6  # of a shoe's, as a share


def draw_report(trained: TrainedFile, play: Evaluation, folder: Path) -> None:
    title = f"{trained.learner} on {trained.rules}"
    if trained.settings.get("reward") == "luck-free":
        title += ", from luck-free rewards"
    can_plot = find_spec("matplotlib") is not None
    if trained.learner == "recurrent":
        if can_plot:
            _draw_cards(trained, title, folder / "cards.png")
        return
    title += f": regret {play.regret:.4%}"
    picture = chart_picture(
        play.chart, f"{title} from a fresh shoe", trained.rules, play.differences
    )
    write_atomically(folder / "chart.png", picture, overwrite=True)
    if can_plot:
        solution = solve(trained.rules)
        steps, regrets = zip(*trained.curve, strict=True)
        curve = plots.learning_curve(steps, regrets, solution.optimal_ev - solution.basic_ev, title)
        plots.save(curve, folder / "curve.png", overwrite=True)


def card_effects(trained: TrainedFile) -> NDArray[np.float64]:
    """What seeing a card of each value does to the liking for the largest bet, by regression."""
    settings = {key: value for key, value in trained.observation.items() if key != "env"}
    envs = gym.make_vec("Blackjack/Shoe-v0", _SHOES, rules=trained.rules, **settings)
    bettor, full = RecurrentBettor(trained.tensors), np.array(full_shoe(trained.rules.decks))
    seen, scores = (
        np.zeros((_SHOES, 10)),
        bettor.scores(envs.reset(seed=0)[0][:, SHOWN:IS_NEW_SHOE]),
    )
    while seen.sum() < _SHOES * _ROUNDS * trained.rules.cut_range[0]:
        shown = envs.step(np.full(_SHOES, MOVES))[0][:, SHOWN:IS_NEW_SHOE]
        seen, scores = seen + shown, bettor.scores(shown)
    shares = (full - seen) / (full - seen).sum(axis=1, keepdims=True)
    return np.asarray(-np.linalg.lstsq(shares, scores[:, -1] - scores[:, 0])[0])


def _draw_cards(trained: TrainedFile, title: str, path: Path) -> None:
    bars = {
        "The network's bet": card_effects(trained),
        "Exact effect of removal": np.array([*effects_of_removal(trained.rules).values()]),
        "Hi-Lo's tag": np.array(load_system("hi-lo").tags),
    }
    with plots.drawing(9, 5) as (figure, (axes,)):
        for place, (name, effects) in enumerate(bars.items()):
            effects = effects - np.average(effects, weights=ONE_DECK)
            spread = np.sqrt(np.average(effects**2, weights=ONE_DECK)) or 1
            axes.bar(np.arange(10) + 0.27 * (place - 1), effects / spread, 0.27, label=name)
        axes.axhline(0, color=plots.GREY, linewidth=0.8)
        axes.set_xticks(range(10), [value_name(value) for value in VALUES])
        axes.set(title=title, xlabel="Card seen", ylabel="Effect, scaled to a spread of 1")
        axes.legend()
    plots.save(figure, path, overwrite=True)
