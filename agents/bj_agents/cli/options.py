"""Options that several commands share. Numbers go through our parsers, so 1e8 and 75% work."""

import socket
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from bj_env import limits
from bj_env.errors import BlackjackError, InputError
from bj_env.rules import Rules, load_rules
from bj_env.rules.fields import PARSERS, expanded, words_in
from bj_env.text.parsing import parse_choice, parse_money, parse_number, parse_seed, parse_whole
from bj_env.text.settings import by_known_key, split_assignment

if TYPE_CHECKING:
    from bj_agents.plans import Plan
    from bj_env.players.player import ResolvedPlayer


def grouped(groups: Mapping[str, str]) -> type[TyperCommand]:
    """A command whose help lists its options under headings. Each names its flags in one string."""

    class Grouped(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            left = {each.opts[-1]: each.get_help_record(ctx) for each in self.get_params(ctx)}
            listed = {title: list(map(left.pop, flags.split())) for title, flags in groups.items()}
            for title, records in (listed | {"Other options": list(left.values())}).items():
                with formatter.section(title):
                    formatter.write_dl(records)

    return Grouped


def option(
    name: str, metavar: str, help_text: str, parse: Callable[[str, str], object] | None = None
) -> Any:
    """An option with a value. `parse` takes its text and its name."""
    if parse is None:
        return typer.Option(name, metavar=metavar, help=help_text)

    def parser(text: str) -> object:
        try:
            return parse(text, name)
        except InputError as error:  # Typer would put words of its own in place of a ValueError's
            raise BlackjackError(str(error)) from None

    return typer.Option(name, metavar=metavar, help=help_text, parser=parser)


def whole_option(name: str, help_text: str, low: int = 1, high: int = limits.ROUNDS) -> Any:
    return option(name, "N", help_text, partial(parse_whole, low=low, high=high))


def number_option(name: str, help_text: str, low: float, high: float, metavar: str = "N") -> Any:
    return option(name, metavar, help_text, partial(parse_number, low=low, high=high))


def money_option(name: str, help_text: str, high: float, metavar: str = "N") -> Any:
    return option(name, metavar, help_text, partial(parse_money, low=1, high=high))


def choice_option(name: str, choices: Sequence[str], help_text: str) -> Any:
    return option(name, "|".join(choices), help_text, partial(parse_choice, choices=choices))


def flag(name: str, help_text: str) -> Any:
    return typer.Option(name, help=help_text)


Text = str | None
Texts = list[str] | None
Whole = int | None

RulesName = Annotated[Text, option("--rules", "PRESET|FILE", "The game.  [default: six-deck]")]
Changes = Annotated[Texts, option("--set", "KEY=VALUE", "Change one rule. Repeatable.")]
Seed = Annotated[
    Whole,
    option("--seed", "N", "The same seed deals the same cards.", lambda text, _: parse_seed(text)),
]
Workers = Annotated[
    Whole, whole_option("--workers", "Cores to use.  [default: all]", high=limits.WORKERS)
]
Json = Annotated[bool, flag("--json", "Print one JSON object.")]
Force = Annotated[bool, flag("--force", "Replace output files that exist.")]
Log = Annotated[Text, option("--log", "DIR", "Write hand_data.csv and shoe_data.csv there.")]
Append = Annotated[bool, flag("--append", "Add to logs that exist.")]
Fallback = Annotated[
    bool, flag("--fallback", "Where an agent's move is illegal, stand or decline, and count it.")
]
Masked = Annotated[
    bool | None,
    flag("--masked/--no-masked", "Of its values, play the best legal one, or the largest."),
]
Probabilities = Annotated[
    bool | None,
    flag("--probabilities/--no-probabilities", "Its numbers are chances, or else values."),
]
PlanFile = Annotated[
    Text, option("--plan", "FILE", "A counter's plan, from bj simulate --save-plan.")
]
NoSplitTens = Annotated[bool, flag("--no-split-tens", "Leave out the indices for splitting tens.")]
DeckEstimate = Annotated[
    Text, option("--deck-estimate", "exact|whole|half|quarter", "How the decks left are judged.")
]
Rounding = Annotated[Text, option("--rounding", "floor|truncate|round", "Of the count.")]
Raw = Annotated[bool, flag("--raw", "Use the real chips alone: skip taking the luck out.")]
AllowCode = Annotated[
    bool,
    flag("--allow-code-execution", "Load SB3 .zip files, although loading one can run any code."),
]


def chosen_rules(name: Text, changes: Texts, default: Rules | None = None) -> Rules:
    rules = (default or Rules()) if name is None else load_rules(name)
    settings: dict[str, object] = {}
    for change in changes or ():  # as with any repeated flag, the last word on a rule holds
        pairs: list[tuple[str, object]] = [(word, True) for word in words_in(change) or ()] or [
            split_assignment(change)
        ]
        settings |= by_known_key(expanded(pairs), "rule", PARSERS)
    return rules.replace(**settings)


def load_players(
    specs: Sequence[str], named: Rules | None, **how: Any
) -> tuple[list["ResolvedPlayer"], Rules]:
    """As `load_in_one_game`, which is imported late since it loads Numba."""
    from bj_agents.loading import load_in_one_game

    return load_in_one_game(specs, named, **how)


def named_rules(name: Text, changes: Texts) -> Rules | None:
    """As `chosen_rules`, or None if neither option was given."""
    return chosen_rules(name, changes) if name or changes else None


def given_plan(path: Text, **beside: object) -> "Plan | None":
    """The plan in a file, if one was named. It settles the options that are listed `beside` it."""
    if path is None:
        return None
    if clashes := [f"--{name.replace('_', '-')}" for name, value in beside.items() if value]:
        raise InputError(f"A plan settles {' and '.join(clashes)}. Leave that out, or edit {path}.")
    from bj_agents.plans import load_plan

    return load_plan(path)


def listening_on(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the latter for a name that cannot be encoded
        raise InputError(f"Cannot serve there: {error}. Try another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener
