import pytest
from helpers import BUSTED, NO_PEEK, ORIGINAL, actions, rules_of

from bj_env import IllegalActionError, Table


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "net", "dealer_cards"),
    [
        (f"{NO_PEEK} surrender=early", "T A 6 T", "surrender", -5, 1),
        (f"{NO_PEEK} surrender=early insurance=true", "T A 6 T", "insure surrender", 5, 2),
        (f"{NO_PEEK} surrender=early-ten", "T T 6 A", "surrender", -5, 1),
        (f"{NO_PEEK} surrender=late", "T T 6 A", "surrender", -10, 2),
        (f"{ORIGINAL} surrender=late", "T T 6 A", "surrender", -10, 2),
        (NO_PEEK, "8 T 8 A 3 9 T T", "split double hit", -30, 2),
        (ORIGINAL, "8 T 8 A 3 9 T T", "split double hit", -10, 2),
        (BUSTED, "8 T 8 A 3 9 T T", "split double hit", -20, 2),
        (ORIGINAL, "T T 2 A T", "double", -10, 2),
        (ORIGINAL, "T T 2 9 T", "double", -20, 1),
        (BUSTED, "T T 2 A T", "double", -20, 1),
        ("charlie=5", "2 6 3 T 2 3 2", "hit hit hit", 10, 2),
        ("charlie=5", "2 6 3 T 2 T 6", "hit hit hit", -10, 2),
        (f"{NO_PEEK} charlie=5", "2 A 3 T 2 3 2", "hit hit hit", -10, 2),
        ("charlie=5", "2 T 2 T 2 2 2 2 T", "split hit hit hit stand", 0, 2),
        ("charlie=5 double_on_any_cards=true", "2 T 3 T 2 3 2", "hit hit double", 20, 2),
        ("double_on_any_cards=true", "2 6 3 T 6 T 4", "hit double", 20, 3),
    ],
)
def test_worked_rounds(rules, cards, moves, net, dealer_cards):
    table = Table(rules_of({"rules": rules}), cards=cards)
    table.bet(10)
    for move in actions(moves):
        table.act(move)
    assert not table.legal_actions
    assert (table.chips - 1000, len(table.view().dealer.cards)) == (net, dealer_cards)


@pytest.mark.parametrize(
    ("rules", "cards", "moves", "reason"),
    [
        (f"{NO_PEEK} surrender=early-ten", "T A 6 5", "surrender", "against an ace"),
        ("double_on_any_cards=true double_on=9-11", "2 6 3 T 3", "hit double", "hard 9-11"),
        (
            "double_on_any_cards=true double_after_split=no",
            "2 6 2 T 3 4",
            "split hit double",
            "split",
        ),
    ],
)
def test_refusals(rules, cards, moves, reason):
    table = Table(rules_of({"rules": rules}), cards=cards)
    *legal, refused = actions(moves)
    table.bet(1)
    for move in legal:
        table.act(move)
    with pytest.raises(IllegalActionError, match=reason):
        table.act(refused)
