"""The Classic env as a model: the chance of each transition, for dynamic programming."""

from collections import defaultdict
from itertools import product

from bj_env.cards import ACE, ONE_DECK, TEN, VALUES, hand_total
from bj_env.rules import Rules
from bj_env.solver import dealer_probabilities

State = tuple[int, int, int]
Outcome = tuple[float, State, float, bool]  # chance, next state, reward, ended
Transitions = dict[State, dict[int, list[Outcome]]]

_BLACKJACK = 2  # in place of the usable ace's 1
_CHANCES = {value: count / 52 for value, count in zip(VALUES, ONE_DECK, strict=True)}
_HANDS = [*product(range(4, 22), [0]), *product(range(12, 22), [1]), (21, _BLACKJACK)]


def transitions(rules: Rules) -> Transitions:
    """A transition that ends the episode leads back to its own state."""
    dealers = {up: dealer_probabilities(up, rules) for up in VALUES}
    states = [(total, up, ace) for total, ace in _HANDS for up in VALUES]
    return {state: {0: _stick(state, dealers[state[1]], rules), 1: _hit(state)} for state in states}


def first_states() -> dict[State, float]:
    chances = {(total, up, ace): 0.0 for total, ace in _HANDS for up in VALUES}
    for first, up, second in product(VALUES, repeat=3):
        total, soft = hand_total([first, second])
        ace = _BLACKJACK if {first, second} == {ACE, TEN} else int(soft)
        chances[total, up, ace] += _CHANCES[first] * _CHANCES[up] * _CHANCES[second]
    return chances


def _stick(state: State, dealer: dict[int | str, float], rules: Rules) -> list[Outcome]:
    total, _, ace = state
    rewards: dict[float, float] = defaultdict(float)
    for ending, chance in dealer.items():
        to_beat = {"blackjack": 21, "bust": 0}[ending] if isinstance(ending, str) else ending
        reward = float((total > to_beat) - (total < to_beat))
        if ace == _BLACKJACK and ending != "blackjack":
            wins = reward or rules.blackjack_beats_21 == "player"
            reward = rules.blackjack_payout if wins else 0.0
        rewards[reward] += chance
    return [(chance, state, reward, True) for reward, chance in rewards.items() if chance]


def _hit(state: State) -> list[Outcome]:
    total, up, ace = state
    held = [ACE, total - 11] if ace else [total]
    outcomes: dict[tuple[State, float, bool], float] = defaultdict(float)
    for card, chance in _CHANCES.items():
        after, soft = hand_total([*held, card])
        outcomes[(state, -1.0, True) if after > 21 else ((after, up, int(soft)), 0.0, False)] += (
            chance
        )
    return [(chance, *outcome) for outcome, chance in outcomes.items()]
