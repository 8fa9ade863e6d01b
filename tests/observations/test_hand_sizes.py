import gymnasium as gym
import pytest

from bj_agents import load_agent
from bj_env import (
    Action,
    Rules,
    decode_observation,
    describe_observation,
    evaluate,
    simulate,
    solve,
)
from bj_env.errors import OtherRulesWarning


@pytest.mark.parametrize("name", ["Round", "Shoe", "Bankroll"])
@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_under_a_charlie_an_observation_holds_the_number_of_cards(name, observation):
    env = gym.make(f"Blackjack/{name}-v0", rules="online", observation=observation)
    obs, _ = env.reset(options={"cards": "2 6 3 T 2 3 2"})
    if name != "Round":
        assert decode_observation(obs) is None
        obs = env.step(7)[0]
    for cards in (2, 3, 4, 5):
        assert (decode_observation(obs).cards, obs in env.observation_space) == (cards, True)
        last = obs
        obs = env.step(Action.HIT)[0]
    assert describe_observation(last).startswith("hard 12 with 5 cards v 6")


@pytest.mark.parametrize("observation", ["one-hot", "discrete"])
def test_a_policy_over_observations_can_play_a_charlie_perfectly(observation):
    rules = Rules(decks="inf", charlie=5, max_hands=1, double_on="none")
    chart = solve(rules).chart

    def policy(obs):
        hand = decode_observation(obs)
        return int(
            chart[f"{'soft' if hand.soft else 'hard'} {hand.total}", hand.up, hand.cards] == "H"
        )

    assert evaluate(policy, rules, observation=observation).regret < 1e-12


def test_players_made_for_other_games_still_play_a_charlie():
    for name in ("tabular", "ppo", "counter"):
        with pytest.warns(OtherRulesWarning):
            agent = load_agent(name, "online")
        assert simulate(agent, "online", rounds=100_000, seed=1).luck_free.flat_ev > -0.01
    counter = simulate(load_agent("hi-lo", "online"), "online", rounds=1_000_000, seed=1)
    assert counter.luck_free.flat_ev > solve("online").basic_ev - 0.0002
