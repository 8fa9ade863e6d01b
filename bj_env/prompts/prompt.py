"""A table in plain words: the one prompt for language models, in the envs and in the exam."""

from collections.abc import Sequence
from functools import lru_cache

from bj_env.game.views import HandView, View, format_chips
from bj_env.observations.settings import EnvSettings
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import VALUES, Card, full_shoe

HOW_TO_ANSWER = 'End your reply with "Answer:" and that choice.'

_RANKS = {1: "Ace", 11: "Jack", 12: "Queen", 13: "King"}
_PLURALS = {1: "aces", 10: "tens and faces"}
_MOST_CHIPS = "wins most on average"
_AIMS = {  # by reward, where that asks for other play
    "log": "raises the logarithm of your chips most on average",
    "goal": "is most likely to take you to the goal",
}


def observation_in_words(view: View, settings: EnvSettings, rounds_played: int = 0) -> str:
    """A text env's observation. Bankroll's also says what ends the game."""
    if settings.env != "bankroll":
        return view_in_words(view)
    rounds_left = settings.max_rounds - rounds_played
    counted = ", with this one" if view.legal_actions else ""
    goal = f", or reach the goal of {format_chips(settings.goal)} chips" if settings.goal else ""
    ending = (
        f"Rounds left{counted}: {rounds_left}. "
        f"The game ends sooner if you cannot cover the smallest bet{goal}."
    )
    return view_in_words(view, aim=_AIMS.get(settings.reward, _MOST_CHIPS), notes=[ending])


def view_in_words(
    view: View, *, shows_shoe: bool = False, aim: str = _MOST_CHIPS, notes: Sequence[str] = ()
) -> str:
    """Without bets or `shows_shoe`, it tells of a lone round, which is from a fresh shoe."""
    shows_shoe = shows_shoe or bool(view.bet_sizes)
    lines = [_opening(view.rules, shows_shoe, aim)]
    if view.dealer.cards:
        lines += _round_in_words(view)
    if shows_shoe:
        lines += _shoe_in_words(view)
    lines += notes
    if view.legal_actions:
        choices = ", ".join(action.word for action in sorted(view.legal_actions))
        if Action.INSURE in view.legal_actions:
            lines.append("You are offered insurance, for half your bet.")
    elif view.bet_sizes:
        choices = ", ".join(f"bet {size}" for size in view.bet_sizes if size <= view.chips)
    else:
        choices = "stand"
    return "\n".join([*lines, f"Choices: {choices or 'none'}."])


@lru_cache(maxsize=256)
def _opening(rules: Rules, shows_shoe: bool, aim: str) -> str:
    """It comes first, so that a model's cache can share it between prompts."""
    dealt = rules if shows_shoe else rules.replace(penetration=0, shuffle="random")
    return (
        f"You are playing blackjack. {dealt.describe()}\n"
        f"Pick the choice that {aim}. {HOW_TO_ANSWER}"
    )


def _round_in_words(view: View) -> list[str]:
    if view.hole_card_hidden:
        lines = [f"The dealer shows: {cards_in_words(view.dealer.cards)}."]
    else:
        lines = [f"The dealer has: {_hand(view.dealer)}."]
    own = view.seats[view.seat]
    for seat in view.seats:
        for hand in seat.hands:
            whose = "Another of your hands" if seat is own else "Another seat"
            whose = "Your hand" if seat is own and hand is view.hand else whose
            lines.append(f"{whose}: {_hand(hand)}, with a bet of {format_chips(hand.stake)}.")
    if own.net is not None:
        lines.append(f"The round is over, and your result is {format_chips(own.net, signed=True)}.")
    return lines


def _shoe_in_words(view: View) -> list[str]:
    lines = []
    full = full_shoe(view.rules.decks)
    if view.rules.has_cut_card and view.unseen != tuple(full):
        gone = ", ".join(
            f"{_PLURALS.get(value, f'{value}s')}: {cards - unseen}"
            for value, cards, unseen in zip(VALUES, full, view.unseen, strict=True)
        )
        lines.append(f"Seen since the shuffle, with the cards above: {gone}.")
        lines.append(f"{sum(view.unseen)} cards are unseen.")
    elif not view.legal_actions:
        lines.append("The next round is from a new shoe.")
    if view.chips < float("inf"):
        lines.append(f"You have {format_chips(view.chips)} chips.")
    return lines


def _hand(hand: HandView) -> str:
    is_plain = hand.label.isdecimal()
    return f"{cards_in_words(hand.cards)} ({f'hard {hand.total}' if is_plain else hand.label})"


def cards_in_words(cards: Sequence[Card]) -> str:
    return ", ".join(_RANKS.get(card.rank, str(card.rank)) for card in cards)
