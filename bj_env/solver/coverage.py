"""What the solver makes of each rule. A test holds every field of `Rules` to one of these lists."""

from functools import lru_cache

from bj_env.rules import Rules

# Rules that can change a round's value, with the values that `rule_effects` tries.
MODELLED: dict[str, tuple[object, ...]] = {
    "decks": (1, 2, 4, 6, 8, "inf"),
    "hit_soft_17": (False, True),
    "dealer_draws": ("none",),
    "dealer_peeks": (False, True),
    "dealer_blackjack_takes": ("all", "original", "original-and-busted"),
    "dealer_wins_blackjack_tie": (False, True),
    "blackjack_payout": (1, 1.2, 1.5, 2),
    "blackjack_beats_21": ("both", "player", "neither"),
    "may_hit_21": (False, True),
    "double_on": ("any", "9-11", "10-11", "none"),
    "double_on_any_cards": (False, True),
    "double_after_split": (False, True),
    "max_hands": (1, 2, 3, 4),
    "resplit_aces": (False, True),
    "hit_split_aces": (False, True),
    "surrender": ("none", "late", "early-ten", "early"),
    "charlie": ("none", 5, 6, 7),
    "insurance": (),  # it changes the value of a policy that insures, which optimal play never does
}

# Moot rules cannot change the value of a round from a fresh shoe.
MOOT = (
    "reveal_hole_card",
    "penetration",
    "burn_cards",
    "shuffle",
    "new_cards_every",
    "min_bet",
    "max_bet",
)

_DEFAULTS = {key: getattr(Rules(), key) for key in MOOT}


@lru_cache(maxsize=256)
def without_moot_rules(rules: Rules) -> Rules:
    """Games that come out equal here have the same solution."""
    return rules.replace(**_DEFAULTS)
