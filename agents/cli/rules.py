from typing import Annotated

import typer

from agents.cli.options import Changes, Json, RulesName, Text, chosen_rules
from agents.cli.output import say, say_json, say_wrapped
from bj_env.rules import PRESETS, Rules, rules_as_toml


def rules(
    name: Annotated[Text, typer.Argument(metavar="[PRESET|FILE]")] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """List the presets, or print rules as a file to edit.

    \b
    Example:
      bj rules vegas --set decks=2 > my-casino.toml
    """
    if name or rules_name or changes:
        chosen = chosen_rules(name or rules_name, changes)
        if as_json:
            say_json(chosen.as_dict())
        else:
            say(*rules_as_toml(chosen).splitlines())
    elif as_json:
        say_json({preset: Rules.preset(preset).as_dict() for preset in PRESETS})
    else:
        for preset in PRESETS:
            say(preset)
            say_wrapped(Rules.preset(preset).describe(), indent="    ")
        say("", "To see one in full, as a file to edit: bj rules vegas")
