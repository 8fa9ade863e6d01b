"""Where people play, in plain words, and what a 6:5 table costs them."""

from bj_env import solve
from bj_env.rules import Rules

# By preset. The other presets are for research.
PLACES = {
    "six-deck": "Not sure yet: a usual game",
    "vegas": "Las Vegas, or elsewhere in America",
    "european": "Europe",
    "macau": "Macau",
    "online": "Online",
    "double-deck": "A table with two decks",
    "single-deck": "A table with one deck",
    "six-to-five": "A table that pays 6 to 5",
}


def edge_in_words(rules: Rules) -> str:
    ev = solve(rules).basic_ev
    outcome = "win" if ev > 0 else "lose"
    return (
        f"With basic strategy, you {outcome} ${100 * abs(ev):.2f} of every $100 that you bet here, "
        "on average."
    )


def six_to_five_warning(rules: Rules) -> str:
    """Its price is that of the payout alone, in this game."""
    full, short = (solve(rules.replace(blackjack_payout=pays)).basic_ev for pays in (1.5, 1.2))
    return (
        "Look for a table where a blackjack pays 3 to 2. Getting only 6 to 5 costs you "
        f"${100 * (full - short):.2f} of every $100 that you bet."
    )
