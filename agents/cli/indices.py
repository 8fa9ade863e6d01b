import dataclasses
import textwrap
from pathlib import Path
from typing import Annotated

from agents.cli.options import (
    Changes,
    DeckEstimate,
    Force,
    Json,
    Rounding,
    RulesName,
    Text,
    chosen_rules,
    maybe_count,
    option,
)
from agents.cli.output import number, remark, say, say_json, say_table, say_wrapped, table_lines
from bj_env.cards import value_name
from bj_env.charts.chart import PRINTED_UPS
from bj_env.counting import Index, load_system
from bj_env.counting.files import system_as_toml
from bj_env.errors import FileError, RulesError
from bj_env.situations import ROW_NAMES
from bj_env.text.files import check_writable, write_atomically
from bj_env.text.safe import printable

_HEADER = ["Hand", "Index", "At or above", "Below", "Worth"]
_ORDER = (
    "Decide on splitting first, then on surrender. If you do neither, and your total has a row "
    "for other moves, follow that row."
)


def indices(
    system: Annotated[str, option("--system", "NAME|FILE", "Whose tags and bets.")] = "hi-lo",
    best: Annotated[Text, option("--best", "N", "Only the N that are worth most.")] = None,
    out: Annotated[
        Text, option("--out", "FILE", "Save a system (.toml), or a sheet to print (.txt).")
    ] = None,
    deck_estimate: DeckEstimate = None,
    rounding: Rounding = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Work out at which count each play changes, for any tags and rules.

    \b
    Example:
      bj indices --system zen --rules vegas --best 20 --out my-zen.toml
    """
    rules, most = chosen_rules(rules_name, changes), maybe_count(best, "--best")
    if rules.is_infinite:
        raise RulesError("An infinite deck has no count, and so no indices. Set decks.")
    if out is not None:
        if Path(out).suffix.lower() not in (".toml", ".txt"):
            raise FileError(f"Cannot save indices as {out}: end its name in .toml or .txt.")
        check_writable(out, overwrite=force)
    from agents.players.scripted import Habits
    from bj_env.toolkit import deviations, efficiencies

    tags = Habits(deck_estimate=deck_estimate, rounding=rounding).for_system(load_system(system))
    found, measures = deviations(tags, rules)[:most], efficiencies(tags, rules)._asdict()
    title = (
        f"{tags.name} on {rules}: indices by the {'running' if tags.imbalance else 'true'} count"
    )
    rows = [[*_words(each.play), f"{100 * each.worth:.4f}"] for each in found]
    if out is not None:
        if Path(out).suffix.lower() == ".toml":
            own = dataclasses.replace(tags, indices=tuple(each.play for each in found))
            text = f"# {printable(title)}\n{system_as_toml(own)}"
        else:
            by_hand = map(_words, sorted((each.play for each in found), key=_place_on_a_sheet))
            about = [printable(title), *textwrap.wrap(rules.describe(), 78), ""]
            table = table_lines(_HEADER[:-1], by_hand, left=(0, 2, 3))
            text = "\n".join([*about, *table, "", *textwrap.wrap(_ORDER, 78), ""])
        write_atomically(out, text, overwrite=force)
        remark(f"saved {out}")
    if as_json:
        listed = [each.play.as_dict() | {"worth": each.worth} for each in found]
        say_json({"indices": listed, **measures})
        return
    say(title, "")
    say_table(_HEADER, rows, left=(0, 2, 3))
    say("")
    say_wrapped(_ORDER, "Worth: the gain at the system's bets, in % of a minimum bet a round.")
    say(
        *(
            f"{name.replace('_', ' ').capitalize():<23}{number(value, 2, sign='')}"
            for name, value in measures.items()
        )
    )


def _words(play: Index) -> list[str]:
    hand = f"{play.hand.replace('_', ' ')} v {value_name(play.up)}"
    return [hand, f"{play.index:+d}", play.at_or_above.word, play.below.word]


def _place_on_a_sheet(play: Index) -> tuple[int, int]:
    return ("insurance", *ROW_NAMES).index(play.hand), PRINTED_UPS.index(play.up)
