"""The game as a tool that a language model calls, and the seeds of its deals."""

from typing import Any, cast

import gymnasium as gym
import numpy as np

from bj_env import limits
from bj_env.envs.single import TableEnv
from bj_env.prompts.prompt import HOW_TO_ANSWER
from bj_env.rules import RulesLike
from bj_env.text.parsing import parse_choice, parse_seed, parse_whole

_SPLITS = ("train", "exam")
_HOW_TO_PLAY = "Call the tool `play` with that choice, and again each time that it offers more."
_UNUSABLE = "That was not one of the choices, so the worst was made, and the round earns nothing."
_OVER = "The game is over. Call no more tools."


class ToolEnv:
    """The game with one tool, `play`. The class is an `environment_factory` for TRL.

    Args:
        env: "round", "shoe" or "bankroll".
        rules: Anything that `load_rules` takes. By default, that env's own.

    Raises:
        InputError: The env or the rules are unknown, or cannot be paid by skill.
    """

    # TRL hands the model every public method but `reset` and `get_reward`, so add none.

    def __init__(self, env: str = "round", rules: RulesLike | None = None) -> None:
        name = parse_choice(env, "env", ("round", "shoe", "bankroll"))
        given: dict[str, Any] = {} if rules is None else {"rules": rules}
        self._env = gym.make(
            f"Blackjack/{name.title()}-v0", observation="text", reward="skill", **given
        )
        self._earned = 0.0
        self._is_over = False

    @property
    def is_over(self) -> bool:
        """Whether the game has been played to its end."""
        return self._is_over

    def reset(self, seed: int | None = None, **row: object) -> str:
        """Start a game. Rounds that need no decision are passed over until one does.

        Args:
            seed: Fixes the cards, so that a group of rollouts shares its deal.
            **row: The other columns of a data set's row, which are ignored.

        Returns:
            The prompt: the rules, how to call the tool, the table and the choices.
        """
        table = cast(TableEnv, self._env.unwrapped)
        prompt, _ = self._env.reset(seed=seed)
        while table.name == "round" and not table.view().legal_actions:
            prompt, _ = self._env.reset()
        self._earned = 0.0
        self._is_over = False
        return str(prompt).replace(HOW_TO_ANSWER, _HOW_TO_PLAY)

    def play(self, choice: str) -> str:
        """Make your move or your bet at the blackjack table.

        Args:
            choice: One of the choices, spelt as it was offered.

        Returns:
            The table after it, and the next choices unless the game is over.
        """
        if self._is_over:
            return _OVER
        # As text, or a model's number would be taken for that of an action.
        prompt, reward, self._is_over, _, info = self._env.step(str(choice))
        self._earned += float(reward)
        _rules, _, table = prompt.partition(HOW_TO_ANSWER)
        lines = table.strip().splitlines()
        if info["illegal_action"]:
            lines.insert(0, _UNUSABLE)
        if self._is_over:
            lines = [line for line in lines if not line.startswith("Choices:")] + [_OVER]
        return "\n".join(lines)

    def get_reward(self) -> float:
        """The `skill` earned so far, from 0 to 1. Only the best play to the very end earns 1."""
        return self._earned


def deals(count: int = 1000, seed: int = 1, *, split: str = "train") -> list[dict[str, Any]]:
    """The rows of a data set for `ToolEnv`.

    Args:
        count: How many. A longer list begins with a shorter one's rows.
        seed: Fixes them.
        split: "train", or "exam" for those of Inspect's `bj_env/play`.

    Returns:
        For each game its `seed`, and an empty chat `prompt` to which TRL adds what `reset` gives.

    Raises:
        InputError: An argument is out of range.
    """
    count = parse_whole(count, "The number of deals", 1, limits.QUESTIONS)
    stream = _SPLITS.index(parse_choice(split, "split", _SPLITS))
    rng = np.random.default_rng(np.random.SeedSequence(parse_seed(seed), spawn_key=[stream]))
    seeds = rng.integers(2**53, size=count).tolist()  # any reader of JSON keeps these whole
    return [{"prompt": [{"role": "user", "content": ""}], "seed": each} for each in seeds]
