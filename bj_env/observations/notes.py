"""What a model's observations and actions mean. SB3 saves a model's spaces but not its env, so
an env notes its settings on its action space. Users' zips name this module and its class.
"""

from typing import Any

from gymnasium import spaces

from bj_env.errors import InputError

Note = dict[str, Any]  # the env's name (`env`), `rules` and settings


class BettingActions(spaces.Discrete):
    """Two of these are equal only if they stand for the same bets and observations.

    A model keeps its first action space for ever. So SB3 must refuse to move it to an env that
    means something else, unless the new space is named, and is then saved with it.
    """

    bj_env: Note

    def __eq__(self, other: object) -> bool:
        is_alike = not isinstance(other, BettingActions) or self._meaning() == other._meaning()
        return super().__eq__(other) and is_alike

    def __repr__(self) -> str:
        settings = "".join(f", {key}={value}" for key, value in self._meaning().items())
        return f"Discrete({self.n}{settings})"

    def _meaning(self) -> Note:
        return {k: v for k, v in self.bj_env.items() if v and k not in ("rules", "reward", "pays")}


def made_with(model: Any) -> Note:
    """Of the env that the model has now, or else was made with. Empty if that is none of ours."""
    space = getattr(getattr(model, "env", None), "action_space", None)
    if not hasattr(space, "bj_env"):
        space = getattr(model, "action_space", None)
    if getattr(space, "is_in_doubt", False):  # as version 1.1 marked it
        raise InputError(
            "This model was given envs with different settings, and its file cannot tell which "
            'came last. Load it with custom_objects={"action_space": env.action_space}.'
        )
    return dict(getattr(space, "bj_env", {}))
