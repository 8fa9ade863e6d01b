"""The first hands, the places and the glossary, in the trainer and through a pipe."""

import runpy

import pytest
from helpers import ROOT

from bj_agents.trainer.first_hands import HANDS, FirstHands
from bj_agents.trainer.glossary import TERMS, terms_called
from bj_agents.trainer.places import PLACES, six_to_five_warning
from bj_env.render.text import placard
from bj_env.rules import PRESETS, Rules
from bj_env.rules.actions import Action


def test_the_first_hands_teach_basic_strategy_and_end_as_they_say():
    hands = FirstHands()
    endings = []
    while not hands.is_over:
        while hands.turn:
            assert hands.taught == hands.turn.advice.move
            hands.choose(hands.taught)
        seat = hands.view.seats[0]
        endings.append(([hand.total for hand in seat.hands], hands.view.dealer.total, seat.net))
        hands.go_on()
    assert endings == [
        ([19], 17, 10),
        ([20], 20, 0),
        ([23], 19, -10),
        ([13], 25, 10),
        ([19], 18, 10),
        ([21], 17, 15),
        ([20], 18, 20),
        ([18, 19], 17, 20),
        ([16], 20, -5),
        ([20], 18, 10),
    ]
    assert {move for hand in HANDS for move, _ in hand.moves} == set(Action) - {Action.INSURE}


def test_bj_learn_corrects_other_moves_and_says_what_next(bj):
    taught = " ".join(move.word for hand in HANDS for move, _ in hand.moves)
    told = " ".join(bj("learn", keys=f"h p x ? {taught}").out.split())
    assert "You could hit, but here it is better to stand." in told
    assert "Cannot split: the hand is not two cards of equal value." in told
    assert "How blackjack is played" in told
    assert "You have now made every move" in told
    assert "What next? bj course" in told
    assert "--rules european Europe" in told
    assert "\\n" not in told
    assert "You have now made every move" not in bj("learn", keys="s q").out


@pytest.mark.parametrize(
    ("command", "keys"),
    [("play", "?"), ("play --bet 1 --seed 1", "? ?"), ("drill true-count", "?")],
)
def test_a_question_mark_explains_the_game_at_any_prompt(bj, command, keys):
    told = bj(command, keys=f"{keys} ?das").out
    assert "How blackjack is played" in told
    assert "DAS: Double after split" in told
    assert "whole number" not in told


def test_a_term_is_looked_up_in_any_case_or_the_nearest_is_named(bj):
    assert bj("learn TRUE count").out.startswith("True count: The running count divided")
    assert len(bj("learn score").out.splitlines()) == 3
    assert "surrender" in bj("learn surender").refusal


def test_all_the_shorthand_on_a_table_is_explained():
    shorthand = {word for name in PLACES for word in placard(Rules.preset(name))[1:]}
    assert all(len(terms_called(word)) == 1 for word in shorthand)


def test_no_word_stands_for_two_terms():
    words = [word.lower() for term in TERMS.values() for word in term.words]
    assert len(words) == len(set(words))


def test_the_docs_have_the_installed_glossary():
    script = runpy.run_path(ROOT / "scripts" / "write_glossary.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["glossary_page"]()


def test_only_presets_for_research_are_no_place():
    assert set(PRESETS) ^ set(PLACES) == {
        "no-hole-card",
        "wild-dealer",
        "hit-stand",
        "sutton-barto",
    }


def test_six_to_five_costs_three_tenths_of_each_blackjack_that_is_paid():
    own = 2 * 24 * 96 / (312 * 311)
    dealers_too = 2 * 23 * 95 / (310 * 309)
    assert f"${100 * 0.3 * own * (1 - dealers_too):.2f}" in six_to_five_warning(Rules())
