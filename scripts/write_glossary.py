"""Writes docs/glossary.md from the glossary that is installed with the package."""

import textwrap
from itertools import groupby
from pathlib import Path

from bj_agents.trainer.glossary import GOAL_IN_MARKDOWN, TERMS, Term

PAGE = Path(__file__).parents[1] / "docs" / "glossary.md"
_HEADING = """\
<!-- Written by scripts/write_glossary.py from agents/bj_agents/trainer/glossary.toml. -->

# Glossary"""


def glossary_page() -> str:
    parts = [_HEADING, _filled(f"{GOAL_IN_MARKDOWN} [Rules](rules.md#a-round) follows one round.")]
    for section, terms in groupby(TERMS.values(), lambda term: term.section):
        parts += [f"## {section}", "\n".join(map(_entry, terms))]
    return "\n\n".join(parts) + "\n"


def _entry(term: Term) -> str:
    name = f"[{term.name}]({term.see})" if term.see else term.name
    return _filled(f"- **{name}**: {term.markdown}", indent="  ")


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 104, subsequent_indent=indent, break_on_hyphens=False)


if __name__ == "__main__":
    PAGE.write_text(glossary_page(), encoding="utf-8")
