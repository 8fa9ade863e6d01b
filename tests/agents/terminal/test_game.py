import csv
import json
import re

import pytest

from bj_agents.trainer.recording import read_recording
from bj_env.rules import PRESETS


@pytest.mark.slow
def test_with_a_count_the_coach_goes_by_it(bj):
    command = "play --rules single-deck --bet 10 --rounds 2 --coach comment --cards"
    cards = "2 2 3 3 4 5 4 6 2 T A 6 9"
    keys = "h h s y s"
    told = bj(command, cards, "--count", "show", keys=keys).out
    assert ("Insurance for 5?" in told, "not insure" in told) == (True, False)
    assert "you chose insure; decline was right" in bj(command, cards, keys=keys).out


def test_a_hint_says_why(bj):
    told = " ".join(bj("play --bet 1 --rounds 1 --cards", "T 6 6 9", keys="? s").out.split())
    assert "The dealer busts 42% of the time; a card would bust you 61%" in told
    assert "Right decisions 0 of 1 (0%); 1 needed a hint" in told


def test_agents_moves_are_named(bj):
    shown = bj("watch dealer --rounds 1 --cards", "T 6 6 9 5", keys="_ _").out
    assert "dealer chooses hit, which costs 26.8% of the bet. EV in bets: stand" in shown
    shared = bj("play --bet 1 --rounds 1 --with basic --cards", "T 5 6 T 6 9 9", keys="s").out
    assert "(double)" in shared


WIN = "T 9 T T "
LOSE = "T T 9 T "
BLACKJACK = "A 6 K 5 "
STIFF = "T 6 6 T "


@pytest.fixture
def play(bj):
    def play(cards, keys, flags=""):
        run = bj(f"play --seed 1 {flags} --cards", cards, keys=keys)
        assert run.status == 0, run.err
        return run.out

    return play


def test_it_opens_on_an_empty_table_and_enter_repeats_the_bet(play):
    shown = play(BLACKJACK * 2, "5 _")
    assert shown.index("Chips 1,000") < shown.index("Your bet") < shown.index("╭")
    assert (
        shown.index("Chips 1,007.5\n") < shown.index("Enter for 5") < shown.index("Chips 1,015\n")
    )


def test_the_table_shows_cards_totals_and_legal_moves_only(play):
    shown = play("As 9d 7h Kc", "", "--bet 10")
    for part in ("»You: soft 18«", "Dealer shows 9", "▚▚▚", "Bet 10", "Chips 990", "307 cards"):
        assert part in shown
    assert "[h] hit  [s] stand  [d] double  [?] hint  [q] quit" in shown
    assert ("♣" in shown, "Your bet" in shown, "\x1b" in shown) == (False, False, False)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("ten", "whole number"),
        ("_", "no bet to repeat"),
        ("0", "minimum bet is 1"),
        ("-5", "whole number"),
        ("2.5", "whole number"),
        ("1001", "only 1,000 chips"),
    ],
)
def test_a_bad_bet_gets_a_message_and_another_try(play, answer, message):
    shown = play(BLACKJACK, f"{answer} 10")
    assert shown.index(message) < shown.index("won 15")


@pytest.mark.parametrize("keys", ["p d s", "3 2 0", "SPLIT double Stand"])
def test_keys_digits_and_words_and_a_line_for_each_split_hand(play, keys):
    shown = play("8 6 8 T 3 9 T 4", keys, "--bet 10")
    assert "»Hand 2: 18«" in shown
    assert " Hand 1: 20 against 20: push\n Hand 2: 18 against 20: lost 10\n" in shown


def test_wrong_keys_and_unaffordable_moves_say_why(play):
    shown = play("8 6 8 T", "x p r y", "--bet 10 --chips 15")
    for message in (
        "'x' is not a move",
        "Cannot split: you have too few chips",
        "Cannot surrender: this game",
        "'y' is not a move",
    ):
        assert message in shown
    assert "[p]" not in shown


def test_yes_and_no(play):
    assert "Insurance won 10" in play("T A 9 K", "y y", "--bet 10 --rules vegas")
    assert "Insurance for 5?  [y] yes  [n] no" in play("T A 9 7", "n s", "--bet 10 --rules vegas")
    shown = play("T T 2 T 8", "y n", "--bet 10 --rules hit-stand")
    assert ("Hit?  [y] yes" in shown, "20 against 20: push" in shown) == (True, True)


def test_the_coach_warns_and_the_same_key_plays_it_anyway(play):
    shown = play(STIFF + "5 T", "h h", "--bet 10")
    assert "says stand on hard 16 v 6. You chose hit: it costs 26.8%" in shown
    assert "21 against a bust" in shown
    heeded = play(STIFF + "T", "h s", "--bet 10")
    assert "16 against a bust" in heeded
    assert "Right decisions  0 of 1" in heeded


def test_other_coaches_and_advisors(play):
    commented = play(STIFF + "5 T", "h", "--bet 10 --coach comment")
    assert commented.index("won 10") < commented.index("says stand")
    assert "says" not in play(STIFF + "5 T", "h", "--bet 10 --coach off")
    assert "dealer says hit. EV in bets: stand -0.158, hit -0.425, double" in play(
        STIFF, "hint", "--bet 10 --advisor dealer"
    )
    assert "says hit." in play(
        "6 6 5 T", "?", "--bet 10 --chips 10"
    )  # never the double it cannot afford


@pytest.mark.parametrize(
    ("cards", "keys", "flags", "reason"),
    [
        (STIFF, "q", "--bet 10", "You left the table. The unfinished round is called off."),
        (STIFF, "exit", "", "You left the table."),
        (LOSE, "s", "--bet 10 --chips 15", "5 cannot cover a bet of 10"),
        (LOSE, "1000 s", "", "0 cannot cover a bet of 1"),
        (WIN, "s", "--bet 1 --chips 999999", "1,000,000 chips: past 999,999"),
        (
            WIN,
            "s n",
            "--bet 1 --set penetration=0.01",
            "This shoe: 1 round, won 1, pushed 0, lost 0; net +1.\nYou stopped",
        ),
        (
            WIN * 2,
            "s what y s",
            "--bet 1 --set penetration=0.01 --shoes 2",
            "2 shoes, and that was the last",
        ),
    ],
)
def test_the_game_says_why_it_ends(play, cards, keys, flags, reason):
    shown = play(cards, keys, flags)
    assert shown.index(reason) < shown.rindex("Rounds  ")


def test_the_statistics(play):
    shown = play(
        BLACKJACK + LOSE + "T T T T " + STIFF + "T", "s s h", "--bet 10 --coach off --rounds 4"
    )
    assert re.sub(r"(?<=[T6])[shdc]\b", "", shown).endswith(
        "Rounds           4: won 1, pushed 1, lost 2\n"
        "Blackjacks       1\n"
        "Net              -5 chips\n"
        "Chips            995\n"
        "Right decisions  2 of 3 (67%)\n"
        "EV given up      6.70% of a bet a round\n"
        "Luck             not known: some cards were stacked\n"
        "\nMistakes, by round\n"
        "   4. T 6 v 6 (hard 16)\n"
        "      you chose hit; stand was right. Cost: 26.8% of the bet (2.68 chips)\n"
    )


def test_check_deck(bj):
    shown = bj("play --check-deck").out
    ranks = [
        line.replace("│", " ").split() for line in shown.splitlines() if "K" in line and "│" in line
    ]
    ascending = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
    assert ranks == [ascending, ascending, ascending[::-1], ascending[::-1]]
    assert "complete: 312 cards" in shown


def test_company(play):
    shown = play(
        "T T T T T 9 T T 9 8 T T",
        "10 20 5 5 s s s s",
        "--players Ann [b]Bob --hands 2 --with basic",
    )
    assert shown.index("Ann, your bet") < shown.index("[b]Bob, your bet")
    standings = [line.split()[1:3] for line in shown.partition("Standings\n")[2].splitlines()]
    assert standings == [["Ann", "+30"], ["basic", "+1"], ["[b]Bob", "-5"]]


def test_the_count_is_shown_or_quizzed(play):
    assert "Running count +3, true count +0" in play("2 5 3 T", "", "--bet 1 --count show")
    shown = play(WIN * 6, "s s s many -9 s s s 0", "--bet 1 --count quiz")
    assert "Running count" not in shown
    for part in (
        "not a number",
        "Right: the running count was -9",
        "No: the running count was -18",
        "1 of 2 right",
    ):
        assert part in shown


def test_nothing_is_stored_unless_asked(play, tmp_path):
    play(WIN, "10 s")
    assert not list(tmp_path.iterdir())


def test_the_game_writes_the_same_logs_as_the_simulator(play, tmp_path):
    play("8 6 8 T 3 9 T 5 " + BLACKJACK, "p d s", "--bet 10 --log logs --rounds 2")
    assert (tmp_path / "logs" / "hand_data.csv").read_text().splitlines()[1:] == [
        "0,6,11,2,loss,draw,low,False,True,pair 8,random,0,0,10,-20,0",
        "1,6,18,0,loss,draw,low,False,True,pair 8,random,0,0,10,-10,0",
        "2,6,soft 21,,win,stand,low,False,False,0,random,0,1,10,15,0",
    ]
    (shoe,) = csv.DictReader((tmp_path / "logs" / "shoe_data.csv").read_text().splitlines())
    expected = {
        "total_hands": "3",
        "rounds": "2",
        "num_of_splits": "1",
        "dealer_drew_21": "2",
        "dealer_avg_hand": "11",
        "doubles_won_pct": "0",
        "wagered": "20",
        "net": "-15",
    }
    assert {key: shoe[key] for key in expected} == expected


def test_a_recording_puts_the_first_choice_on_the_leaderboard(play, bj):
    play(STIFF + "T " + "6 6 5 T 9 T", "h s ? h h s", "--rules vegas --bet 10 --record me.jsonl")
    me, basic, dealer = bj("benchmark me.jsonl basic dealer --json").json["agents"]
    costs = (
        bj("advise --rules vegas --json --dealer 6 --hand", "T 6").json["ev"],
        bj("advise --rules vegas --json --dealer 6 --hand", "6 5").json["ev"],
    )
    assert me["regret"] == pytest.approx(
        (costs[0]["stand"] - costs[0]["hit"] + costs[1]["double"] - costs[1]["hit"]) / 2
    )
    assert (me["net"], basic["net"], dealer["net"], me["rounds"]) == (20, 30, 0, 2)
    assert "hint for 1 of 3" in me["note"]
    assert bj("benchmark me.jsonl basic").out.startswith("vegas; on the recorded cards")
    assert "other rules" in bj("benchmark me.jsonl --rules six-deck").refusal
    assert "other rules" in bj("play --record me.jsonl").refusal


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "company", ["--chips 90", "--hands 2 --players A B --with hi-lo --chips 150"]
)
def test_any_game_replays_from_its_recording(bj, tmp_path, preset, company):
    keys = "p y d h n r s s " * 25
    bj(
        f"play --rules {preset} --seed 2 --bet 10 --coach off --record me.jsonl {company}",
        keys=keys,
    )
    rounds = read_recording("me.jsonl")
    assert "".join(each.as_line() for each in rounds) == (tmp_path / "me.jsonl").read_text()
    people = bj("benchmark me.jsonl hi-lo --json").json["agents"][:-1]
    assert sum(person["net"] for person in people) == sum(s.net for r in rounds for s in r.seats)


def test_a_torn_last_line_still_opens_and_other_damage_is_named(play, bj, tmp_path):
    file = tmp_path / "me.jsonl"
    play(WIN * 2, "s s", "--bet 1 --rounds 2 --record me.jsonl")
    file.write_bytes(file.read_bytes()[:-40])
    assert len(read_recording(file)) == 1
    play(LOSE, "s", "--bet 1 --rounds 1 --record me.jsonl")
    assert [each.seats[0].net for each in read_recording(file)] == [1, -1]
    file.write_text(file.read_text().replace('"net": -1', '"net": 1'))
    assert "round 2" in bj("benchmark me.jsonl").refusal
    file.write_text("my notes")
    assert "line 1" in bj("play --record me.jsonl").refusal
    assert file.read_text() == "my notes"


def test_faultless_rounds_do_not_pass_for_an_exact_regret(play, bj):
    play(WIN * 2, "s s", "--bet 1 --rounds 2 --record me.jsonl")
    me, basic = bj("benchmark me.jsonl basic --json").json["agents"]
    assert (me["regret"], me["regret_se"], basic["regret_se"]) == (0, None, None)
    assert "0.00 ± ?" in bj("benchmark me.jsonl basic").out


def test_a_live_benchmark(bj):
    run = bj("benchmark human basic --rounds 5 --seed 1 --json", keys="s " * 9)
    human, basic = json.loads(run.out)["agents"]
    assert (human["name"], human["rounds"], basic["rounds"]) == ("human", 5, 5)
    assert human["regret"] > basic["regret"]


def test_a_charlie_at_the_terminal_and_in_a_recording(bj):
    command = "play --set charlie=5 --rounds 1 --record me.jsonl --cards"
    shown = " ".join(bj(command, "2 6 3 T 4 3 2", keys="10 h h s h").out.split())
    assert "5 cards without a bust win" in shown
    assert "says hit on hard 12 with 4 cards v 6" in shown
    assert "14, Charlie: won 10" in shown
    assert bj("benchmark me.jsonl basic --json").json["agents"][1]["net"] == 10


@pytest.mark.slow
def test_the_coach_judges_bets_and_the_quiz_asks_for_the_true_count(bj):
    command = (
        "play --set decks=1 --set min_bet=5 --coach off --judge-bets --count true-quiz --cards"
    )
    run = bj(
        command, "2 5 3 6 6  4 5 2 6 6  T 9 T T", keys="10 s 5 s 60 s 9 q"
    )  # it starts with an edge
    assert "You bet 5. At a count of +5, the system bets 60." in run.out
    assert "Right: the true count was +9 (running +7)." in run.out
    assert "Right bets       2 of 3" in run.out


def test_several_hands_are_named_and_not_counted_as_rounds(bj):
    shown = bj(
        "play --hands 3 --rounds 2 --coach off --cards", "T " * 16, keys="1 2 3 s s s " * 2
    ).out
    assert "Your bet on hand 2 of 3" in shown
    assert "Rounds           2, with 6 hands: won 0, pushed 6" in shown


def test_insuring_a_blackjack_is_even_money(bj):
    assert "Even money" in bj("play --rules vegas --bet 10 --cards", "A A K 9", keys="y").out
    assert "Even money" not in bj("play --rules vegas --bet 10 --cards", "9 A K 9", keys="y").out


def test_a_full_table_shows_every_card_of_a_split(bj):
    cards = "T T T T T T 8 6  T T T T T T 8 T  3 9 8 2 4 K 5"
    shown = bj("play --bet 1 --rounds 1 --with" + " basic" * 6, "--cards", cards, keys="s").out
    assert "839 (20) | 824 (14) | 8K (18)" in shown
