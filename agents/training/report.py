"""The pictures of a finished training run."""

from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agents.files.trained import TrainedFile
from agents.players.recurrent import RecurrentBettor
from bj_env.actions import MOVES
from bj_env.cards import ONE_DECK, VALUES, full_shoe, value_name
from bj_env.counting import load_system
from bj_env.evaluation import Evaluation
from bj_env.render import plots
from bj_env.render.chart import chart_picture
from bj_env.solver import effects_of_removal, solve
from bj_env.text.files import write_atomically
from bj_env.toolkit import IS_NEW_SHOE, SHOWN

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
