"""Why a move is right: a teacher's rule of thumb, and what decides it."""

from itertools import groupby

import numpy as np

from bj_env.errors import CardError
from bj_env.game.hand_values import fresh_shoe_less
from bj_env.game.views import View
from bj_env.rules.actions import Action
from bj_env.rules.cards import TEN, VALUES, hand_total, value_name
from bj_env.rules.decisions import (
    ACTION_SET,
    IN_SPLIT,
    NO_HIT,
    ROW,
    ROW_NAMES,
    SURRENDERING,
    Moves,
    decision_number,
    entry_for,
    state_index_of,
)
from bj_env.solver import dealer_probabilities
from bj_env.solver.hands import may_surrender
from bj_env.strategy.chart import PRINTED_UPS


def rule_of_thumb(view: View, moves: Moves) -> str:
    """This hand's row of a table of moves, such as "Hard 16: stand against 2 to 6, else hit."."""
    by_up = [Action(_move_against(view, moves, up)) for up in PRINTED_UPS]
    name = ROW_NAMES[ROW[view.state_index]].replace("_", " ")
    hand = name[0].upper() + name[1:]
    if len(view.hand.cards) > 2:  # it may have lost the moves that two cards have
        hand += f" with {len(view.hand.cards)} cards"
    *exceptions, usual = sorted(
        dict.fromkeys(by_up), key=lambda move: (move == Action.HIT, by_up.count(move))
    )
    if not exceptions:
        return f"{hand}: always {usual.word}."
    parts = [f"{move.word} against {_ranges(by_up, move)}" for move in exceptions]
    return f"{hand}: {'; '.join(parts)}, else {usual.word}."


def _move_against(view: View, moves: Moves, up: int) -> int:
    state = view.state_index
    action_set = ACTION_SET[state]
    is_first_move = len(view.hand.cards) == 2 and not IN_SPLIT[state]
    if is_first_move and action_set < NO_HIT:  # a game may offer surrender against some cards only
        action_set = action_set & ~SURRENDERING | SURRENDERING * may_surrender(view.rules, up)
    other = state_index_of(ROW[state], up, IN_SPLIT[state], action_set)
    return int(moves[entry_for(decision_number(int(other), len(view.hand.cards)), len(moves))])


def _ranges(by_up: list[Action], move: Action) -> str:
    ranges = []
    for own, group in groupby(zip(by_up, PRINTED_UPS, strict=True), lambda pair: pair[0]):
        names = [value_name(up) for _, up in group]
        if own == move:
            ranges += names if len(names) < 3 else [f"{names[0]} to {names[-1]}"]
    *most, last = ranges
    return f"{', '.join(most)} and {last}" if most else last


def cause(view: View, move: Action, values: dict[Action, float], *, is_counting: bool) -> str:
    """For a move that the `values` favour, from the solver's figures for the same shoe."""
    hand = view.hand
    held = [card.value for card in hand.cards]
    gone = [*held, view.up_card.value]
    shoe = np.array(view.unseen) if is_counting else fresh_shoe_less(view.rules, gone)
    shares = shoe / max(shoe.sum(), 1)
    if move >= Action.INSURE:
        return f"Tens are {shares[TEN - 1]:.1%} of the unseen cards; insurance needs 33.3%."
    try:
        unseen = None if view.rules.is_infinite else shoe.astype(int).tolist()
        peeks = view.rules.dealer_peeks
        ends = dealer_probabilities(
            view.up_card, view.rules, unseen=unseen, given_no_blackjack=peeks
        )
    except CardError:
        return "Too few cards are left for exact chances."
    wins = ends["bust"] + sum(ends[total] for total in range(16, min(hand.total, 22)))
    busts = shares[[hand_total([*held, card])[0] > 21 for card in VALUES]].sum()
    if move == Action.HIT and not busts:
        return f"No card can bust you, and standing wins only {wins:.0%}."
    if move == Action.HIT:
        return f"Standing wins only {wins:.0%}, so the risk of a bust is worth taking."
    if move == Action.STAND and busts and hand.total < 17:
        return (
            f"The dealer busts {ends['bust']:.0%} of the time; a card would bust you {busts:.0%}."
        )
    if move == Action.STAND:
        return (
            f"Standing wins {wins:.0%}, and another card is more likely to harm the hand "
            "than to help it."
        )
    if move == Action.DOUBLE:
        return "With just one more card you are the favourite, so stake more."
    if move == Action.SPLIT:
        aim = "win more" if values[move] > 0 else "lose less"
        return f"Two hands that start with {value_name(held[0])} {aim} than this one."
    return "Playing on loses more than the half that you give up."


def values_in_words(values: dict[Action, float]) -> str:
    ranked = sorted(values, key=lambda move: -values[move])
    return f"EV in bets: {', '.join(f'{move.word} {values[move]:+.3f}' for move in ranked)}."
