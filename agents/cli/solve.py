from typing import Annotated, Any

from agents.cli.options import Changes, Json, RulesName, chosen_rules, flag
from agents.cli.output import interval, say, say_json, say_table
from bj_env.cards import VALUES, value_name
from bj_env.rules import Rules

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
    best = measured.best
    return {"ev": best.ev, "ev_se": best.ev_se, "margin": best.margins["ev"]}
