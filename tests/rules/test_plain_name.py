import pytest

from bj_env import Rules
from bj_env.rules import PRESETS

CHANGES = {
    "decks": 3,
    "hit_soft_17": True,
    "dealer_draws": {16: 0.5},
    "dealer_peeks": False,
    "dealer_blackjack_takes": "original",
    "dealer_wins_blackjack_tie": True,
    "reveal_hole_card": False,
    "blackjack_payout": 1.2,
    "blackjack_beats_21": "player",
    "may_hit_21": True,
    "double_on": "10-11",
    "double_on_any_cards": True,
    "double_after_split": False,
    "max_hands": 3,
    "resplit_aces": False,
    "hit_split_aces": True,
    "surrender": "early-ten",
    "insurance": True,
    "charlie": 5,
    "penetration": (0.5, 0.6),
    "burn_cards": 0,
    "shuffle": "riffle_clumpy",
    "new_cards_every": 5,
    "min_bet": 25,
    "max_bet": 2000,
}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_goes_by_its_name(preset):
    assert Rules.preset(preset).plain_name() == preset


def test_every_rule_shows_in_the_name_and_none_as_a_flag():
    assert CHANGES.keys() == Rules().as_dict().keys()
    games = {Rules(**{"dealer_peeks": False, rule: value}) for rule, value in CHANGES.items()}
    names = {game.plain_name() for game in games}
    assert len(names) == len(CHANGES)
    assert not set("=_") & set("".join(names))
