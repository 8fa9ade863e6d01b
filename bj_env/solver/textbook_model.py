"""The model of Classic whose states are Blackjack-v1's tuples.

A dealt blackjack looks like any soft 21, but may pay more, so its state is (21, up, 2).
A bust leads to the tuple that the env shows. After a stick the env shows the hand that stuck, which
is a live state, so sticking leads to (0, 0, 0).
"""

from collections import defaultdict
from itertools import product

from bj_env.rules import Rules
from bj_env.rules.cards import ACE, ONE_DECK, TEN, VALUES, hand_total
from bj_env.solver.advice import dealer_probabilities

State = tuple[int, int, int]
Transition = tuple[float, State, float, bool]  # probability, next state, reward, ended
Transitions = dict[State, dict[int, list[Transition]]]

_BLACKJACK = 2  # in place of the usable ace's 1
_PROBABILITIES = {value: count / 52 for value, count in zip(VALUES, ONE_DECK, strict=True)}
_HANDS = [*product(range(4, 22), [0]), *product(range(12, 22), [1]), (21, _BLACKJACK)]
_STUCK = (0, 0, 0)
_ENDS = [*product(range(22, 32), VALUES, [0]), _STUCK]


def textbook_transitions(rules: Rules) -> Transitions:
    """An ending leads to a state that stays put and pays nothing. Those states come last."""
    dealers = {up: dealer_probabilities(up, rules) for up in VALUES}
    states = [(total, up, ace) for total, ace in _HANDS for up in VALUES]
    live = {state: {0: _stick(state, dealers[state[1]], rules), 1: _hit(state)} for state in states}
    return live | {end: {action: [(1.0, end, 0.0, True)] for action in (0, 1)} for end in _ENDS}


def textbook_first_states() -> dict[State, float]:
    probabilities = {(total, up, ace): 0.0 for total, ace in _HANDS for up in VALUES}
    for first, up, second in product(VALUES, repeat=3):
        total, soft = hand_total([first, second])
        ace = _BLACKJACK if {first, second} == {ACE, TEN} else int(soft)
        probabilities[total, up, ace] += (
            _PROBABILITIES[first] * _PROBABILITIES[up] * _PROBABILITIES[second]
        )
    return probabilities | dict.fromkeys(_ENDS, 0.0)


def _stick(state: State, dealer: dict[int | str, float], rules: Rules) -> list[Transition]:
    total, _, ace = state
    rewards: dict[float, float] = defaultdict(float)
    for ending, probability in dealer.items():
        to_beat = {"blackjack": 21, "bust": 0}[ending] if isinstance(ending, str) else ending
        reward = float((total > to_beat) - (total < to_beat))
        if ace == _BLACKJACK and ending != "blackjack":
            wins = reward or rules.blackjack_beats_21 == "player"
            reward = rules.blackjack_payout if wins else 0.0
        rewards[reward] += probability
    return [
        (probability, _STUCK, reward, True)
        for reward, probability in rewards.items()
        if probability
    ]


def _hit(state: State) -> list[Transition]:
    total, up, ace = state
    held = [ACE, total - 11] if ace else [total]
    outcomes: dict[tuple[State, float, bool], float] = defaultdict(float)
    for card, probability in _PROBABILITIES.items():
        after, soft = hand_total([*held, card])
        is_bust = after > 21
        outcomes[(after, up, int(soft)), -1.0 if is_bust else 0.0, is_bust] += probability
    return [(probability, *outcome) for outcome, probability in outcomes.items()]
