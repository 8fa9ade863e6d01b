import json

import numpy as np
import pytest
from helpers import write

Q = {
    (total, up, ace): [0.25, 0.5 if total < 17 else -0.5]
    for ace in (0, 1)
    for total in range(4 + 8 * ace, 22)
    for up in range(1, 11)
}


def as_an_array(path):
    array = np.zeros((32, 11, 2, 2))
    for key, values in Q.items():
        array[key] = values
    np.save(path, array)


SAVERS = {
    "q.npy": as_an_array,
    "q.json": lambda path: path.write_text(json.dumps({str(k): v for k, v in Q.items()})),
    "wide.csv": lambda path: write(
        path, [["sum", "dealer", "ace", "hit", "stick"], *([*k, *v[::-1]] for k, v in Q.items())]
    ),
    "long.csv": lambda path: write(path, ([*k, a, v[a]] for k, v in Q.items() for a in (0, 1))),
    "keys.csv": lambda path: write(path, [["state", "0", "1"], *([k, *v] for k, v in Q.items())]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAVERS)
def test_a_saved_q_table_is_a_player(bj, tmp_path, name):
    """Hitting below 17 has this value in Blackjack-v1."""
    SAVERS[name](tmp_path / name)
    assert bj(f"chart {name} --rules sutton-barto --json").json["ev"] == pytest.approx(
        -0.075852, abs=1e-6
    )
    assert (
        bj(f"simulate --agent {name} --rules sutton-barto --rounds 100 --json").json["rounds"]
        == 100
    )
    assert bj(f"benchmark {name} basic --rounds 100").out.startswith("sutton-barto")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.json", json.dumps({str(k): v for k, v in Q.items() if k[0] != 15}), "no entry"),
        ("q.pkl", "", "pickle"),
        ("q.npy", "text", "damaged"),
        ("tags.json", '{"1": [2, 3, 4, 5, 6], "0": [7, 8, 9], "-1": [10, 11]}', "counting system"),
        ("tags.csv", "card,tag\n2,1\n3,1\nT,-1", "counting system"),
        ("hands.csv", "dealer_up,player,outcome\n5,12,win", "a log"),
        ("odds.csv", "hand,2,3,4,5,6,7,8,9,10,A\n16" + ",0.4" * 10, "no moves"),
    ],
)
def test_a_refusal_names_the_file_and_a_true_cause(bj, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    refusal = bj(f"benchmark {name} --rules sutton-barto").refusal
    assert name in refusal
    assert cause in refusal
