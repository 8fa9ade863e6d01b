"""What a notebook shows."""

import gymnasium as gym
import pytest

from bj_agents import load_agent
from bj_agents.benchmark import benchmark
from bj_env import Table, evaluate, simulate, solve
from bj_env.language import grade, questions

NAME = "<script>alert(1)</script>"


def dealt():
    table = Table(cards="T 6 6 9")
    table.bet(5)
    return table


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "in_the_page"),
    [
        (solve, "Basic strategy"),
        (lambda: solve().chart, "soft 18"),
        (lambda: evaluate(load_agent("random")), "Regret"),
        (lambda: evaluate(load_agent("dealer")).mistakes, "the costliest"),
        (lambda: simulate(load_agent("hi-lo"), rounds=5000, seed=1), "SCORE"),
        (lambda: benchmark({NAME: load_agent("basic")}, rounds=99), "&lt;script&gt;"),
        (lambda: grade(questions(count=3), [NAME] * 3), "&lt;script&gt;"),
        (lambda: dealt().view(), "Moves: stand, hit, double"),
        (dealt, "??"),
    ],
)
def test_it_has_a_short_repr_and_a_page(make, in_the_page):
    shown = make()
    assert len(repr(shown)) < 400
    assert " at 0x" not in repr(shown)
    assert in_the_page in shown._repr_html_()
    assert NAME not in shown._repr_html_()


@pytest.mark.slow
def test_by_default_the_leaderboard_plays_to_a_useful_precision():
    for each in benchmark(
        {name: load_agent(name) for name in ("basic", "hi-lo")}, seed=1
    ).standings:
        assert each.margins["ev"] <= max(0.0002, 0.05 * abs(each.ev))
        assert (each.rounds < 2_000_000, each.note) == (True, "")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["policy", "value", "outcomes"])
def test_a_plot_draws_itself_without_pyplot(kind):
    graded = evaluate(lambda obs: obs[0] < 20, gym.make("Blackjack/Classic-v0"))
    assert graded.plot(kind)._repr_png_().startswith(b"\x89PNG")
