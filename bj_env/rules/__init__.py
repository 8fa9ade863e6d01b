"""The rules of a table, as one validated value."""

from bj_env.rules.files import RulesLike, load_rules, rules_as_toml
from bj_env.rules.rules import PRESETS, Rules

__all__ = ["PRESETS", "Rules", "RulesLike", "load_rules", "rules_as_toml"]
