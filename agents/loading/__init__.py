"""Finds the player that a name, a file or `module:object` stands for."""

from agents.loading.names import NAMES as NAMES
from agents.loading.names import SHIPPED as SHIPPED
from agents.loading.names import kind_of as kind_of
from agents.loading.names import load_agent as load_agent
