import csv
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
from hypothesis import strategies as st

from bj_env import Action, Rules, Table
from bj_env.language.exam import random_rules

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"

ROUND = "Blackjack/Round-v0"
SHOE = "Blackjack/Shoe-v0"
BANKROLL = "Blackjack/Bankroll-v0"
CLASSIC = "Blackjack/Classic-v0"


def reference(name):
    with (DATA / "reference" / name).open() as file:
        return list(csv.DictReader(file))


def rules_of(row):
    changes = dict(change.split("=") for change in row["rules"].split())
    return Rules.preset(row.get("preset", "six-deck"), **changes)


def actions(words):
    return [Action[word.upper()] for word in words.split()]


@st.composite
def any_rules(draw):
    switches = (
        "hit_soft_17 dealer_wins_blackjack_tie reveal_hole_card double_after_split "
        "resplit_aces hit_split_aces insurance double_on_any_cards may_hit_21"
    )
    decks = draw(st.sampled_from([1, 1, 2, 6, 8, "inf"]))
    shuffles = ["random", "riffle_perfect", "riffle_clumpy"] if decks == 6 else ["random"]
    peeks = draw(st.booleans())
    surrenders = ["none", "late"] if peeks else ["none", "late", "early", "early-ten"]
    return Rules(
        decks=decks,
        dealer_peeks=peeks,
        dealer_blackjack_takes=draw(st.sampled_from(["all", "original", "original-and-busted"])),
        blackjack_beats_21="both"
        if peeks
        else draw(st.sampled_from(["both", "player", "neither"])),
        charlie=draw(st.sampled_from([None, None, 5, 6, 10])),
        dealer_draws=draw(st.dictionaries(st.integers(16, 20), st.floats(0, 1), max_size=2)),
        blackjack_payout=draw(st.integers(100, 300)) / 100,
        double_on=draw(st.sampled_from(["any", "9-11", "10-11", "none"])),
        max_hands=draw(st.integers(1, 4)),
        surrender=draw(st.sampled_from(surrenders)),
        penetration=draw(st.sampled_from([0, 0.3, 0.75, 1, (0.5, 1.0)])),
        burn_cards=draw(st.sampled_from([0, 1, 5, 52])),
        shuffle=draw(st.sampled_from(shuffles)),
        **{name: draw(st.booleans()) for name in switches.split()},
    )


def write(path, rows, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def stick_on(total):
    return lambda obs: int(obs[0] < total)


BET = 7


SHOWN = slice(50, 60)


def random_game(seed):
    return random_rules(np.random.default_rng(seed)).replace(decks="inf")


NO_SPLITS = {"decks": "inf", "max_hands": 1}


def bankroll(rules=NO_SPLITS, **settings):
    usual = {"chips": 20, "goal": 40, "max_rounds": 100, "auto_play": True, "reward": "goal"}
    return gym.make("Blackjack/Bankroll-v0", rules=rules, **usual | settings)


NO_PEEK = "dealer_peeks=false reveal_hole_card=false"


ORIGINAL, BUSTED = (
    f"{NO_PEEK} dealer_blackjack_takes=original{end}" for end in ("", "-and-busted")
)


def run(*command, **settings):
    return subprocess.run(command, capture_output=True, text=True, check=False, **settings)


class InPython:
    """Hides a player's tables, so that it is asked for each move."""

    def __init__(self, agent):
        self.act = agent.act
        self.bet = agent.bet


def dealt(cards, moves="", bet=10, chips=100, seats=1, **rules):
    table = Table(Rules(**rules), seed=1, chips=chips, cards=cards, seats=seats)
    table.bet(bet)
    for move in actions(moves):
        table.act(move)
    return table


def finish(table, choose=min):
    events = []
    while table.legal_actions:
        events += table.act(choose(sorted(table.legal_actions)))
    return events
