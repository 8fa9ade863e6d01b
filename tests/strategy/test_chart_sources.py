"""Charts in workbooks, JSON, several files and tables of values, and the text around them."""

import contextlib
import csv
import json
import warnings
import zipfile

import openpyxl
import pytest
from helpers import DATA
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_agents.loading import load_agent
from bj_env import Chart, evaluate, limits, read_chart
from bj_env.errors import FileError, InputError
from bj_env.rules.decisions import ROW_PAIR

pytestmark = pytest.mark.filterwarnings("error:.*speaks of moves")


LAYOUTS = DATA / "charts" / "layouts"
REFERENCE = DATA / "reference" / "chart_six_deck.csv"
CHART = read_chart(REFERENCE)


HEADER, *ROWS = list(csv.reader(REFERENCE.read_text().splitlines()))


THREE = [str(LAYOUTS / "three_files" / f"{name}.csv") for name in ("hard", "soft", "pairs")]
WORDS = {"S": "stand", "H": "hit", "D": "double", "P": "split", "R": "surrender"}


def nested(chart=CHART):
    tables = {}
    for label, codes in chart.as_dict().items():
        kind, number = label.split("_")
        tables.setdefault(kind, {})[number] = codes
    return tables


def cells(chart=CHART):
    return [
        (kind, number, up, code)
        for kind, table in nested(chart).items()
        for number, codes in table.items()
        for up, code in codes.items()
    ]


def values(code):
    ranked = {WORDS[move]: 0.5 - place for place, move in enumerate(code.upper())}
    return dict.fromkeys(WORDS.values(), -2.5) | ranked


def as_cards(kind, number, joint=","):
    if kind == "soft" and number != "12":
        return f"A{joint}{int(number) - 11}"
    return f"{number}{joint}{number}" if kind == "pair" else f"{kind} {number}"


def workbook(chart=CHART, turned=False):
    book = openpyxl.Workbook()
    for kind, table in nested(chart).items():
        rows = [[None, *HEADER[1:]], *([n, *codes.values()] for n, codes in table.items())]
        sheet = book.create_sheet(f"{kind.title()} hands")
        for row in zip(*rows, strict=True) if turned else rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(content, separator=","):
        path = tmp_path / "chart"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        elif isinstance(content, list):
            path.write_text("\n".join(separator.join(map(str, row)) for row in content))
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_chart(path)

    return read


@pytest.mark.parametrize(
    "name",
    [
        "bar_in_labels.csv",
        "chart.json",
        "chart.xlsx",
        "pair_rank_column.csv",
        "q_named_actions.csv",
        "three_files",
        "total_in_brackets.md",
    ],
)
def test_sample_layouts(name):
    assert read_chart(LAYOUTS / name) == CHART


def test_several_files(bj):
    assert read_chart(THREE) == CHART
    for spec in (THREE, ",".join(THREE), LAYOUTS / "three_files"):
        assert not evaluate(load_agent(spec)).differences
    assert bj("chart --csv", *THREE).out == bj("chart --csv", ",".join(THREE)).out == CHART.as_csv()
    with pytest.raises(FileError, match="other files"):
        read_chart(THREE[0])
    with pytest.raises(FileError, match="at most 20 files"):
        read_chart(THREE * 7)
    with pytest.raises(InputError, match="list of files"):
        read_chart([])


def test_the_advice_for_blocks_without_headings_leads_to_the_chart(read):
    path = LAYOUTS / "blocks_without_headings.csv"
    with pytest.raises(FileError, match="add the headings Hard, Soft and Pairs"):
        read_chart(path)
    assert read("Hard\n{}\nSoft\n{}\nPairs\n{}".format(*path.read_text().split("\n\n"))) == CHART


def test_surrenders_in_sentences_are_named():
    with pytest.raises(FileError, match=r"Give up hard 16.*Give up hard 15"):
        read_chart(LAYOUTS / "surrender_in_sentences.md")


@pytest.mark.parametrize(
    "note", ["Stand on 16 vs 10 with three cards", "Double:\n11 vs A", "12 v 3: S"]
)
def test_a_note_that_gives_a_cells_move_is_refused(read, note):
    with pytest.raises(FileError, match=f"{note[-7:]}.*delete the note"):
        read([HEADER, *ROWS, [note]])


@pytest.mark.parametrize("note", ["Always split aces", "No surrender against an ace"])
def test_other_text_about_moves_gets_a_warning(read, note):
    with pytest.warns(UserWarning, match=note[-7:]):
        assert read([HEADER, *ROWS, [note]]) == CHART


def test_notes_beside_the_table_are_refused_too(read):
    book = workbook()
    book["Hard hands"]["B2"].comment = openpyxl.comments.Comment("Double 11 vs A", "me")
    beside = [HEADER, [*ROWS[0], "Double 11 vs A"], *ROWS[1:]]
    for content in (book, beside, json.dumps({**nested(), "notes": ["Double 11 vs A"]})):
        with pytest.raises(FileError, match="Double 11 vs A"):
            read(content)


@pytest.mark.filterwarnings("ignore:.*passed over")
def test_rules_and_keys_get_no_warning(read):
    around = [
        ["6 decks; dealer stands on soft 17; double after split"],
        ["H = Hit"],
        ["S", "Stand"],
    ]
    assert read([*around, HEADER, *ROWS]) == CHART
    assert read(json.dumps({"decks": 6, "key": {"H": "hit", "S": "stand"}, **nested()})) == CHART


@pytest.mark.slow
@pytest.mark.parametrize("joint", [",", "|", "\\", " and ", "x", ";"])
@pytest.mark.parametrize("separator", [",", "|", "\t"])
def test_labels_with_any_separator(read, joint, separator):
    grid = [[as_cards(*row[0].split("_"), joint), *row[1:]] for row in ROWS]
    listed = [[as_cards(kind, n, joint), up, code] for kind, n, up, code in cells()]
    assert read([HEADER, *grid], separator) == CHART
    assert read([["hand", "dealer", "action"], *listed], separator) == CHART


def test_a_total_in_brackets_must_agree():
    assert CHART["18 (A,7)", 3] == CHART["A-7 [8/18]", 3] == CHART["soft 18 (A7)", 3] == "Ds"
    assert CHART["8,8 (16)", 9] == CHART["A,A (12)", 9] == "P"
    with pytest.raises(InputError, match="not a cell"):
        CHART["A,7 (17)", 3]


def test_impossible_totals_are_passed_over(read):
    extra = [("hard", n) for n in (0, 1, 3, 22, 31)] + [("soft", n) for n in (2, 7, 11, 22)]
    grid = [[f"{kind} {n}", *"S" * 9, ""] for kind, n in extra] + [["22", *"S" * 10]]
    listed = [(kind, n, up, "S") for kind, n in extra for up in HEADER[1:]]
    assert read([HEADER, *grid, *ROWS]) == CHART
    assert read([["kind", "total", "dealer", "action"], *listed, *cells()]) == CHART


def test_json_in_other_shapes(read):
    by_dealer = {}
    by_value = {}
    for kind, n, up, code in cells():
        by_dealer.setdefault(up, {}).setdefault(kind, {})[n] = code
        by_value.setdefault(f"{kind} {n}", {})[up] = values(code)
    records = [dict(zip(("type", "hand", "up", "move"), cell, strict=True)) for cell in cells()]
    lists = {row[0]: row[1:] for row in ROWS}
    shapes = (by_dealer, by_value, records, [HEADER, *ROWS], {"dealer": HEADER[1:], "rows": lists})
    flat = {f"{kind}_{n}_vs_{up}": code for kind, n, up, code in cells()}
    rows = [{"hand": hand, "moves": codes} for hand, codes in CHART.as_dict().items()]
    commas = {key.replace("_vs_", ","): code for key, code in flat.items()}
    for shape in (*shapes, flat, commas, rows, {"chart": CHART.as_dict(), "ev": -0.004}):
        assert read(json.dumps(shape)) == CHART
    with pytest.raises(FileError, match="which dealer's card"):
        read(json.dumps(lists))


def test_values_beside_flags(read):
    header = ["total", "dealer", "usable_ace", "can_split", *(f"Q_{w}" for w in WORDS.values())]
    lines = [[n, up, k == "soft", k == "pair", *values(c).values()] for k, n, up, c in cells()]
    assert read([header, *lines]) == CHART


def test_a_folders_other_files_are_named(tmp_path):
    (tmp_path / "chart.csv").write_text(CHART.as_csv())
    (tmp_path / "surrender.pdf").touch()
    with pytest.warns(UserWarning, match="surrender.pdf"):
        assert read_chart(tmp_path) == CHART


def test_values_on_a_line_for_each_move(read):
    lines = [[*cell[:3], *each] for cell in cells() for each in values(cell[3]).items()]
    assert read([["kind", "total", "dealer", "action", "q_value"], *lines]) == CHART


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"hard": {"4": }}', "line 1: not valid JSON"),
        ('{"a": 1, "a": 2}', "two different values"),
        ("[" * 100_000, "nested more than"),
        ('{"a":' * 20 + "1" + "}" * 20, "nested more than"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("hand,dealer,hit,stand\n16,10,0,0", "no one move has the largest value"),
        ("hand,dealer,hit,stand\n16,10,0,high", "'high' is not a number"),
        ([row[:-1] for row in (HEADER, *ROWS)], "the dealer's cards lack A"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_their_cause(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


def test_merged_cells_formulas_and_limits_in_a_workbook(read, tmp_path):
    book = workbook()
    book["Hard hands"].merge_cells("B2:K5")
    assert read(book) == CHART
    book["Soft hands"]["B2"] = "=1+1"
    with pytest.raises(FileError, match="'Soft hands', row 2, column 2: unknown code '=1"):
        read(book)
    with zipfile.ZipFile(tmp_path / "chart", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(limits.WORKBOOK_BYTES))
    with pytest.raises(FileError, match="unpacks to more than 16 MB"):
        read_chart(tmp_path / "chart")


@pytest.mark.slow
@settings(max_examples=10)
@given(st.randoms(use_true_random=False))
def test_any_chart_reads_back_from_each_format(read, rng):
    plain = ["H", "S", "Dh", "Ds", "Rh", "Rs"]
    chart = Chart.of(lambda row, up: rng.choice(plain + ["P", "Rp"] * bool(ROW_PAIR[row])))
    table = [[*cell[:3], *values(cell[3]).values()] for cell in cells(chart)]
    assert read(workbook(chart, turned=rng.random() < 0.5)) == chart
    assert read(json.dumps(nested(chart), sort_keys=rng.random() < 0.5)) == chart
    assert read([["kind", "total", "up", *(f"q_{w}" for w in WORDS.values())], *table]) == chart


@pytest.mark.slow
@settings(max_examples=40)
@given(st.sampled_from(["chart.json", "chart.xlsx", "q_named_actions.csv"]), st.data())
def test_a_damaged_file_is_a_chart_or_a_refusal(read, name, data):
    content = bytearray((LAYOUTS / name).read_bytes())
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.integers(0, 40))] = data.draw(st.binary(max_size=8))
    with contextlib.suppress(FileError), warnings.catch_warnings(action="ignore"):
        assert isinstance(read(bytes(content)), Chart)


WORD = st.sampled_from(["hard", "pairs", "16", "A", "2", "hit", "stand", "action", "dealer", ""])


@given(
    st.recursive(
        WORD | st.floats() | st.none() | st.booleans(),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORD, inner, max_size=4),
    )
)
def test_json_that_is_no_chart_is_refused(read, document):
    with pytest.raises(FileError):
        read(json.dumps(document))
