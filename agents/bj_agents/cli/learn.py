"""`bj learn`."""

import textwrap
from typing import Annotated

import typer

from bj_agents.cli.output import say

_WIDTH = 79
_WHAT_NEXT = """
What next?
  bj course   Practise the best moves, and then counting, a step at a time
  bj play     Just sit down, with a coach beside you

Where will you play? Add one of these to either command."""


def learn(
    term: Annotated[
        list[str] | None, typer.Argument(metavar="[TERM]", help="Explain this term instead.")
    ] = None,
) -> None:
    """New to blackjack? Learn it by playing a few hands, in five minutes.

    \b
    Examples:
      bj learn
      bj learn true count
    """
    from bj_agents.terminal.first_hands import play_first_hands
    from bj_agents.trainer.first_hands import CLOSING, RULES
    from bj_agents.trainer.glossary import terms_called
    from bj_agents.trainer.places import PLACES, six_to_five_warning

    if term:
        for each in terms_called(" ".join(term)):
            say(*textwrap.wrap(str(each), _WIDTH))
        return
    if play_first_hands().is_over:
        say("", *textwrap.wrap(CLOSING, _WIDTH))
    say(*_WHAT_NEXT.splitlines())
    for preset, words in PLACES.items():
        say(f"  --rules {preset:<13}{words}")
    say("", *textwrap.wrap(six_to_five_warning(RULES), _WIDTH))
