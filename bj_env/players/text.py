"""A player who reads the prompt, and answers in words."""

from collections.abc import Callable

from bj_env.game.agent import asked
from bj_env.game.hand_values import view_values
from bj_env.game.views import View
from bj_env.prompts.prompt import view_in_words
from bj_env.prompts.replies import action_in_words
from bj_env.rules.actions import Action


def choose_by_text(function: Callable[[str], str], view: View) -> tuple[Action, bool]:
    """An unusable answer makes the worst move."""
    move = action_in_words(asked(lambda seen: function(view_in_words(seen)), view))
    if move is not None and move in view.legal_actions:
        return Action(move), False
    values = view_values(view)
    return min(values, key=values.__getitem__), True
