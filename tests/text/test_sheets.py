"""Charts, Q tables and logs, with what people put round a table, and as they save them."""

import csv
import io
import itertools
import json
import warnings

import pytest
from helpers import DATA

from bj_agents import load_agent
from bj_env import evaluate, read_chart, solve
from bj_env.analysis import read_logs
from bj_env.errors import FileError

SAMPLES = DATA / "as_saved"


HIT_BELOW_17 = -0.075852


CHART = solve().chart
GRID = list(csv.reader(CHART.as_csv().splitlines()))
TURNED = [list(line) for line in zip(*GRID, strict=True)]
LIST = [["hand", "dealer", "action"]] + [
    [hand, up, code] for hand, codes in CHART.as_dict().items() for up, code in codes.items()
]


STATES = [(t, up, ace) for ace in (0, 1) for t in range(4 + 8 * ace, 22) for up in range(1, 11)]
Q_VALUES = [["total", "dealer", "ace", "q_hit", "q_stand"]] + [
    [*state, -0.25 if state[0] < 17 else -0.75, -0.5] for state in STATES
]


Q_ACTIONS = [["state", "action"]] + [[str(state), int(state[0] < 17)] for state in STATES]
LOG = [["dealer_up", "player", "outcome", "bet"]] + [
    [2 + n % 9, ("16", "soft 18", "pair 8")[n % 3], ("win", "loss", "loss", "push")[n % 4], 10]
    for n in range(60)
]


def beside(rows, *more, gap):
    width = len(rows[0])
    pairs = itertools.zip_longest(rows, more, fillvalue=[])
    return [[*row, *[""] * (width + gap - len(row)), *extra] for row, extra in pairs]


SETTINGS = ["alpha", 0.1], ["bet", 25], ["seed", 7]
SURROUNDINGS = {
    "nothing": lambda rows: rows,
    "a title": lambda rows: [["My results, 2026"], *rows],
    "a title apart": lambda rows: [["My results"], ["by me", "Tuesday"], [], *rows],
    "settings above": lambda rows: [*SETTINGS, [], *rows],
    "a key beneath": lambda rows: [
        *rows,
        [],
        ["Key"],
        ["S", "Stand"],
        ["H", "Hit"],
        ["P", "Split"],
    ],
    "a key hard beneath": lambda rows: [*rows, ["S = stand"], ["H = hit"]],
    "a key in a line": lambda rows: [*rows, [], ["Key", "S = stand", "H = hit"]],
    "settings beneath": lambda rows: [*rows, [], *SETTINGS],
    "settings beside": lambda rows: beside(rows, *SETTINGS, gap=1),
    "settings hard beside": lambda rows: beside(rows, *SETTINGS, gap=0),
    "settings at the left": lambda rows: beside([*SETTINGS, *[["", ""]] * len(rows)], *rows, gap=1),
    "an empty first column": lambda rows: [["", *row] for row in rows],
    "an empty last column": lambda rows: [[*row, ""] for row in rows],
    "a few notes": lambda rows: beside(rows, ["notes"], [], [], ["check this"], gap=0),
    "a column of notes": lambda rows: beside(rows, ["notes"], *[["fine"]] * len(rows[1:]), gap=0),
    "all at once": lambda rows: [
        ["My results"],
        [],
        *(["", *row] for row in beside(rows, *SETTINGS, gap=1)),
        [],
        ["", "S", "Stand"],
    ],
}


def saved(path, rows, separator, *, as_a_spreadsheet):
    """A spreadsheet pads each row, and is told its separator."""
    text = io.StringIO()
    width = max(map(len, rows))
    if as_a_spreadsheet:
        text.write(f"sep={separator}\r\n")
        rows = [[*row, *[""] * (width - len(row))] for row in rows]
    csv.writer(text, delimiter=separator).writerows(rows)
    path.write_bytes(text.getvalue().encode("utf-8-sig" if as_a_spreadsheet else "utf-8"))
    return path


@pytest.fixture(params=itertools.product(SURROUNDINGS, [False, True]), ids=str)
def surrounded(request, tmp_path):
    name, as_a_spreadsheet = request.param
    separator = ";" if as_a_spreadsheet else ","
    with warnings.catch_warnings(action="ignore"):
        yield lambda rows: saved(
            tmp_path / "table.csv",
            SURROUNDINGS[name](rows),
            separator,
            as_a_spreadsheet=as_a_spreadsheet,
        )


@pytest.mark.slow
@pytest.mark.parametrize("rows", [GRID, TURNED, LIST], ids=["grid", "turned", "list"])
def test_a_chart(surrounded, rows):
    assert load_agent(surrounded(rows)).strategy.moves.tolist() == solve().basic_moves.tolist()


@pytest.mark.parametrize("rows", [Q_VALUES, Q_ACTIONS], ids=["values", "actions"])
def test_a_q_table(surrounded, rows):
    assert evaluate(load_agent(surrounded(rows))).ev == pytest.approx(HIT_BELOW_17, abs=1e-6)


def test_a_q_table_as_a_german_spreadsheet_formats_it(tmp_path):
    rows = [
        [total, up, "WAHR" if ace else "FALSCH", f"{hit:.1%}".replace(".", ","), f"{stand:.0%}"]
        for total, up, ace, hit, stand in Q_VALUES[1:]
    ]
    path = saved(tmp_path / "q.csv", [Q_VALUES[0], *rows], ";", as_a_spreadsheet=True)
    assert evaluate(load_agent(path)).ev == pytest.approx(HIT_BELOW_17, abs=1e-6)


def test_a_log(surrounded):
    hands = read_logs(surrounded(LOG)).hands
    assert hands["outcome"].value_counts().to_dict() == {"loss": 30, "win": 15, "push": 15}
    assert hands["bet"].sum() == 600


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("no_fives_or_tens.csv", "meant.csv"),
        ("colon_labels.txt", "meant.csv"),
        ("key_under_grid.xlsx", "meant_simple.csv"),
        ("two_pairs_in_a_row.csv", "meant_simple.csv"),
    ],
)
def test_charts_as_they_are_published(name, meant):
    assert read_chart(SAMPLES / name) == read_chart(SAMPLES / meant)


def only_splits(row):
    return [row[0], *(code if code == "P" else "" for code in row[1:])]


ONLY_SPLITS = [only_splits(row) if row[0].startswith("pair") else row for row in GRID]
ONLY_NINES_LEFT_EMPTY = [only_splits(row) if row[0] == "pair_9" else row for row in GRID]


@pytest.mark.parametrize("rows", [ONLY_SPLITS, ONLY_NINES_LEFT_EMPTY], ids=["all", "one"])
def test_an_empty_cell_of_a_pair_plays_as_its_total(surrounded, rows):
    assert read_chart(surrounded(rows)) == CHART


@pytest.mark.parametrize("rows", [ONLY_SPLITS, ONLY_NINES_LEFT_EMPTY], ids=["all", "one"])
def test_a_pairs_cell_may_be_empty_in_markdown(tmp_path, rows):
    path = tmp_path / "chart.md"
    path.write_text("".join(f"| {' | '.join(row)} |\n" for row in rows))
    assert read_chart(path) == CHART


def test_pairs_may_all_stop_at_their_last_split(tmp_path):
    path = tmp_path / "chart.tsv"
    path.write_text("".join("\t".join(row).rstrip() + "\n" for row in ONLY_SPLITS))
    assert read_chart(path) == CHART


@pytest.mark.parametrize("line", ["{}", "|{}|"], ids=["plain", "markdown"])
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (GRID, ["pair_9"]),
        (GRID, ["pair_8"]),
        (GRID, ["pair_2", "pair_7"]),
        (GRID, [row[0] for row in GRID if row[0].startswith("pair")]),
        (ONLY_SPLITS, ["pair_8"]),
        (ONLY_SPLITS, ["pair_2", "pair_3", "pair_6", "pair_7", "pair_8", "pair_9"]),
        (TURNED, ["6"]),
    ],
    ids=["nines", "eights", "two rows", "every pair", "one of splits", "most splits", "turned"],
)
def test_a_row_that_has_lost_a_cell_is_not_read_shifted(tmp_path, line, rows, labels):
    damaged = [[row[0], *row[2:]] if row[0] in labels else row for row in rows]
    path = tmp_path / "chart.txt"
    path.write_text("\n".join(line.format("|".join(row)) for row in damaged))
    number = 1 + [row[0] for row in rows].index(labels[0])
    with pytest.raises(FileError, match=f"row {number}, .* fewer cells"):
        read_chart(path)


def test_a_file_of_pairs_that_has_lost_a_column_is_not_read_shifted(tmp_path):
    header, *rows = GRID
    pairs = [[row[0], *row[2:]] for row in rows if row[0].startswith("pair")]
    totals = [row for row in rows if not row[0].startswith("pair")]
    for name, own in (("pairs.csv", pairs), ("totals.csv", totals)):
        saved(tmp_path / name, [header, *own], ",", as_a_spreadsheet=False)
    with pytest.raises(FileError, match=r"pairs\.csv, row 2, .* fewer cells"):
        read_chart(tmp_path)


def test_a_private_name_for_a_card_is_named():
    with pytest.raises(FileError, match=r"column 10: 'F' is not a dealer's card. Write .* T"):
        read_chart(SAMPLES / "F_for_ten.tsv")


@pytest.mark.parametrize(
    "text",
    [
        "()\n" * 200,
        "[]\n" * 200,
        '{"": 1}',
        "".join(f"inf,{n % 10 + 1},0,1\n" for n in range(200)),
        "hand,2,3,4,5,6,7,8,9,10,A\ninf" + ",H" * 10,
    ],
)
def test_nonsense_gets_a_refusal(bj, tmp_path, text):
    (tmp_path / "odd.csv").write_text(text)
    assert "odd.csv" in bj("chart odd.csv").refusal


@pytest.mark.parametrize("name", ["hit_to_19.json", "q_beside_settings.json"])
def test_a_q_table_is_shown_with_its_own_moves_in_its_own_game(bj, name):
    chart = bj("chart", SAMPLES / name, "--json").json["chart"]
    assert chart["pair_9"] == chart["hard_18"] == dict.fromkeys(chart["hard_18"], "H")
    assert set(chart["pair_T"].values()) == {"S"}
    assert bj("benchmark --rounds 100", SAMPLES / name).out.startswith("sutton-barto")


def test_a_q_table_under_a_title():
    graded = evaluate(load_agent(SAMPLES / "q_titled.csv"))
    assert graded.ev == pytest.approx(HIT_BELOW_17, abs=1e-6)


def test_a_q_table_that_could_mean_two_things_is_refused(tmp_path):
    with pytest.raises(FileError, match=r"'\(0.40\)' could be above or below 0"):
        load_agent(SAMPLES / "q_brackets.csv")
    table = json.loads((SAMPLES / "hit_to_19.json").read_text())
    (tmp_path / "two.json").write_text(json.dumps({"q": table, "visits": table}))
    with pytest.raises(FileError, match="several tables: 'q', 'visits'"):
        load_agent(tmp_path / "two.json")


def test_a_q_tables_named_columns_may_come_in_any_order(tmp_path):
    for order in itertools.islice(itertools.permutations(range(5)), 0, None, 17):
        rows = [[row[column] for column in order] for row in Q_VALUES]
        path = saved(tmp_path / "q.csv", rows, ",", as_a_spreadsheet=False)
        assert evaluate(load_agent(path)).ev == pytest.approx(HIT_BELOW_17, abs=1e-6)


def test_a_typeset_minus_in_a_list_of_values_is_kept(tmp_path):
    rows = [[*row[:3], f"[{row[4]}, {row[3]}]".replace("-", "−")] for row in Q_VALUES[1:]]
    path = saved(tmp_path / "q.csv", rows, ",", as_a_spreadsheet=False)
    assert evaluate(load_agent(path)).ev == pytest.approx(HIT_BELOW_17, abs=1e-6)


@pytest.mark.parametrize("name", ["gym_steps.csv", "row_per_decision.csv"])
def test_a_log_of_steps_is_refused_as_that(bj, name):
    assert "a row for each step or decision" in bj("analyze", SAMPLES / name).refusal


@pytest.mark.parametrize(
    "left_out", ["done", "episode", "action done", "episode done", "episode action done"]
)
def test_a_gymnasium_loops_log_is_known_by_any_of_its_signs(tmp_path, left_out):
    import gymnasium as gym
    import pandas as pd

    env = gym.make("Blackjack-v1")
    steps = []
    last_steps = []
    for episode in range(200):
        observation, _ = env.reset(seed=episode)
        first = observation
        done = False
        while not done:
            action = int(observation[0] < 17)
            before = observation
            observation, reward, done, _, _ = env.step(action)
            steps.append([episode, *before, action, reward, done])
        last_steps.append([episode, *first, int(first[0] < 17), reward, done])
    names = ["episode", "player_sum", "dealer_card", "usable_ace", "action", "reward", "done"]
    for name, rows in (("steps.csv", steps), ("hands.csv", last_steps)):
        frame = pd.DataFrame(rows, columns=names).drop(columns=left_out.split())
        frame.to_csv(tmp_path / name, index=False)
    with pytest.raises(FileError, match="a row for each step"):
        read_logs(tmp_path / "steps.csv")
    assert len(read_logs(tmp_path / "hands.csv").hands) == 200
    for order in (["dealer_card"], ["reward", "dealer_card"]):
        frame.sort_values(order).to_csv(tmp_path / "sorted.csv", index=False)
        assert len(read_logs(tmp_path / "sorted.csv").hands) == 200


def test_a_column_that_may_mark_soft_hands_is_named():
    with pytest.warns(UserWarning, match="are pooled.*not used: 'player_has_ace'"):
        read_logs(SAMPLES / "has_ace.csv")
