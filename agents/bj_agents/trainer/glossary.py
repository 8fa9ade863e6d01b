"""The one glossary, from which the page, the terminal and the docs explain their terms."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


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
    """Those that have `word` as a name, or that it stands for, in capitals or not."""
    return [
        term
        for term in TERMS.values()
        if word.casefold() in map(str.casefold, (term.name, *term.name.split(", "), *term.words))
    ]
