"""The text envs' rewards that come from the answer key: `skill` and `regret`.

Under each, the key's own play earns the most that there is, whatever the cards.
"""

from typing import NamedTuple

from bj_env.envs.tasks import Task
from bj_env.kernel.state import Records
from bj_env.prompts.replies import UNUSABLE_PENALTY
from bj_env.rules.actions import BETTING


class Reply(NamedTuple):
    """What the reward needs to know of a table from before its step."""

    cost: float  # the EV given up, in minimum bets
    cards_left: float


class Score(NamedTuple):
    """One table's skill so far in its episode. It never changes, so copies of an env share it."""

    given_up: float = 0.0  # in this round, in minimum bets
    progress: float = 0.0  # the share of the episode that has been paid for
    earned: float = 0.0
    first_cards: float | None = None  # in the shoe, before the first step


def reply_at(task: Task, envs: Records, regret: float) -> Reply:
    """Before a step. A move's `regret` is for each unit bet, and a bet's is in minimum bets."""
    view = task.view(envs)
    stake = view.seats[view.seat].bet / view.rules.min_bet if view.legal_actions else 1
    return Reply(regret * stake, view.cards_left)


def pay(
    task: Task, envs: Records, score: Score, reply: Reply, *, is_unusable: bool, ended: bool
) -> tuple[float, Score]:
    """After a step: its reward, and the score to carry on with."""
    if task.settings.reward == "regret":
        return 0 - reply.cost - UNUSABLE_PENALTY * is_unusable, score
    given_up = score.given_up + (1 if is_unusable else reply.cost)
    first_cards = reply.cards_left if score.first_cards is None else score.first_cards
    if envs["table"]["phase"][0] != BETTING:
        return 0.0, score._replace(given_up=given_up, first_cards=first_cards)
    progress = _progress(task, envs, first_cards, ended)
    earned = score.earned + (progress - score.progress) * max(1 - given_up, 0)
    if ended:
        # Ruin and the goal come by luck, so the rounds left count as the average of those played.
        earned /= progress
    return earned - score.earned, Score(0.0, progress, earned, first_cards)


def _progress(task: Task, envs: Records, first_cards: float, ended: bool) -> float:
    """The share of the episode that is done, after a round."""
    if task.settings.env == "bankroll":
        return int(envs["episode"]["rounds"][0]) / task.settings.max_rounds
    if ended:
        return 1.0
    # By the cards and not the rounds, or else saving cards would earn more rounds.
    view = task.view(envs)
    behind_the_cut = 52 * view.rules.decks - view.rules.cut_range[1]
    to_deal = max(first_cards - behind_the_cut, 1)
    return min(float(first_cards - view.cards_left) / to_deal, 1.0)
