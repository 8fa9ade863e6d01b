from typing import Annotated, Any

from agents.cli.options import Changes, Json, RulesName, chosen_rules, flag
from agents.cli.output import say, say_json, say_table
from bj_env.cards import VALUES, value_name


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
    if not as_json:
        say(f"{rules}: exact, for a round from a fresh shoe", "")
        rows = ([play, f"{-ev:+.4%}", f"{ev:+.8f}"] for play, ev in found["ev"].items())
        say_table(["Play", "House edge", "EV in bets"], rows)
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
