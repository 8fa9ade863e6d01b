"""The one glossary, from which the page, the terminal and the docs explain their terms."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.resources import files

from bj_env.errors import InputError
from bj_env.text.output import quoted


@dataclass(frozen=True)
class Term:
    section: str
    name: str
    markdown: str  # its meaning, with code in backticks
    words: tuple[str, ...]  # that stand for it in a text
    see: str | None  # a page of the docs

    @property
    def meaning(self) -> str:
        return _plain(self.markdown)

    @property
    def spellings(self) -> set[str]:
        """By which it is looked up, in lower case."""
        return {each.lower() for each in (self.name, *self.name.split(", "), *self.words)}

    def __str__(self) -> str:
        return f"{self.name}: {self.meaning}"


def _plain(markdown: str) -> str:
    return markdown.replace("`", "")


_SOURCE = tomllib.loads(files(__package__).joinpath("glossary.toml").read_text(encoding="utf-8"))
GOAL_IN_MARKDOWN: str = _SOURCE["goal"]
GOAL = _plain(GOAL_IN_MARKDOWN)
TERMS = {
    name: Term(section, name, entry["meaning"], tuple(entry.get("words", ())), entry.get("see"))
    for section, entries in _SOURCE["sections"].items()
    for name, entry in entries.items()
}


def terms_called(word: str) -> list[Term]:
    """Those that have `word` as a name, or that it stands for, in capitals or not.

    Raises:
        InputError: There is none.
    """
    if found := [term for term in TERMS.values() if word.lower() in term.spellings]:
        return found
    known = {spelling for term in TERMS.values() for spelling in term.spellings}
    near = get_close_matches(word.lower(), known, n=1)
    remedy = f"Did you mean {quoted(near[0])}?" if near else "Try one such as soft, DAS or EV."
    raise InputError(f"{quoted(word)} is not in the glossary. {remedy}")
