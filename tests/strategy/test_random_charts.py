import itertools
import json
import random

import numpy as np
import pytest
from helpers import write

from bj_env import read_chart

UPS = [*map(str, range(2, 11)), "A"]
HANDS = {"hard": range(4, 22), "soft": range(13, 22), "pair": UPS}
NAMES = {
    "hard": ["{n}", "hard{n}", "H{n}", "{n} hard"],
    "soft": ["soft {n}", "S{n}", "A,{other}", "{other}-A"],
    "pair": ["pair{n}", "P{n},{n}", "{n}/{n}", "pair of {n}s"],
}


RANGES = ["{}-{}", "{}–{}", "{} to {}", "{}~{}"]


def random_rows(rng):
    """Neighbours are often alike, so that ranges come up."""
    rows = {}
    for kind, hands in HANDS.items():
        codes = ["H", "S", "Dh", "Ds", "Rh", *["P", "Ph"] * (kind == "pair")]
        for place, hand in enumerate(hands):
            if not place or rng.random() < 0.5:
                edges = sorted(rng.sample(range(1, 10), 2))
                row = [*map(rng.choices(codes, k=3).__getitem__, np.digitize(range(10), edges))]
            rows[kind, hand] = row
    return rows | {("pair", "A"): ["P"] * 10}


def hand_labels(rng, rows):
    for (kind, row), alike in itertools.groupby(rows, lambda hand: (hand[0], rows[hand])):
        hands = [hand for _, hand in alike]
        if len(hands) == 1 or kind == "pair":
            names = (
                rng.choice(NAMES[kind]).format(n=n, other=kind == "soft" and n - 11) for n in hands
            )
            yield from ((name, row) for name in names)
            continue
        forms = [rng.choice(RANGES).format(hands[0], hands[-1])]
        forms += [f"~{hands[-1]}", f"{hands[-1]} or less"] * (hands[0] == 4)
        forms += [f"{hands[0]}+", f">={hands[0]}"] * (hands[-1] == 21)
        forms += ["/".join(map(str, hands))] * (hands[0] > 11)
        yield rng.choice(["{0} {1}", "{1} ({0})"]).format(kind, rng.choice(forms)), row


def dealer_label(rng, places):
    runs = [
        [UPS[place] for _, place in run]
        for _, run in itertools.groupby(enumerate(places), lambda p: p[1] - p[0])
    ]
    spans = (rng.choice(RANGES).format(run[0], run[-1]) if run[1:] else run[0] for run in runs)
    return "Any" if len(places) == 10 else rng.choice([", ", "/", " or "]).join(spans)


def as_a_list(rng, rows):
    yield "Player's hand", "Dealer's up card", "Best action"
    for label, row in hand_labels(rng, rows):
        for code in dict.fromkeys(row):
            yield label, dealer_label(rng, [i for i in range(10) if row[i] == code]), code


def as_a_grid(rng, rows):
    yield "hand", "visits", *UPS
    yield from ((label, rng.randrange(30), *row) for label, row in hand_labels(rng, rows))
    yield "Dealer ends on", "", *UPS
    yield from ((total, "", *(round(rng.random(), 2) for _ in UPS)) for total in range(17, 22))


def with_flags(rng, rows):
    flag = rng.choice(["hard", "is_soft"])
    yes, no = rng.choice([("TRUE", "FALSE"), (1, 0)])
    is_a_grid = rng.random() < 0.5
    yield "total", "pair", flag, *(UPS if is_a_grid else ["dealer", "action"])
    for (kind, hand), row in rows.items():
        start = (
            hand,
            yes if kind == "pair" else no,
            yes if (kind == "soft") == (flag != "hard") else no,
        )
        yield from (
            [(*start, *row)]
            if is_a_grid
            else ((*start, *cell) for cell in zip(UPS, row, strict=True))
        )


def as_matrices(rng, rows):
    tables = {
        kind: {"player": list(hands), "dealer": UPS, "moves": [rows[kind, n] for n in hands]}
        for kind, hands in HANDS.items()
    }
    return {"key": {"H": "Take a card", "S": "Take none"}} | tables


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*passed over")
@pytest.mark.parametrize("form", [as_a_list, as_a_grid, with_flags, as_matrices])
def test_random_charts_are_read_back(tmp_path, form):
    for seed in range(25):
        rng = random.Random(seed)
        rows = random_rows(rng)
        path = tmp_path / f"{seed}.txt"
        plain = [["hand", *UPS], *([f"{kind} {n}", *row] for (kind, n), row in rows.items())]
        if form is as_matrices:
            path.write_text(json.dumps(form(rng, rows)))
        else:
            write(path, form(rng, rows), rng.choice(",;\t"))
        read = read_chart(path)
        meant = read_chart(write(tmp_path / "plain.csv", plain))
        assert [line for line in read.as_csv().split() if "soft_12" not in line] == [
            line for line in meant.as_csv().split() if "soft_12" not in line
        ], seed


def test_what_holds_no_moves_is_named(tmp_path):
    rng = random.Random(1)
    with pytest.warns(UserWarning, match="passed over.*'visits'.*'17'"):
        read_chart(write(tmp_path / "chart.csv", as_a_grid(rng, random_rows(rng))))
