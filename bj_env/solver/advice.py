"""Exact values for one hand, in a fresh or part-dealt shoe."""

from collections.abc import Collection, Sequence

import numpy as np

from bj_env.errors import CardError, InputError, TooFewCardsError
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import SPLIT, STAND, Action
from bj_env.rules.cards import (
    ACE,
    TEN,
    VALUES,
    Card,
    Cards,
    full_shoe,
    hand_total,
    parse_values,
    value_name,
)
from bj_env.solver.dealer import BLACKJACK, LOWEST_TOTAL, Dealer
from bj_env.solver.deals import insurance_gain
from bj_env.solver.hands import Hands, may_double, may_surrender, start_of, values_in_play
from bj_env.solver.multisets import WITH_CARD, Floats
from bj_env.solver.splits import Split
from bj_env.text.output import counted
from bj_env.text.parsing import parse_whole

UpCard = Card | str | int
_POINTS = np.array(VALUES, np.float64)


def move_values(
    hand: Cards,
    dealer: UpCard,
    rules: RulesLike = "six-deck",
    *,
    seen: Cards = (),
    unseen: Sequence[int | str] | None = None,
) -> dict[Action, float]:
    """The exact value of each legal move of an unsplit hand.

    Where the dealer peeks, he has no blackjack.

    Args:
        hand: Its cards, such as "T 6".
        dealer: His up card.
        rules: A preset's name, a rules file, a dict or a `Rules`.
        seen: The other cards seen since the shuffle.
        unseen: In place of `seen`, the number left of each value (A, 2 ... 9, T), with the hole
            card.

    Returns:
        The EV of each move, in bets.

    Raises:
        CardError: The cards are unknown, bust, or more than the shoe holds.
        TooFewCardsError: The unseen cards could run out within the round.

    Examples:
        >>> values = move_values("T 6", "T")
        >>> max(values, key=values.get)
        Action.HIT
    """
    rules = load_rules(rules)
    cards = tuple(parse_values(hand))
    up = _up_value(dealer)
    total = hand_total(cards)[0]
    if len(cards) < 2:
        raise CardError("A hand has at least two cards.")
    if total > 21:
        raise CardError(f"This hand is bust with {total}, so it has no move to make.")
    if rules.charlie and len(cards) > rules.charlie:
        raise CardError(f"A hand ends as a Charlie at {rules.charlie} cards, so it has no more.")
    shoe = _shoe_left(rules, (*cards, up), seen, unseen)
    if total == 21 and len(cards) == 2 and not rules.may_hit_21:
        _check_enough(rules, shoe, 0 if rules.blackjack_beats_21 != "neither" else 21 - up)
        if rules.dealer_peeks:
            return {Action.STAND: rules.blackjack_payout}
        return {Action.STAND: Hands(start_of(rules, up, cards), shoe).as_blackjack(0)}
    return values_of(rules, cards, up, shoe)


def insurance_value(
    hand: Cards,
    rules: RulesLike = "six-deck",
    *,
    seen: Cards = (),
    unseen: Sequence[int | str] | None = None,
) -> float:
    """The exact value of insuring against an ace.

    Args:
        hand: The player's cards.
        rules: A preset's name, a rules file, a dict or a `Rules`.
        seen: The other cards seen since the shuffle.
        unseen: In place of `seen`, the number left of each value (A, 2 ... 9, T), with the hole
            card.

    Returns:
        What it adds to the round's EV, in bets.

    Raises:
        CardError: The cards are unknown, or more than the shoe holds.
    """
    return insurance_of(_shoe_left(load_rules(rules), (*parse_values(hand), ACE), seen, unseen))


def dealer_probabilities(
    dealer: UpCard,
    rules: RulesLike = "six-deck",
    *,
    seen: Cards = (),
    unseen: Sequence[int | str] | None = None,
    given_no_blackjack: bool = False,
) -> dict[int | str, float]:
    """How the dealer ends, exactly.

    Args:
        dealer: His up card.
        rules: A preset's name, a rules file, a dict or a `Rules`.
        seen: The other cards seen since the shuffle.
        unseen: In place of `seen`, the number left of each value (A, 2 ... 9, T), with the hole
            card.
        given_no_blackjack: As after a peek that found none.

    Returns:
        The probability of each total from 16 to 21, of "blackjack" and of "bust".

    Raises:
        CardError: The cards are unknown, or too many or too few for the shoe.
    """
    rules = load_rules(rules)
    up = _up_value(dealer)
    shoe = _shoe_left(rules, (up,), seen, unseen)
    drawer = Dealer(rules, up)
    _check_enough(rules, shoe, drawer.needs)
    probabilities = drawer.probabilities(shoe, np.zeros(1, np.int64))[:, 0]
    probabilities = np.append(probabilities, max(1 - probabilities.sum(), 0))
    if given_no_blackjack:
        probabilities /= _check_played(1 - probabilities[BLACKJACK])
        probabilities[BLACKJACK] = 0
    outcomes: list[int | str] = [*range(LOWEST_TOTAL, 22), "blackjack", "bust"]
    return dict(zip(outcomes, probabilities.tolist(), strict=True))


def values_of(
    rules: Rules,
    cards: tuple[int, ...],
    up: int,
    shoe: Floats,
    legal: Collection[Action] | None = None,
    hands_held: int = 1,
) -> dict[Action, float]:
    """The EV of each of the `legal` moves, which by default are those of an unsplit hand."""
    start = start_of(rules, up, cards, is_split=hands_held > 1)
    hard_total = sum(cards)
    dealer_needs = start.dealer.needs
    _check_enough(rules, shoe, max(21 + dealer_needs, 30 * (hard_total < 21)) - hard_total)
    hands = Hands(start, shoe)
    values = values_in_play(rules, hands, is_split=hands_held > 1)[0].tolist()
    played = _check_played(hands.played_at(0))
    if hands_held == 1 and cards in ((ACE, TEN), (TEN, ACE)):
        values[STAND] = hands.as_blackjack(0)
    if legal is None:
        legal = _unsplit_moves(rules, cards, up, hands)
    if SPLIT in legal:
        pair = cards[0]
        split = Split(rules, up, pair, shoe)
        most_hands = max(split.most_hands - hands_held + 1, 2)
        each_needs = 30 - pair if split.may_hit.any() else TEN
        _check_enough(rules, shoe, min(most_hands, 2 + shoe[pair - 1]) * each_needs + dealer_needs)
        values[SPLIT] = split.optimal_value(most_hands)
    return {action: float(values[action] / played) for action in sorted(legal)}


def values_by_draw(rules: Rules, up: int, split_card: int, shoe: Floats) -> Floats:
    """[multiset, move]: as `values_of`, for every hand at once, as drawn to a split's card (or 0).

    What needs more work is NaN: a split, and standing on a blackjack.
    """
    first_cards = (split_card,) if split_card else ()
    hands = Hands(start_of(rules, up, first_cards, is_split=split_card > 0), shoe)
    with np.errstate(divide="ignore", invalid="ignore"):  # for hands that the shoe cannot deal
        values = values_in_play(rules, hands, is_split=split_card > 0) / hands.played[:, None]
    values[:, Action.SPLIT] = np.nan
    if not split_card:
        values[WITH_CARD[WITH_CARD[0, ACE - 1], TEN - 1], Action.STAND] = np.nan
    return values


def insurance_of(shoe: Floats) -> float:
    if not shoe.sum():
        raise TooFewCardsError("No card is unseen, not even the hole card.")
    return float(insurance_gain(shoe[TEN - 1] / shoe.sum()))


def _unsplit_moves(rules: Rules, cards: tuple[int, ...], up: int, hands: Hands) -> list[Action]:
    is_open = hands.may_hit[0]
    is_first = is_open and len(cards) == 2
    allowed = {
        Action.STAND: True,
        Action.HIT: is_open,
        Action.DOUBLE: may_double(rules, hands.total[0]) if is_first else hands.may_double_later[0],
        Action.SPLIT: is_first and cards[0] == cards[1] and rules.max_hands > 1,
        Action.SURRENDER: is_first and may_surrender(rules, up),
    }
    return [action for action, is_allowed in allowed.items() if is_allowed]


def _up_value(dealer: UpCard) -> int:
    values = parse_values([dealer] if isinstance(dealer, Card | int | np.integer) else dealer)
    if len(values) != 1:
        raise CardError(f"The dealer shows one card, not {len(values)}.")
    return values[0]


def _shoe_left(
    rules: Rules, on_table: tuple[int, ...], seen: Cards, unseen: Sequence[int | str] | None
) -> Floats:
    full = np.array(full_shoe(rules.decks), np.float64)
    gone = parse_values(seen)
    if unseen is not None and gone:
        raise InputError("Give the cards seen or the cards unseen, not both.")
    if rules.is_infinite:
        if unseen is not None:
            raise CardError("An infinite deck has no count of unseen cards. Set decks.")
        return full
    used = np.bincount([*on_table, *gone], minlength=11)[1:]
    if unseen is None:
        left = full - used
        named = used
    elif len(unseen) == 10:
        counts = [parse_whole(count, "A count of unseen cards", 0, 10**6) for count in unseen]
        left = np.array(counts, np.float64)
        named = used + counts
    else:
        raise CardError(f"Unseen cards are ten counts (A, 2 ... 9, T), not {len(unseen)}.")
    for value in VALUES:
        if named[value - 1] > full[value - 1]:
            raise CardError(
                f"That makes {named[value - 1]} cards of value {value_name(value)}, but a shoe of "
                f"{counted(rules.decks, 'deck')} holds {full[value - 1]:.0f}. "
                "Check the cards, or set decks."
            )
    return left


def _check_enough(rules: Rules, shoe: Floats, points: float) -> None:
    """A round can use cards worth `points` and still want another."""
    if not rules.is_infinite and shoe.dot(_POINTS) <= points:
        raise TooFewCardsError(
            f"Too few cards: the {shoe.sum():.0f} unseen could run out before the round ends."
        )


def _check_played(probability: float) -> float:
    if probability < 1e-12:
        raise CardError("With these unseen cards the dealer must have a blackjack.")
    return probability
