"""A player who reads the prompt, and answers in words."""

from collections.abc import Callable

from bj_env.game.agent import action_without_a_hand
from bj_env.game.hand_values import view_values
from bj_env.game.views import View
from bj_env.prompts.prompt import view_in_words
from bj_env.prompts.replies import action_in_words
from bj_env.rules.actions import Action


class TextAgent:
    """A function from text to text. An unusable answer makes the worst move, and is counted."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self.illegal_choices = 0

    def act(self, view: View) -> int:
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        move = action_in_words(self._function(view_in_words(view)))
        if move is not None and move in view.legal_actions:
            return Action(move)
        self.illegal_choices += 1
        values = view_values(view)
        return min(values, key=values.__getitem__)
