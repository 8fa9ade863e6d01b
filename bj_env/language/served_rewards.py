"""The rewards that `bj serve` adds to an env's own, from its answer key."""

from typing import Any, cast

import gymnasium as gym

from bj_env.observations.settings import EnvSettings
from bj_env.prompts.replies import UNUSABLE_PENALTY


class Regret(gym.Wrapper[Any, Any, Any, Any]):
    """Minus what each reply gives up."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        prompt, _, ended, cut_short, info = self.env.step(action)
        reward = 0 - info["regret"] - UNUSABLE_PENALTY * info["illegal_action"]
        return prompt, reward, ended, cut_short, info


class Skill(gym.Wrapper[Any, Any, Any, Any]):
    """An episode earns from 0 to 1, and only the best play to its very end earns 1.

    A round is paid its share of the episode, less that share of the bets that it gave up. One with
    an unusable reply earns nothing. In Shoe a round's share is that of the cards which it used, or
    else saving cards would earn more rounds.
    """

    def reset(self, **how: Any) -> tuple[Any, dict[str, Any]]:
        prompt, info = self.env.reset(**how)
        self._table = cast(Any, self.env.unwrapped)
        self._given_up = 0.0
        self._rounds = 0
        self._progress = 0.0
        self._first_cards = self._table.view().cards_left
        return prompt, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        prompt, _, ended, cut_short, info = self.env.step(action)
        self._given_up += 1 if info["illegal_action"] else info["regret"]
        reward = 0.0
        if not self._table.view().legal_actions:
            self._rounds += 1
            progress = self._progress_after_a_round(ended)
            reward = (progress - self._progress) * max(1 - self._given_up, 0)
            self._progress = progress
            self._given_up = 0.0
        return prompt, reward, ended, cut_short, info

    def _progress_after_a_round(self, ended: bool) -> float:
        if self._table.name == "bankroll":
            return self._rounds / EnvSettings.max_rounds
        if ended:
            return 1.0
        view = self._table.view()
        behind_the_cut = 52 * view.rules.decks - view.rules.cut_range[1]
        to_deal = max(self._first_cards - behind_the_cut, 1)
        return min(float(self._first_cards - view.cards_left) / to_deal, 1.0)
