"""Bytes into text, and text into numbers and settings."""

import tracemalloc

import pytest
from helpers import DATA

from bj_env import InputError, Rules, load_rules
from bj_env.errors import FileError
from bj_env.text.files import read_journal, read_text
from bj_env.text.parsing import parse_number, split_list


def peak_memory(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", ["min_bet = €25\n", "−1", "£", "a – b\n", "K♠ 6♦", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_is_read_as_it_was_saved(tmp_path, text, encoding):
    content = text.encode(encoding, "replace")
    (tmp_path / "file").write_bytes(content)
    assert read_text(tmp_path / "file", 100) == content.decode(encoding)


def test_half_a_character_at_the_end_spoils_no_other_line(tmp_path):
    (tmp_path / "log").write_bytes("K♠ 6♦\nA♠".encode()[:-1])
    assert read_text(tmp_path / "log", 100, may_be_torn=True).startswith("K♠ 6♦\nA")


def test_a_journal_keeps_the_lines_round_a_torn_one(tmp_path):
    (tmp_path / "journal").write_bytes(b'{"a": 1}\0\0\n{"a": \0\0\0\n\n{"a": 3}')
    assert list(read_journal(tmp_path / "journal", 100)) == [{"a": 1}, {"a": 3}]


def test_reading_reserves_no_more_than_it_needs(tmp_path):
    (tmp_path / "file").write_text("short")
    read_text(tmp_path / "file", 100)  # so that all is imported
    assert peak_memory(lambda: read_text(tmp_path / "file", 2**30)) < 2**22


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("euros.toml", Rules.preset("vegas", min_bet=25)),
        ("payout_shorthand.toml", Rules(blackjack_payout=1.2, hit_soft_17=True)),
        ("nls.toml", Rules(hit_soft_17=True, surrender="none")),
    ],
)
def test_rules_as_people_write_them(name, rules):
    assert load_rules(DATA / "as_saved" / name) == rules


def test_odds_are_shorthand_in_a_flag_too(bj):
    assert "blackjack_payout = 1.2" in bj("rules vegas --set 6:5 --set NLS").out


@pytest.mark.parametrize("part", ["a", ' "a" ', "'a'", '"\\""', "“a”"])
def test_a_key_of_very_many_parts_is_refused(tmp_path, part):
    (tmp_path / "rules.toml").write_text("\n" + ".".join([part] * 16_000) + " = 1", "utf-8")
    with pytest.raises(FileError, match="line 2: a key has at most 8 dotted parts"):
        load_rules(tmp_path / "rules.toml")


@pytest.mark.parametrize("text", ["1,000", "1.000", "12,500"])
def test_a_number_that_could_mean_two_things_is_refused(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_number(text, "It", 1, 10**6)


def test_a_number_with_one_possible_meaning_is_taken():
    assert [parse_number(text, "It", 0, 3) for text in ("1,500", "0,750")] == [1.5, 0.75]


@pytest.mark.parametrize(
    ("text", "items"),
    [("10,100", ["10", "100"]), ("1,2,100", ["1", "2", "100"]), ("0,5; 1", ["0,5", "1"])],
)
def test_lists(text, items):
    assert split_list(text, "It") == items


@pytest.mark.parametrize(
    "flags",
    [
        "--hours 1,000",
        "--hours 2,500",
        "--hours 10,100,1,000",
        "--rounds-per-hour 1,000",
        "--vary min_bet=1,000",
        "--agent hi-lo --ramp 25,100,1,000",
    ],
)
def test_a_comma_in_a_flag_is_never_guessed_at(bj, flags):
    assert "ambiguous" in bj(f"simulate --rounds 100 {flags}").refusal
