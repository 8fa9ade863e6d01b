import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from helpers import DATA, actions, any_rules, dealt, finish, reference, rules_of
from hypothesis import given
from hypothesis import strategies as st

from bj_env import Action, Rules, Table
from bj_env.game.table import inventory, records_of
from bj_env.rules.cards import NEW_DECK, full_shoe
from bj_env.table import CardDealt, HoleCardShown, Shuffled


@pytest.mark.parametrize("row", reference("scenarios.csv"), ids=lambda row: row["case"])
def test_worked_rounds(row):
    table = Table(rules_of(row), seed=1, chips=int(row["chips"]), cards=row["cards"])
    table.bet(int(row["bet"]))
    for move in actions(row["moves"]):
        table.act(move)
    assert table.legal_actions == set(actions(row["legal_next"]))
    if row["net"]:
        assert table.chips == int(row["chips"]) + float(row["net"])


@given(any_rules(), st.integers(1, 7), st.integers(0, 2**32), st.booleans())
def test_cards_and_chips_are_conserved_and_rounds_end(rules, seats, seed, greedy):
    rng = random.Random(seed)
    table = Table(rules, seed=seed, chips=300, seats=[rng.randrange(2) for _ in range(seats)])
    for _ in range(8):
        before = table.stacks
        bets = [rng.choice([0, 1, 5]) for _ in range(seats - 1)]
        events = list(table.bet(*bets, 3))
        for _ in range(600):
            if not table.legal_actions:
                break
            legal = sorted(table.legal_actions)
            eager = [move for move in (Action.SPLIT, Action.HIT) if move in legal and greedy]
            events += table.act(eager[0] if eager else rng.choice(legal))
        view = table.view()
        assert not view.legal_actions
        for player, chips in enumerate(table.stacks):
            won = sum(seat.net or 0 for seat in view.seats if seat.player == player)
            assert chips == pytest.approx(before[player] + won, abs=1e-9)
        shown = [e.card for e in events if isinstance(e, CardDealt | HoleCardShown) and e.card]
        held = [card for seat in view.seats for hand in seat.hands for card in hand.cards]
        assert Counter(shown) == Counter([*held, *view.dealer.cards])
        if not rules.is_infinite:
            assert inventory(table) == Counter(NEW_DECK * rules.decks)


@given(any_rules(), st.integers(0, 2**32))
def test_unseen_cards_are_the_shoe_less_those_shown(rules, seed):
    table = Table(rules, seed=seed, chips=math.inf, seats=3)
    rng = random.Random(seed)
    seen = Counter()
    for _ in range(60):
        legal = sorted(table.legal_actions)
        events = table.act(rng.choice(legal)) if legal else table.bet(1)
        view = table.view()
        seen.update(e.card.value for e in events if getattr(e, "card", None))
        if Shuffled(discards_only=True) in events:
            hands = [view.dealer, *(hand for seat in view.seats for hand in seat.hands)]
            seen = Counter(card.value for hand in hands for card in hand.cards)
        if rules.is_infinite or (view.shuffle_due and not view.legal_actions):
            seen.clear()
        assert view.unseen == tuple(n - seen[v] for v, n in enumerate(full_shoe(rules.decks), 1))


@pytest.mark.slow
@given(any_rules(), st.integers(1, 3), st.integers(0, 2**32))
def test_nothing_visible_depends_on_the_hole_card(rules, seats, seed):
    rules = rules.replace(decks=6, burn_cards=1)
    rng = random.Random(seed)
    cards = rng.sample(NEW_DECK, 52)
    holes = [card for card in NEW_DECK if not rules.dealer_peeks or 2 <= card.value <= 9]
    tables = []
    for own_seed, hole in enumerate(rng.sample(holes, 2)):  # the burnt cards differ as well
        cards[2 * seats + 1] = hole
        tables.append(Table(rules, seed=own_seed, cards=cards * 2, seats=seats))
    events = [table.bet(2) for table in tables]
    while tables[0].legal_actions:
        assert events[0] == events[1]
        assert tables[0].view() == tables[1].view()
        assert repr(tables[0]) == repr(tables[1])
        move = rng.choice(sorted(tables[0].legal_actions))
        events = [table.act(move) for table in tables]


def test_a_round_survives_when_every_card_is_on_the_table():
    pairs = "T T T T 9 8 7 2 T T T T 9 8 7 2"
    table = dealt(pairs + " T" * 8 + " 9 9 8 8 7 7", seats=7, chips=1000, decks=1, burn_cards=0)
    finish(table, lambda legal: Action.SPLIT if Action.SPLIT in legal else Action.HIT)
    assert sum(len(hand.cards) for seat in table.view().seats for hand in seat.hands) > 52
    assert inventory(table) == Counter(NEW_DECK)
    assert Shuffled() in table.bet(1)


def test_a_dry_shoe_brings_back_the_discards_but_not_the_table():
    table = Table(Rules(decks=1, penetration=1), seed=3, chips=math.inf, seats=5)
    refills = 0
    for _ in range(60):
        events = [*table.bet(1), *finish(table, max)]
        cards = [event.card for event in events if getattr(event, "card", None)]
        assert len(set(cards)) == len(cards)
        refills += Shuffled(discards_only=True) in events
    assert refills > 5


def test_the_shoe_ends_with_75_cards_or_fewer():
    table = Table(seed=5, chips=math.inf)
    for _ in range(300):
        table.bet(1)
        finish(table)
        assert table.view().shuffle_due == (table.view().cards_left <= 75)


def test_a_resplit_hand_sits_right_after_the_one_it_left():
    table = dealt("8s 6 8d T 8c 2 3 4", "split split stand stand")
    assert [hand.cards[0].ascii for hand in table.view().seats[0].hands] == ["8s", "8c", "8d"]


@pytest.mark.parametrize(
    ("cards", "moves", "hidden"),
    [
        ("T 9 6 8 T", "hit", True),
        ("T T 6 8", "surrender", True),
        ("T T 6 A", "surrender", False),
        ("A 9 K 8", "", False),
    ],
)
def test_the_hole_card_stays_unseen_unless_it_decides_a_bet(cards, moves, hidden):
    table = dealt(cards, moves, reveal_hole_card=False, dealer_peeks=False, surrender="late")
    assert table.view().hole_card_hidden == hidden


def test_stacked_cards_are_never_burnt_and_outlast_a_shuffle():
    table = Table(Rules(decks=1, burn_cards=40, penetration=0), seed=1, cards="A 9 K 9 A 8 Q 8")
    table.bet(10)
    table.bet(10)
    assert table.chips == 1030


def shoes_in_turn(rules, count, seed=1):
    table = Table(rules.replace(penetration=0), seed=seed, chips=math.inf)
    for _ in range(count):
        table.bet(1)
        finish(table)
        yield records_of(table)["shoe"]["cards"][0, :312].copy()


def test_the_perfect_riffle_is_the_reference_permutation_until_new_cards_come():
    permutation = np.loadtxt(DATA / "reference" / "riffle_perfect.txt", int)
    shoes = list(shoes_in_turn(Rules(shuffle="riffle_perfect", new_cards_every=5), 11))
    carries_over = [(shoes[i][permutation] == shoes[i + 1]).all() for i in range(10)]
    assert carries_over == [True, True, True, True, False] * 2

    washed = shoes[0][np.argsort(permutation)].reshape(3, 13, 8).tolist()
    packets = np.array([card.code for card in NEW_DECK * 2]).reshape(13, 8).tolist()
    assert all(sorted(decks) == sorted(packets) and decks != packets for decks in washed)


def test_the_clumpy_riffle_keeps_every_card_and_leaves_some_neighbours_together():
    shoes = list(shoes_in_turn(Rules(shuffle="riffle_clumpy", new_cards_every=1), 100))
    assert all(sorted(shoe) == sorted(card.code for card in NEW_DECK * 6) for shoe in shoes)
    assert len({shoe.tobytes() for shoe in shoes}) == 100
    neighbours = {(a.code, b.code) for a, b in itertools.pairwise(NEW_DECK)}
    kept = np.mean([pair in neighbours for shoe in shoes for pair in itertools.pairwise(shoe)])
    assert kept > 3 / 52  # a random order keeps 1 in 52


def test_the_random_shuffle_puts_every_card_everywhere():
    table = Table(Rules(decks=1, penetration=1), seed=2, chips=math.inf)
    seen = Counter()
    shoes = 3000
    for _ in range(shoes):
        records_of(table)["shoe"]["cut"] = 0
        table.bet(1)
        seen.update(enumerate(records_of(table)["shoe"]["cards"][0, :52].tolist()))
        finish(table)
    expected = shoes / 52
    freedom = 51 * 52
    chi_square = sum((n - expected) ** 2 / expected for n in seen.values())
    assert len(seen) == 52 * 52
    assert abs(chi_square - freedom) < 4 * math.sqrt(2 * freedom)  # four standard errors
