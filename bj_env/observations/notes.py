"""What a model's observations and actions mean. SB3 saves a model's spaces but not its env, so
an env notes its settings on its action space.
"""

from typing import Any

from gymnasium import spaces

from bj_env.errors import InputError

Note = dict[str, Any]  # the env's name (`env`), `rules` and settings


class BettingActions(spaces.Discrete):
    """Two of these can be equal, and yet stand for different bets.

    A model that is given another env keeps its first action space. SB3 only checks it, with
    `model's != env's`. That is our one sight of the move, so it is where the note follows.
    """

    bj_env: Note
    is_an_envs = False  # a model that was never saved shares its first env's space

    def __ne__(self, other: object) -> bool:
        if not self.__eq__(other):
            return True
        # With a plain Discrete on the left, from an older file, Python calls the right side.
        models, envs = (self, other) if isinstance(other, BettingActions) else (other, self)
        if hasattr(models, "bj_env"):
            _follow(models, getattr(envs, "bj_env", {}))
        return False

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "is_an_envs"}


def _follow(space: Any, note: Note) -> None:
    if not getattr(space, "is_an_envs", False):
        space.bj_env, space.is_in_doubt = note, False
    elif _meaning(space.bj_env) != _meaning(note):
        space.is_in_doubt = True  # the first env still needs its own note


def _meaning(note: Note) -> Note:
    return {key: value for key, value in note.items() if key not in ("rules", "reward")}


def made_with(model: Any) -> Note:
    """Of the env that the model has now, or else had last. Empty if that is none of ours."""
    space = getattr(getattr(model, "env", None), "action_space", None)
    if hasattr(space, "bj_env"):
        return dict(getattr(space, "bj_env", {}))
    space = getattr(model, "action_space", None)
    if getattr(space, "is_in_doubt", False):
        raise InputError(
            "This model was given envs with different settings, and its file cannot tell which "
            "came last. In Python, load it with env= that one, and save it again."
        )
    return dict(getattr(space, "bj_env", {}))
