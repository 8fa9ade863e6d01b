"""What other programs call a log's columns and outcomes."""

import re

from bj_env.text.values import name_key, tidy

# In order of preference: a hand's first cards say more than its total.
_COLUMNS = {
    "hand": {
        "dealer_up": "dealer_up_card dealer_up_value up_card dealer_showing dealer_shows "
        "dealer_show_card dealer_visible_card dealer_face_up dealer_face_up_card dealer_open_card "
        "dealer_first_card dealer_card_1 deal_card_1 dealer_card dealer up",
        "player": "initial_hand starting_hand start_hand player_initial_hand player_starting_hand "
        "first_cards player_cards player_hand player_initial_total initial_total player_total "
        "player_sum player_value player_hand_value player_score hand_total hand_value cards hand "
        "total",
        "first_card": "player_card_1 card_1",
        "second_card": "player_card_2 card_2",
        "is_soft": "soft usable_ace player_soft soft_hand has_usable_ace",
        "outcome": "result hand_result game_result round_result player_result hand_outcome "
        "game_outcome win_loss win_lose winner reward win",
        "move": "first_move first_action action player_action decision",
        "shoe": "shoe_id shoe_number shoe_no",
        "round": "round_id round_number round_no",
        "bet": "initial_bet bet_size bet_amount wager stake",
        "net": "profit net_win net_result net_profit",
        "shuffle": "shuffle_method",
    },
    "shoe": {
        "player_win": "player_wins wins won hands_won",
        "player_loss": "player_losses losses lost hands_lost",
        "push": "pushes ties tie tied draws",
        "total_hands": "hands hands_played",
        "player_bj": "player_blackjacks blackjacks",
        "net": "profit net_win net_result net_profit",
        "shuffle_method": "shuffle",
    },
}
_OUTCOMES = {
    "win": "w wins won winner player player_win player_wins player_won blackjack bj natural "
    "player_blackjack blackjack_win win_blackjack dealer_bust dealer_busts dealer_busted",
    "loss": "l lose loses lost loser dealer dealer_win dealer_wins dealer_won dealer_blackjack "
    "player_loss player_lose player_loses player_lost bust busted player_bust player_busts "
    "player_busted surrender surrendered",
    "push": "p t pushed tie tied draw drawn stand_off",
}


def _letters(name: str) -> str:
    """So that "Dealer's up-card" and "dealerUpCard" are one name."""
    return re.sub(r"['’]s(?![a-z])|[\W_]", "", tidy(name))


_OUTCOME_OF = {
    _letters(word): ours for ours, words in _OUTCOMES.items() for word in (ours, *words.split())
}


def outcome_named(text: str) -> str | None:
    return _OUTCOME_OF.get(_letters(text))


def our_names(header: list[str], kind: str) -> list[str]:
    """The header in our words. Another name counts only where ours is missing."""
    names, letters = [name_key(cell) for cell in header], [_letters(cell) for cell in header]
    if "dealerbj" in letters:  # in a log like ours, dealer_card is only "low" or "high"
        letters = [each.replace("dealercard", "") for each in letters]
    for ours, others in _COLUMNS[kind].items():
        found = next((n for n in map(_letters, (ours, *others.split())) if n in letters), None)
        if ours not in names:
            names = [
                ours if own == found else name for name, own in zip(names, letters, strict=True)
            ]
    return names
