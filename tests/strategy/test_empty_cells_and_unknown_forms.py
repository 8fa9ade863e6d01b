"""A pair's empty cell in every layout, and the refusal of a file in no layout of ours."""

import csv
import json

import openpyxl
import pytest
from helpers import DATA, write

from bj_agents.loading import load_agent
from bj_env import read_chart
from bj_env.errors import FileError
from bj_env.players.q_table_files import read_table

REFERENCE = DATA / "reference" / "chart_six_deck.csv"
CHART = read_chart(REFERENCE)
(_, *UPS), *ROWS = csv.reader(REFERENCE.read_text().splitlines())
WORDS = {"S": "stand", "H": "hit", "D": "double", "P": "split", "R": "surrender"}


def emptied(labels, rows=ROWS):
    """By hand, its codes. In these rows, only the splits are kept."""
    return {
        hand: [None if hand in labels and code != "P" else code for code in codes]
        for hand, *codes in rows
    }


PAIRS = [row[0] for row in ROWS if row[0].startswith("pair")]
NINES_LAST = sorted(ROWS, key=lambda row: row[0] == "pair_9")
FOURS_FIRST = sorted(ROWS, key=lambda row: row[0] != "pair_4")
EMPTIED = {
    "all": (emptied(PAIRS), {}),
    "last": (emptied(["pair_9"], NINES_LAST), {}),
    "first": (emptied(["pair_4"], FOURS_FIRST), {}),
    "whole row": (emptied(PAIRS) | {"pair_4": [None] * 10}, {"pair_4": ["N"] * 10}),
    "one split": (
        emptied(PAIRS) | {"pair_2": [None] * 9 + ["P"]},
        {"pair_2": ["N"] * 9 + ["P"]},
    ),
}


def cells(chart):
    return [(hand, *each) for hand, codes in chart.items() for each in zip(UPS, codes, strict=True)]


def by_up(codes):
    return dict(zip(UPS, codes, strict=True))


def values(code):
    if code is None:
        return dict.fromkeys(WORDS.values())
    ranked = {WORDS[move]: 0.5 - place for place, move in enumerate(code.upper())}
    return dict.fromkeys(WORDS.values(), -2.5) | ranked


def by_kind(chart, row):
    kinds = {}
    for hand, codes in chart.items():
        kind, number = hand.split("_")
        kinds.setdefault(kind, {})[number] = row(codes)
    return kinds


def grid(chart):
    return [["hand", *UPS], *([hand, *codes] for hand, codes in chart.items())]


TABLES = {
    "grid": grid,
    "turned": lambda chart: list(zip(*grid(chart), strict=True)),
    "list": lambda chart: [("hand", "dealer", "action"), *cells(chart)],
    "bare list": cells,
    "list with kinds": lambda chart: [
        ("kind", "total", "dealer", "action"),
        *((*hand.split("_"), up, code) for hand, up, code in cells(chart)),
    ],
    "list with notes": lambda chart: [
        ("hand", "dealer", "best", "source"),
        *((*cell, "book") for cell in cells(chart)),
    ],
    "values": lambda chart: [
        ("hand", "dealer", *WORDS.values()),
        *((hand, up, *values(code).values()) for hand, up, code in cells(chart)),
    ],
}
JSON = TABLES | {
    "keys": lambda chart: {hand: by_up(codes) for hand, codes in chart.items()},
    "kinds": lambda chart: by_kind(chart, by_up),
    "by dealer": lambda chart: {
        up: {hand: codes[place] for hand, codes in chart.items()} for place, up in enumerate(UPS)
    },
    "flat keys": lambda chart: {f"{hand}_vs_{up}": code for hand, up, code in cells(chart)},
    "lists": lambda chart: {"dealer": UPS, "rows": chart},
    "lists by kind": lambda chart: {"dealer": UPS, **by_kind(chart, list)},
    "matrix": lambda chart: {"dealer": UPS, "hands": [*chart], "moves": [*chart.values()]},
    "records": lambda chart: [
        {"hand": hand, "dealer": up, "action": code} for hand, up, code in cells(chart)
    ],
    "rows": lambda chart: [{"hand": hand, "moves": by_up(codes)} for hand, codes in chart.items()],
    "decisions": lambda chart: by_kind(chart, lambda codes: by_up({"action": c} for c in codes)),
    "keyed values": lambda chart: by_kind(chart, lambda codes: by_up(map(values, codes))),
}


def as_json(path, content):
    path.write_text(json.dumps(content))


def as_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize(
    ("save", "layout"),
    [
        *((as_json, name) for name in JSON),
        *((write, name) for name in TABLES),
        (as_workbook, "grid"),
        (as_workbook, "list"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_pairs_empty_cell_plays_as_its_total(tmp_path, save, layout):
    for name, (chart, changes) in EMPTIED.items():
        write(tmp_path / "meant", grid(emptied([]) | changes))
        save(tmp_path / "chart", JSON[layout](chart))
        assert read_chart(tmp_path / "chart") == read_chart(tmp_path / "meant"), name


@pytest.mark.parametrize("layout", JSON)
def test_any_other_empty_cell_is_refused(tmp_path, layout):
    as_json(tmp_path / "chart", JSON[layout](emptied([]) | {"hard_13": [*"SSSSSHHHH", None]}))
    with pytest.raises(FileError, match=r"is empty|missing a row or cell for hard 13"):
        read_chart(tmp_path / "chart")


Q = {(total, up, 0): [0.25, -0.5] for total in range(4, 22) for up in range(1, 11)}
UNKNOWN = {
    "cards.json": (DATA / "charts" / "hand_as_card_list.json").read_text(),
    "strings.json": json.dumps({hand: "".join(c[0] for c in codes) for hand, *codes in ROWS}),
    "python.txt": repr(CHART.as_dict()),
    "prose.txt": "Hit until 17, whatever the outcome.",
    "numbers.csv": "1,2,3,4,5,6,7,8\n3,4,5,6,7,8,9,9",
    "log.csv": "hand,dealer,result\n" + "\n".join(f"{t},{up},win" for t, up, _ in Q),
    "q_records.json": json.dumps([{"state": key, "q": q} for key, q in Q.items()]),
    "q_names.json": json.dumps({f"s{total}d{up}": q for (total, up, _), q in Q.items()}),
    "q_short.csv": "sum,dealer,ace,q0,q1\n4,1,0,-1,1\n4,2,0,-1,1",
    "q_no_ace.csv": "sum,dealer,q0,q1\n" + "\n".join(f"{t},{up},0.25,-0.5" for t, up, _ in Q),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_file_in_an_unknown_form_is_given_no_cause(tmp_path, name):
    (tmp_path / name).write_text(UNKNOWN[name])
    with pytest.raises(FileError, match=f"{name}: it is not in a form that we read. Our chart"):
        load_agent(tmp_path / name)


def test_the_forms_that_a_refusal_shows_are_read(tmp_path):
    path = tmp_path / "file.csv"
    path.write_text("nothing")
    with pytest.raises(FileError) as refusal:
        read_chart(path)
    shown = [word.rstrip(".:") for word in str(refusal.value).split() if word.count(",") > 3]
    header, row, q_header, q_row = shown
    assert {header, row} <= set(CHART.as_csv().splitlines())
    path.write_text("\n".join([q_header, *(f"{t},{up},1,0.5,0.25" for t, up, _ in Q), q_row]))
    assert read_table(path)[16, 10, 0] == [-0.58, -0.57]


@pytest.mark.parametrize("result", ["outcome", "Hand Result", "reward"])
@pytest.mark.parametrize("moves", [["hit"], ["hit", "stand"]], ids=["few hands", "two moves"])
def test_a_log_of_hands_is_named_as_one(tmp_path, result, moves):
    path = tmp_path / "log.csv"
    path.write_text(f"player,dealer,move,{result}\n" + "\n".join(f"16,10,{m},-1" for m in moves))
    with pytest.raises(FileError, match=f"'{result}', as a log of hands does.*bj analyze"):
        load_agent(path)


def test_our_own_log_is_named_as_one():
    with pytest.raises(FileError, match="as a log of hands does"):
        read_chart(DATA / "formats" / "hand_data.csv")
