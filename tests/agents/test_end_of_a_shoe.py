"""What a game shows when a shoe ends, and when it is left in the middle of a round."""

import pytest

from bj_agents.plans import plan_of_system
from bj_agents.trainer.coach import basic_coach, coach_of_system
from bj_agents.trainer.game import Game, Setup, Step
from bj_agents.web.states import game_state, review_state
from bj_env import Rules
from bj_env.counting import load_system
from bj_env.rules.actions import Action
from bj_env.table import Shuffled


@pytest.mark.parametrize("hands", [1, 7])
def test_the_count_is_of_the_cards_shown_down_to_the_last_round_of_a_shoe(hands):
    rules = Rules.preset("single-deck").replace(penetration=0.9)
    coach = coach_of_system(plan_of_system(load_system("hi-lo"), rules), "off", judges_bets=False)
    game = Game(Setup(rules=rules, coach=coach, seed=2, bet=1, hands=hands, counting="show"))
    running = shoes = 0
    while shoes < 20:
        while game.step == Step.MOVE:
            game.move(game.turn.advice.move)
        if any(isinstance(each, Shuffled) for each in game.events):
            running = 0
        held = [game.view.dealer, *(hand for seat in game.view.seats for hand in seat.hands)]
        values = [card.value for hand in held for card in hand.cards]
        running += sum((2 <= value <= 6) - (value in (1, 10)) for value in values)
        state = game_state(game)
        assert int(state["count"].split()[2].rstrip(",")) == running
        game.go_on()
        assert ("The cut card is out" in state["notice"]) == (game.step == Step.ANOTHER_SHOE)
        if game.step == Step.ANOTHER_SHOE:
            shoes += 1
            game.another_shoe(is_wanted=True)


@pytest.mark.parametrize("tries", [1, 2])
def test_a_wrong_move_is_listed_once_though_its_round_is_called_off(tries):
    game = Game(Setup(rules=Rules(), coach=basic_coach(Rules(), "warn"), cards="T 6 7 T 2", bet=1))
    for _ in range(tries):
        game.move(Action.HIT)
    game.leave()
    [listed] = review_state(game)["mistakes"]
    assert (listed["verdict"], listed["wasCalledOff"]) == ("You chose hit; stand was right", True)
