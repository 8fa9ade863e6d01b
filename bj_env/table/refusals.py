"""Puts into words why a bet or a move is refused."""

from bj_env import limits
from bj_env.actions import BETTING, INSURING, Action
from bj_env.errors import IllegalActionError, IllegalBetError, InputError
from bj_env.kernel import legality, stepwise
from bj_env.kernel.state import Records
from bj_env.rules import Rules
from bj_env.table.looking import actions_in
from bj_env.table.views import format_chips
from bj_env.text.safe import quoted
from bj_env.text.values import parse_whole

_REASONS = {
    legality.NOT_TWO_CARDS: "only a hand of two cards may",
    legality.ONE_CARD_ON_SPLIT_ACES: "split aces get one card each",
    legality.NOT_IN_THIS_GAME: "this game does not offer it",
    legality.NOT_AFTER_SPLIT: "it is not allowed after a split",
    legality.WRONG_TOTAL: "this game allows it only on hard {rules.double_on}",
    legality.NOT_A_PAIR: "the hand is not two cards of equal value",
    legality.TOO_MANY_HANDS: "a seat may hold {rules.max_hands} hands at most",
    legality.NO_RESPLIT_OF_ACES: "aces may be split only once",
    legality.NOT_AGAINST_AN_ACE: "this game does not offer it against an ace",
    legality.TOO_FEW_CHIPS: "you have too few chips to match the bet",
}


def check_action(tables: Records, rules: Rules, action: Action) -> None:
    legal = actions_in(int(tables["legal"][0]))
    if action in legal:
        return
    if tables["phase"][0] == BETTING:
        reason = "no hand is waiting for a move"
    elif tables["phase"][0] == INSURING:
        reason = "first take or decline insurance"
    elif action >= Action.INSURE:
        reason = "insurance is not on offer"
    else:
        reason = _REASONS[stepwise.why_not(tables, int(action))].format(rules=rules)
    raise IllegalActionError(f"Cannot {action.word}: {reason}.")


def checked_bet(bet: object, rules: Rules, chips: float) -> int:
    """`bet` as a whole number that the table takes and `chips` cover. 0 sits out."""
    try:
        amount = parse_whole(bet, "A bet", 0, limits.BET)
    except InputError:
        raise IllegalBetError(
            f"A bet is a whole number of chips, up to {limits.BET:,}, not {quoted(bet)}."
        ) from None
    if 0 < amount < rules.min_bet:
        raise IllegalBetError(f"The minimum bet is {rules.min_bet:,}.")
    if amount > chips:
        raise IllegalBetError(f"Cannot bet {amount:,} with only {format_chips(chips)} chips.")
    if rules.max_bet and amount > rules.max_bet:
        raise IllegalBetError(f"The maximum bet is {rules.max_bet:,}.")
    return amount
