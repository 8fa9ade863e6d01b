import dataclasses
import math

import numpy as np
import pytest
from helpers import ORIGINAL, any_rules, rules_of
from hypothesis import given

from bj_env import Rules, load_rules
from bj_env.errors import CardError, InputError, RulesError
from bj_env.rules import PRESETS, rules_as_toml
from bj_env.rules.cards import parse_values


def test_a_table_is_named_by_its_rules(bj):
    assert str(Rules(decks=8)) == "8 decks, 3:2, S17, DAS"
    assert str(Rules.preset("vegas", min_bet=15)) == "vegas, min_bet=15"
    assert (
        "BLACKJACK  6 decks, 6:5, H17, DAS, LS"
        in bj("play --rules vegas --set blackjack_payout=6:5").out
    )


@pytest.mark.parametrize(
    "text",
    [
        "ENHC\nES10\nOBO\nH17",
        "H17, ENHC, ES10, OBO  # as the casino lists them",
        'rules = "enhc es10 obo h17"',
        "enhc = yes\nsurrender = ES10\ndealer_blackjack_takes = OBO\nS17 = no",
        "dealer_peeks = ENHC\nES10 = true\nOBO = true\nhit_soft_17 = H17",
    ],
)
def test_a_rules_file_may_say_what_people_say(text, tmp_path, bj):
    (tmp_path / "rules.toml").write_text(text)
    meant = rules_of({"rules": f"{ORIGINAL} surrender=early-ten hit_soft_17=1 reveal_hole_card=1"})
    assert load_rules(tmp_path / "rules.toml") == meant
    assert bj("rules --json --set ENHC --set ES10,OBO --set H17=yes").json == meant.as_dict()


def test_rules_that_make_no_sense_get_the_remedy():
    with pytest.raises(RulesError, match=r"dealer_peeks=false.*dealer_blackjack_takes=original"):
        Rules(surrender="ES10")
    for change in ({"charlie": 4}, {"charlie": True}, {"obo": False}, {"ls": True, "es": True}):
        with pytest.raises(RulesError):
            Rules().replace(**change)


def test_rules_describe_themselves(bj):
    assert Rules.preset("macau").describe() == (
        "6 decks, shuffled for every round. The dealer stands on soft 17 and does not peek. His "
        "blackjack takes every bet. Blackjack pays 3 to 2. Double on any total, with two cards, "
        "also after a split. Split to 4 hands; split aces get one card each and may not split "
        "again. Early surrender, but not against an ace. Insurance pays 2 to 1."
    )
    listed = " ".join(bj("rules").out.split())
    assert all(Rules.preset(name).describe()[:60] in listed for name in PRESETS)
    assert rules_as_toml(Rules.preset("online")).startswith(
        "# 8 decks, shuffled once 50% is dealt."
    )
    assert np.unique([Rules.preset(name).describe() for name in PRESETS]).size == len(PRESETS)


@pytest.mark.parametrize(
    ("key", "texts", "value"),
    [
        ("decks", ["inf", "INF", "infinite"], math.inf),
        ("decks", ["2", "2.0", " 2 "], 2),
        ("hit_soft_17", ["yes", "TRUE", "On", "1"], True),
        ("blackjack_payout", ["6:5", "6/5", "1,2", "6 to 5", "1.20", "120%"], 1.2),
        ("penetration", ["75%", "0,75", ".75", "3/4", "75 %"], 0.75),
        (
            "penetration",
            [
                "0.5-0.8",
                "0.5,0.8",
                "(0.5, 0.8)",
                "50%-80%",
                "50-80%",
                "0,5-0,8",
                "0.5:0.8",
                "0.5..0.8",
                "0.5 to 0.8",
                "[50%, 80%]",
                "50%,80%",
            ],
            (0.5, 0.8),
        ),
        (
            "dealer_draws",
            ["16:0.2,17:0.5", "16:0,2,17:0,5", "17: 50%; 16: 20%"],
            {16: 0.2, 17: 0.5},
        ),
        ("double_on", ["9-11", "9 - 11", "9–11", "9, 10, 11"], "9-11"),
        ("shuffle", ["python", "Random"], "random"),
        ("shuffle", ["Riffle-Clumpy"], "riffle_clumpy"),
        ("max_bet", ["1,000", "1e3", "1 000"], 1000),
        ("max_bet", ["none", "None"], None),
    ],
)
def test_values_read_alike_in_python_files_and_flags(key, texts, value, tmp_path, bj):
    expected = Rules(**{key: value})
    for text in texts:
        (tmp_path / "mine.toml").write_text(
            f"{key.upper().replace('_', '-')} = {text}  # a note\r\n", "utf-8-sig"
        )
        assert Rules(**{key: text}) == load_rules(tmp_path / "mine.toml") == expected, text
        assert bj("rules --json --set", f"{key}={text}").json == expected.as_dict()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("decks", value) for value in (0, 9, 2.5, math.nan, -math.inf)],
        *[("penetration", value) for value in (75, -0.1, math.nan, [0.8, 0.5], "0,1")],
        *[("blackjack_payout", value) for value in (0.5, "2:3", "4:3", "3:0", math.nan)],
        *[("dealer_draws", value) for value in ("15:1", "16:2", "16", "16:1,16:0")],
        ("max_hands", 5),
        ("insurance", "maybe"),
        ("surrender", "early"),
        ("min_bet", 0),
        ("max_bet", "1.000"),
    ],
)
def test_bad_values_are_refused_alike(key, value, tmp_path, bj):
    with pytest.raises(RulesError, match=key) as refusal:
        Rules(**{key: value})
    (tmp_path / "mine.toml").write_text(f"{key} = {value}")
    assert str(refusal.value) in bj("solve --rules mine.toml").refusal
    assert str(refusal.value) in bj("solve --set", f"{key}={value}").refusal


def test_only_true_contradictions_are_refused():
    assert Rules(decks="inf", penetration=0.5, max_hands=1, resplit_aces=True).is_infinite
    for contradiction in ({"min_bet": 5, "max_bet": 2}, {"decks": 2, "shuffle": "riffle_perfect"}):
        with pytest.raises(RulesError):
            Rules(**contradiction)


def test_rules_are_frozen_values_with_readable_names():
    rules = Rules.preset("Wild_Dealer", dealer_draws="17:1")
    assert (rules.dealer_draws, str(rules)) == ({17: 1}, "wild-dealer, dealer_draws=17:1")
    assert len({rules, Rules.preset("wild-dealer", dealer_draws={17: 1})}) == 1
    assert repr(Rules(decks=2)) == "Rules(decks=2)"
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.decks = 2
    with pytest.raises(TypeError):
        rules.dealer_draws[16] = 1


@pytest.mark.slow
@given(any_rules())
def test_written_rules_read_back_the_same(tmp_path, rules):
    (tmp_path / "rules.toml").write_text(rules_as_toml(rules))
    assert load_rules(tmp_path / "rules.toml") == Rules(**rules.as_dict()) == rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deks = 2", "Did you mean 'decks'"),
        ("preset = vegsa", "Did you mean 'vegas'"),
        ("decks = 2\nDecks = 4", "twice"),
        ("decks = 2\ndecks = 4", "twice"),
        ("decks 2", "line 1"),
        ("version = 2\ndecks = 2", "Upgrade"),
        ("# nothing", "no rules"),
        ("#" * 2**21, "larger than 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_faulty_files(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_rules(tmp_path / "mine.toml")


def test_the_rules_command(bj, tmp_path):
    assert all(name in bj("rules").out for name in PRESETS)
    (tmp_path / "mine.toml").write_text(bj("rules vegas --set decks=2").out, "utf-16")
    assert load_rules("mine.toml") == Rules.preset("vegas", decks=2)


def test_cards():
    assert parse_values("T 10,k, K♠ ks;10H  a Q♥\ufe0f 2") == [10, 10, 10, 10, 10, 10, 1, 10, 2]
    for wrong in ("T6", "0", "12", "kx", "♠", "2 " * 417):
        with pytest.raises(CardError):
            parse_values(wrong)
