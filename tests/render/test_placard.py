import pytest

from bj_env import Rules
from bj_env.render.text import placard


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "S17 DAS"),
        ({"double_on": "none", "max_hands": 1}, "S17 no double no split"),
        ({"double_on": "9-11", "charlie": 5}, "S17 DAS D9 5CC"),
    ],
)
def test_a_placard_names_the_limits_on_moves(changes, said):
    assert " ".join(placard(Rules(**changes))) == f"6 decks 3:2 {said}"
