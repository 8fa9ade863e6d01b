"""How good a learner is, in figures and pictures. Nothing here goes back into its learning."""

import contextlib
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bj_agents.trained import TrainedFile, first_round_moves, trained_player
from bj_agents.trained_policies import GruPolicy
from bj_env.counting import load_system
from bj_env.errors import InputError
from bj_env.evaluation import BankrollEvaluation, Evaluation, evaluate_shoe
from bj_env.evaluation.bankroll import evaluate_bankroll
from bj_env.evaluation.episodes import play_episodes
from bj_env.evaluation.exact import evaluate_hands
from bj_env.evaluation.protocol import EVALUATION_SEED
from bj_env.observations.layout import IS_NEW_SHOE, SHOWN
from bj_env.observations.observers import BankrollObserver
from bj_env.players.player import of_strategy
from bj_env.render import plots
from bj_env.render.chart import chart_picture
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import ONE_DECK, VALUES, full_shoe, value_name
from bj_env.simulation import simulate
from bj_env.simulation.jobs import make_job
from bj_env.simulation.result import Result
from bj_env.solver import effects_of_removal, solve
from bj_env.strategy.arrays import Strategy, best_by_slot
from bj_env.text.files import write_atomically

_MOST_TEST_ROUNDS = 100_000_000
_MOST_BATCHED_ROUNDS = 2_000_000
_MOST_SLOW_ROUNDS = 20_000
_TEST_EPISODES = 4_096
_MOST_TEST_SHOES = 20_000
_STEPS_A_TEST_SHOE = 400


def fresh_shoe_play(trained: TrainedFile) -> Evaluation:
    """The exact value of how it plays when the unseen cards are those of a full shoe."""
    rules = trained.rules
    player = trained_player(trained, rules)
    if player.strategy is None:
        assert player.policy is not None
        moves = first_round_moves(player.policy)
    elif player.counts_cards:
        moves = best_by_slot(player.strategy.weights @ ONE_DECK)
    else:
        moves = player.strategy.moves
    return evaluate_hands(of_strategy(Strategy(moves), rules))


def measured(trained: TrainedFile) -> Result | None:
    """A learner that bets has no exact value, so it is tested on cards that it never saw."""
    rules = trained.rules
    player = trained_player(trained, rules)
    if not player.counts_cards or trained.observation["env"] == "bankroll":
        return None
    if player.observer is not None and player.observer.lists_cards:
        shoes = min(trained.settings["steps"] // _STEPS_A_TEST_SHOE + 1, _MOST_TEST_SHOES)
        result = evaluate_shoe(player, shoes=shoes, seed=EVALUATION_SEED)
        assert isinstance(result, Result)
        return result
    most = _MOST_TEST_ROUNDS
    if player.policy is not None:
        is_batched = make_job(player, trained.seed, others=0).batch_size
        most = _MOST_BATCHED_ROUNDS if is_batched else _MOST_SLOW_ROUNDS
    rounds = min(trained.settings["steps"], most)
    return simulate(player, rounds=rounds, seed=trained.seed, workers=1 if player.policy else None)


def episode_returns(trained: TrainedFile) -> dict[str, float | None]:
    """For `ppo` in a betting env, and in Bankroll for any learner: what an episode returns."""
    player = trained_player(trained, trained.rules)
    if player.observer is None or player.observer.lists_cards:
        return {}
    played = play_episodes(player, player.observer, _TEST_EPISODES, trained.seed)
    return {
        "episodes": played.episodes,
        "episode_return": played.ev,
        "episode_return_se": played.ev_se,
        "episode_return_margin": played.margins["ev"],
    }


def exact_bets(trained: TrainedFile) -> BankrollEvaluation | None:
    """In a Bankroll env that has an exact value."""
    player = trained_player(trained, trained.rules)
    if isinstance(player.observer, BankrollObserver):
        with contextlib.suppress(InputError):
            return evaluate_bankroll(player, player.observer)
    return None


_SHOES = 2_000
_ROUNDS = 0.6  # of a shoe's, as a share


def draw_report(
    trained: TrainedFile, play: Evaluation, bets: BankrollEvaluation | None, folder: Path
) -> None:
    title = f"{trained.learner} on {trained.rules}"
    if trained.settings.get("reward") == "luck-free":
        title += ", from luck-free rewards"
    can_plot = find_spec("matplotlib") is not None
    if can_plot and bets:
        bets.plot(folder / "bets.png", overwrite=True)
    if can_plot and trained.learner == "recurrent":
        _draw_cards(trained, title, folder / "cards.png")
    if trained.observation.get("auto_play"):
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
    settings["auto_play"] = True
    envs = gym.make_vec("Blackjack/Shoe-v0", _SHOES, rules=trained.rules, **settings)
    bettor = GruPolicy(trained.tensors)
    full = np.array(full_shoe(trained.rules.decks))
    seen = np.zeros((_SHOES, 10))
    scores = bettor.scores(envs.reset(seed=0)[0])
    while seen.sum() < _SHOES * _ROUNDS * trained.rules.cut_range[0]:
        observations = envs.step(np.full(_SHOES, MOVES))[0]
        seen = seen + observations[:, SHOWN:IS_NEW_SHOE]
        scores = bettor.scores(observations)
    shares = (full - seen) / (full - seen).sum(axis=1, keepdims=True)
    return np.asarray(-np.linalg.lstsq(shares, scores[:, -1] - scores[:, MOVES])[0])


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
