import re
from typing import Annotated, Any

from agents.cli.options import Changes, Json, RulesName, Text, Texts, chosen_rules, option
from agents.cli.output import say, say_json, say_table
from bj_env.cards import ACE, hand_total, parse_values, value_name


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
    rules, cards, up = chosen_rules(rules_name, changes), parse_values(hand), parse_values(dealer)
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
