"""What `bj web` was started with, and the game that it remembers."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from bj_agents.plans import Plan
from bj_agents.trainer.progress import Progress
from bj_agents.web.roster import Roster
from bj_env.errors import BlackjackError, FileError
from bj_env.rules import Rules, load_rules, rules_as_toml
from bj_env.text.files import exists, write_atomically


@dataclass(frozen=True, kw_only=True)
class House:
    """All that its browsers share."""

    rules: Rules | None
    plan: Plan | None
    roster: Roster
    progress: Progress | None
    folder: Path  # for what is kept
    seed: int | None
    cards: str | None

    def first_rules(self) -> Rules:
        if self.plan is not None:
            return self.plan.rules
        return self.rules or self._remembered() or Rules()

    @property
    def has_damaged_rules(self) -> bool:
        return self._remembered() is None

    def remember(self, rules: Rules) -> None:
        """A folder that cannot be written never stops a game."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.rules_file, rules_as_toml(rules), overwrite=True)
        except (OSError, FileError) as error:
            warnings.warn(f"Cannot keep {self.rules_file}: {error}", stacklevel=1)

    @property
    def rules_file(self) -> Path:
        return self.folder / "web-rules.toml"

    def _remembered(self) -> Rules | None:
        """None if the file is damaged."""
        try:
            return load_rules(self.rules_file) if exists(self.rules_file) else Rules()
        except BlackjackError:
            return None
