"""`bj learn`."""

from typing import Annotated

import typer

from bj_agents.cli.output import say, say_wrapped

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
        say_wrapped(*map(str, terms_called(" ".join(term))))
        return
    if play_first_hands().is_over:
        say("")
        say_wrapped(CLOSING)
    say(*_WHAT_NEXT.splitlines())
    for preset, words in PLACES.items():
        say(f"  --rules {preset:<13}{words}")
    say("")
    say_wrapped(six_to_five_warning(RULES))
