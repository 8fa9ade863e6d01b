"""`bj solve`, `bj advise` and `bj rules`."""

import re
from typing import Annotated, Any

import typer

from bj_agents.cli.options import Changes, Json, RulesName, Text, Texts, chosen_rules, flag, option
from bj_agents.cli.output import say, say_json, say_table, say_wrapped
from bj_env.rules import PRESETS, Rules, rules_as_toml
from bj_env.rules.cards import ACE, VALUES, hand_total, parse_values, value_name
from bj_env.text.output import interval

_PRECISION = 0.0001


def solve(
    rules_name: RulesName = None,
    changes: Changes = None,
    removal: Annotated[bool, flag("--removal", "Add the effect of removing each card.")] = False,
    dealer: Annotated[bool, flag("--dealer", "Add the dealer's outcome probabilities.")] = False,
    rule_changes: Annotated[
        bool | None,
        flag("--changes/--no-changes", "What each rule change is worth.  [default: unless --json]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print the exact house edge, and what each single rule change would be worth.

    \b
    Example:
      bj solve --rules vegas --set blackjack_payout=6:5
    """
    rules = chosen_rules(rules_name, changes)
    from bj_env import solver

    solution = solver.solve(rules)
    found: dict[str, Any] = {"ev": {"basic": solution.basic_ev, "optimal": solution.optimal_ev}}
    found["with_cut_card"] = cut = _with_cut_card(rules)
    if not as_json:
        say(f"{rules}: exact, for a round from a fresh shoe", "")
        rows = ([play, f"{-ev:+.4%}", f"{ev:+.8f}"] for play, ev in found["ev"].items())
        say_table(["Play", "House edge", "EV in bets"], rows)
        if cut is not None:
            edge = interval(-cut["ev"], cut["margin"], 3, 100)
            say("", f"With the cut card, basic strategy's house edge is {edge}%.")
            say("That is simulated, with a random shuffle and the luck taken out (95% interval).")
    if not as_json if rule_changes is None else rule_changes:
        found["changes"] = dict(solver.rule_effects(rules))
    if removal:
        found["removal"] = {value_name(v): e for v, e in solver.effects_of_removal(rules).items()}
    if dealer:
        found["dealer"] = {value_name(up): solver.dealer_probabilities(up, rules) for up in VALUES}
    if as_json:
        say_json(found | {"rules": rules.as_dict()})
        return

    for key, heading in {"changes": "Change one rule", "removal": "Remove one card"}.items():
        if key in found:
            say("")
            rows = ([change, f"{worth:+z.4%}"] for change, worth in found[key].items())
            say_table([heading, "Worth to the player"], rows)
    if dealer:
        say("")
        rows = ([up, *(f"{p:.2%}" for p in ends.values())] for up, ends in found["dealer"].items())
        say_table(["Up card", *map(str, found["dealer"]["A"])], rows)


def _with_cut_card(rules: Rules) -> dict[str, Any] | None:
    """A cut card ends more shoes after rounds of small cards, which a fresh shoe does not show."""
    if not rules.has_cut_card:
        return None
    from bj_env import simulate, solver

    game = rules.replace(shuffle="random")
    measured = simulate(solver.basic_chart(game), game, precision=_PRECISION, seed=0)
    if measured.interrupted:
        raise KeyboardInterrupt
    return {"ev": measured.ev, "ev_se": measured.ev_se, "margin": measured.margins["ev"]}


def advise(
    hand: Annotated[str, option("--hand", "CARDS", 'Your cards, such as "T 6".')],
    dealer: Annotated[str, option("--dealer", "CARD", "The dealer's up card.")],
    seen: Annotated[Texts, option("--seen", "CARDS", "Others seen since the shuffle.")] = None,
    unseen: Annotated[
        Text, option("--unseen", "N1,...,N10", "Unseen A, 2 ... 9, T, with the hole card.")
    ] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Print the exact EV of each move, and the best one.

    \b
    Example:
      bj advise --hand "T 6" --dealer T --seen "5 5 4"
    """
    rules = chosen_rules(rules_name, changes)
    cards = parse_values(hand)
    up = parse_values(dealer)
    from bj_env import solver

    counts = None if unseen is None else re.findall(r"[^,;\s]+", unseen)
    shoe: dict[str, Any] = {"seen": " ".join(seen or ()), "unseen": counts}
    values = {move.word: ev for move, ev in solver.move_values(hand, dealer, rules, **shoe).items()}
    best, *others = sorted(values, key=lambda move: -values[move])
    is_offered = rules.insurance and up == [ACE] and len(cards) == 2
    insurance = solver.insurance_value(hand, rules, **shoe) if is_offered else None
    if as_json:
        say_json({"best": best, "ev": values, "insurance": insurance})
        return
    total, soft = hand_total(cards)
    say(f"{'Soft' if soft else 'Hard'} {total} v {value_name(up[0])} ({rules}): {best}", "")
    rows = [[move, f"{values[move]:+.6f}", f"{values[best] - values[move]:.6f}"] for move in others]
    say_table(["Move", "EV in bets", "Cost"], [[best, f"{values[best]:+.6f}", "best"], *rows])
    if insurance is not None:
        verdict = "take it" if insurance > 0 else "decline it"
        say("", f"Insurance adds {insurance:+.6f} bets: {verdict}.")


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
