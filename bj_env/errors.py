"""Every error that a user's input can cause. Each message says why, and what to do."""

from importlib.util import find_spec


class BlackjackError(Exception):
    """The base of all our errors."""


class InputError(BlackjackError, ValueError):
    """A value, name or file that cannot be used."""


class UnknownSettingError(InputError, TypeError):
    """A keyword that an env does not take. Libraries probe for these as Python's usual error."""


class NoModelError(InputError, AttributeError):
    """A game without a Markov model, or with too large a one. So `hasattr(env, "P")` is false."""


class RulesError(InputError):
    """An unknown rule or preset, or a value that a rule does not take."""


class CardError(InputError):
    """Text that is not a card, or cards that cannot be in this hand or shoe."""


class TooFewCardsError(CardError):
    """The unseen cards could run out before the round ends, so it has no exact value."""


class FileError(InputError):
    """A file that cannot be read, understood or written."""


class InvalidActionError(InputError):
    """A value that is not an action in any state."""


class IllegalActionError(InputError):
    """A real action that the rules do not allow right now."""


class IllegalBetError(InputError):
    """A bet that the table does not take."""


class AgentError(BlackjackError):
    """A player that could not be loaded, or whose own code failed."""


class ClusterError(BlackjackError):
    """A Dask scheduler that cannot be reached or cannot finish the work."""


class MissingExtraError(BlackjackError, ImportError):
    """An optional dependency that is not installed."""


class OtherRulesWarning(UserWarning):
    """A player is used under rules that it was not made for."""


def require_extra(extra: str, *modules: str) -> None:
    """Give an install hint unless all of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f'This needs {module}. In a clone of bj-env, run: pip install ".[{extra}]"'
            )
