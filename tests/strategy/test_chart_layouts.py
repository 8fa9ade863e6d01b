import csv
import io

import pytest
from helpers import DATA
from hypothesis import given
from hypothesis import strategies as st

from bj_env import Action, Chart, Rules, evaluate, read_chart
from bj_env.errors import FileError, InputError
from bj_env.rules.decisions import ROW_PAIR

REFERENCE = DATA / "reference" / "chart_six_deck.csv"


HEADER, *ROWS = list(csv.reader(REFERENCE.read_text().splitlines()))


ROWS = [row for row in ROWS if row[0] not in ("soft_12", "soft_21")]
LISTED = [
    [*row[0].split("_"), up, code]
    for row in ROWS
    for up, code in zip(HEADER[1:], row[1:], strict=True)
]


def plays_as_the_reference(chart):
    return {
        line.split(",")[0]
        for line in set(chart.as_csv().splitlines()) ^ set(REFERENCE.read_text().splitlines())
    } <= {"soft_12"}


@pytest.fixture
def read(tmp_path):
    def read(rows, separator=",", line_end="\n", encoding="utf-8", rules=None):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
        (tmp_path / "mine.csv").write_bytes(text.getvalue().encode(encoding))
        return read_chart(tmp_path / "mine.csv", rules)

    return read


def relabelled(hard="{n}", soft="A{other}", pair="{card},{card}", ace="A", ten="10"):
    for label, *codes in ROWS:
        kind, n = label.split("_")
        card = {"A": ace, "T": ten}.get(n, n)
        other = int(n) - 11 if kind == "soft" else 0
        pattern = {"hard": hard, "soft": soft, "pair": pair}[kind]
        yield [pattern.format(n=n, card=card, other=other, low=other + 1), *codes]


def recoded(**codes):
    return [HEADER, *([row[0], *(codes.get(code, code) for code in row[1:])] for row in ROWS)]


def edited(label, column, code):
    return [HEADER, *([*r[:column], code, *r[column + 1 :]] if r[0] == label else r for r in ROWS)]


@pytest.mark.parametrize(
    "name", ["one_cell_a_line", "semicolons_words", "spreadsheet_export", "transposed"]
)
def test_sample_layouts(name):
    assert plays_as_the_reference(read_chart(DATA / "charts" / f"{name}.csv"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing_row", "missing a row or cell for hard 14"),
        ("no_labels", "no labels"),
        ("unknown_code", "row 24, column 3: unknown code 'B'"),
    ],
)
def test_sample_faults(name, message):
    with pytest.raises(FileError, match=f"refuse_{name}.csv.*{message}"):
        read_chart(DATA / "charts" / f"refuse_{name}.csv")


@pytest.mark.parametrize(
    "labels",
    [
        {"hard": "H{n}", "soft": "S{n}", "pair": "P{card}"},
        {"hard": "{n}h", "soft": "{n}s", "pair": "{card}p", "ace": "11"},
        {"hard": "Hard {n}", "soft": "Soft {n}", "pair": "Pair of {card}s", "ace": "Ace"},
        {"hard": "{n} (hard)", "soft": "soft-{n}", "pair": "pair {card}", "ace": "1"},
        {"soft": "[{low}, {n}]", "pair": "[{card}, {card}]", "ace": "ace"},
        {"soft": "{other},A", "pair": "{card}{card}", "ace": "11"},
        {"soft": "11-{other}", "pair": "{card}-{card}", "ace": "11"},
        {"soft": "1/{other}", "pair": "{card}/{card}", "ace": "1", "ten": "T"},
        {"hard": "{n}.0", "soft": "Ace {other}", "pair": "{card}'s"},
    ],
    ids=str,
)
def test_ways_to_label_hands(read, labels):
    assert plays_as_the_reference(read([HEADER, *relabelled(**labels)]))


@pytest.mark.parametrize(
    "codes",
    [
        {"H": "1", "S": "0", "Dh": "2", "Ds": "2", "P": "3"},
        {"H": "hit", "S": "STAND.", "Dh": "D/H", "Ds": "Double or stand", "P": "SP"},
        {"Dh": "D", "Ds": "D", "P": "Y"},
    ],
    ids=str,
)
def test_ways_to_write_moves(read, codes):
    assert plays_as_the_reference(read(recoded(**codes)))


@pytest.mark.parametrize(
    "saved",
    [
        ("\t", "\r", "utf-16"),
        (";", "\r\n", "utf-8-sig"),
        ("|", "\n", "cp1252"),
        (" ", "\n", "utf-8"),
    ],
)
def test_ways_to_save(read, saved):
    assert plays_as_the_reference(read([["Café chart"], [], HEADER, *ROWS], *saved))


def test_ways_to_label_the_dealers_cards(read):
    ace_first = [[row[0], row[10], *row[1:10]] for row in ROWS]
    words = ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    assert plays_as_the_reference(read([["", *range(1, 11)], *ace_first]))
    assert plays_as_the_reference(read([["", *words], *ace_first]))
    assert plays_as_the_reference(read([HEADER[1:], *ROWS]))
    faces = [["", *words, "Jack", "Q", "k"], *(row + row[-1:] * 3 for row in ace_first)]
    assert plays_as_the_reference(read(faces))
    faces[10][-1] = "S"
    with pytest.raises(FileError, match="conflicts"):
        read(faces)


def test_sections_ranges_and_tables_side_by_side(read):
    bare = list(relabelled(soft="{n}", pair="{card}"))
    hard = [
        ["5-8", *bare[1][1:]],
        *bare[5:9],
        ["13 – 16", *bare[9][1:]],
        ["17 or more", *bare[13][1:]],
    ]
    tables = [
        [[title, *HEADER[1:]], *rows]
        for title, rows in (("Hard totals", hard), ("Soft", bare[18:26]), ("Pairs", bare[26:]))
    ]
    assert plays_as_the_reference(read([row for table in tables for row in table]))
    padded = [table + [[""] * 11] * 11 for table in tables]
    assert plays_as_the_reference(
        read([[*a, "", *b, "", *c] for a, b, c in zip(*padded, strict=False)])
    )


def test_one_cell_a_line_with_a_column_for_the_kind(read):
    lines = [[code, up, kind, n] for kind, n, up, code in LISTED]
    assert plays_as_the_reference(read([["move", "dealer", "kind", "total"], *lines]))


def test_the_header_says_which_of_two_columns_holds_the_moves(read):
    lines = [[f"{kind} {n}", up, code[-1].upper(), 1, code] for kind, n, up, code in LISTED]
    assert plays_as_the_reference(read([["hand", "up", "fallback", "decks", "action"], *lines]))
    with pytest.raises(FileError, match="columns 3 and 5 could each hold the moves"):
        read([["hand", "up", "book", "decks", "mine"], *lines])


def test_one_cell_a_line_with_flags_and_pairs_as_totals(read):
    totals = {"A": 12, "T": 20, **{str(n): 2 * n for n in range(2, 10)}}
    lines = [
        [totals[n] if kind == "pair" else n, up, kind == "soft" or n == "A", kind == "pair", code]
        for kind, n, up, code in LISTED
    ]
    assert plays_as_the_reference(read([["total", "up", "is_soft", "is_pair", "move"], *lines]))


def sections(*titles):
    bare = list(relabelled(soft="{n}", pair="{card}"))
    parts = (bare[:18], bare[18:26], bare[26:])
    return [[[title, *HEADER[1:]], *rows] for title, rows in zip(titles, parts, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        [row for table in sections("Hard (no ace)", "## Soft", "PAIRS (DAS)") for row in table],
        [row for table in sections("Hard", "Soft", "Pairs") for row in zip(*table, strict=True)],
        [["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))],
        [["Hit", "H"], ["Surrender", "R"], HEADER, *ROWS],
        [["Decks", 6], ["Surrender", "Late"], HEADER, *ROWS, ["H17", "No"]],
        [HEADER, *ROWS, ["Insurance", *"N" * 10], ["Key:", "H", "Hit", "S", "Stand", "D", "Dbl"]],
    ],
    ids=["headings", "turned sections", "numbered", "a key", "rules", "insurance"],
)
def test_what_stands_around_the_tables(read, rows):
    assert plays_as_the_reference(read(rows))


def test_a_cell_is_looked_up_as_it_is_written():
    chart = read_chart(REFERENCE)
    assert [chart[16, 10], chart[11, 6], chart["A7", "K"], chart["8,8", "A"]] == [
        "H",
        "Dh",
        "H",
        "P",
    ]
    with pytest.raises(InputError, match="not a cell"):
        chart["hard 30", 2]


@pytest.mark.slow
def test_surrender_and_conditional_splits(read):
    assert [
        read(edited("hard_16", 9, code))["hard_16", 10] for code in ("R", "Sr", "Uh", "Rs")
    ] == ["Rh", "Rh", "Rh", "Rs"]
    assert (
        read(edited("hard_17", 10, "R"))["hard_17", 1],
        read(edited("pair_8", 10, "R"))["pair_8", 1],
    ) == ("Rs", "Rp")
    chart = read(edited("pair_4", 4, "Ph"))
    assert not evaluate(chart).differences
    left = {
        (d.hand, d.up, d.move) for d in evaluate(chart, Rules(double_after_split=False)).differences
    }
    assert ("pair_4", 6, Action.SPLIT) in left
    assert ("pair_4", 5, Action.SPLIT) not in left


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER, *ROWS, ["12", *"S" * 10]], "conflicts with its duplicate"),
        (edited("hard_12", 3, ""), "row 10, column 4: the cell is empty"),
        (edited("hard_12", 3, "P"), "not a pair"),
        ([HEADER, *ROWS[:8], [*ROWS[8], "H"], *ROWS[9:]], "more moves than the header"),
        ([HEADER, *ROWS, ["16/3", "", "R"]], "not a hand"),
        (edited("pair_2", 0, "2-Feb"), "dates"),
        (edited("hard_12", 0, "10,2"), "not a hand"),
        ([HEADER, *ROWS[:-10]], "missing a row or cell for pair"),
        (recoded(H="0", S="1", Dh="2", Ds="2", P="3"), "digits make no sense"),
        (recoded(H="1", S="0", Dh="3", Ds="3", P="2"), "not a pair"),
        (recoded(S="St", P="S"), "stand or split"),
        (recoded(P="S"), "stand or split"),
        ([HEADER, *ROWS, ["Surrender"], [16, 9, 10, "A"]], "cannot be read from a list"),
        ([HEADER, *ROWS, ["Surrender"], ["15 vs 10"]], "cannot be read from a list"),
        ([HEADER, *ROWS, ["Insurance", *"N" * 9, "Y"]], "cannot take insurance"),
        ([["Pairs", *HEADER[1:]], ["16", *"H" * 10]], "under a 'pair' heading"),
        ([], "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_guesses_are_refused(read, rows, message):
    with pytest.raises(FileError, match=message):
        read(rows)


@pytest.mark.parametrize(
    "table",
    [
        [
            ["Surrender", *HEADER[1:]],
            [16, *[""] * 7, "SUR", "SUR", "SUR"],
            [15, *"-" * 8, "R", "-"],
        ],
        [["When to surrender?"], HEADER, [16, *"NNNNNNNYYY"], [15, *"NNNNNNNNYN"]],
        [["Surrender", 9, 10, "A"], [16, "R", "R", "R"], [15, "", "R"]],
    ],
)
def test_a_table_of_surrenders_is_laid_over_the_rest(read, table):
    plain = read([HEADER, *ROWS])
    chart = read([HEADER, *ROWS[:-10], ["Pairs"], *ROWS[-10:], [], *table])
    changed = [code for code, old in zip(chart.codes, plain.codes, strict=True) if code != old]
    cells = [chart["hard_16", 9], chart["hard_16", 10], chart["hard_16", 1], chart["hard_15", 10]]
    assert changed == cells == ["Rh"] * 4
    assert read([*table, [], HEADER, *ROWS]) == chart


def test_charts_typed_by_hand(read, tmp_path):
    legend = [["H", "Hit"], ["P", "Split"], ["R", "Surrender"]]
    headed = [["Hard totals", *HEADER[1:]], *relabelled(soft="A-{other}")]
    assert plays_as_the_reference(read([*legend, *headed, *legend]))
    wordy = [headed[0], *relabelled("hard {n}", "soft {n}", "pair {card}")]
    for separator, rows in ((" ", wordy), (",", [HEADER, *relabelled(soft="A,{other}")])):
        (tmp_path / "typed.txt").write_text("\n".join(separator.join(row) for row in rows))
        assert plays_as_the_reference(read_chart(tmp_path / "typed.txt"))


def test_pairs_are_not_needed_where_nothing_splits(read):
    assert read([HEADER, *ROWS[:-10]], rules=Rules.preset("hit-stand"))["pair_8", 10] == "H"


@pytest.mark.slow
@given(st.randoms(use_true_random=False))
def test_a_written_chart_reads_back_the_same(tmp_path, rng):
    plain = ["H", "S", "Dh", "Ds", "Rh", "Rs"]
    chart = Chart.of(lambda row, up: rng.choice(plain + ["P", "Rp", "Ph"] * bool(ROW_PAIR[row])))
    (tmp_path / "chart.csv").write_text(chart.as_csv())
    assert read_chart(tmp_path / "chart.csv") == chart
