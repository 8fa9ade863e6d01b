"""The user's own player, named as `module:object`."""

from functools import reduce

from agents.loading.importing import import_own
from bj_env import as_agent
from bj_env.errors import AgentError, BlackjackError
from bj_env.rules import Rules
from bj_env.table import Agent


def load_own(spec: str, rules: Rules) -> Agent:
    module, _, name = spec.rpartition(":")
    try:
        return as_agent(reduce(getattr, name.split("."), import_own(module)), rules, name=spec)
    except BlackjackError as error:
        raise AgentError(f"Cannot load {spec}: {error}") from error
    except Exception as error:  # it is the user's code that runs here
        raise AgentError(f"Cannot load {spec}: {type(error).__name__}: {error}") from error
