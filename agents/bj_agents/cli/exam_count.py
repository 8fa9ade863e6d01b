"""`bj exam` on a log of the counting task: the model, beside counters on the same shoes."""

import dataclasses
import warnings
from typing import Any

from bj_agents.cli.output import say, say_table, say_wrapped
from bj_agents.loading import load_agent
from bj_env.errors import OtherRulesWarning
from bj_env.language.count_logs import Sitting
from bj_env.language.counting import VERSION, game
from bj_env.language.counting_score import CountScore, score_bets
from bj_env.simulation.intervals import FEWEST_SAMPLES
from bj_env.text.output import counted, interval, number, printable

_BASELINES = ("hi-lo", "recurrent")


def as_json(name: str, sitting: Sitting) -> dict[str, Any]:
    baselines = {other: dataclasses.asdict(each) for other, each in _baselines(sitting).items()}
    return {"name": name, "version": VERSION, **sitting.figures(), "baselines": baselines}


def show(name: str, sitting: Sitting) -> None:
    own = score_bets(sitting.played)
    others = {f"({other})": each for other, each in _baselines(sitting).items()}
    rows = [
        [
            bettor,
            interval(each.score, each.margin, 2, sign=""),
            interval(each.chasing, each.chasing_margin, 2),
        ]
        for bettor, each in ({name: own} | others).items()
    ]
    size = f"{counted(own.shoes, 'shoe')}, {counted(own.rounds, 'round')}"
    say(f"Counting task, version {VERSION}: {size}.", "")
    say_table(["Model", "Score", "Chips more after a loss"], rows)
    say("")
    say_wrapped(
        "The smallest bet throughout scores 0, and the key's bets 1. Bets after a loss are set "
        f"against others at the same edge. A 95% interval needs {FEWEST_SAMPLES} shoes. "
        "recurrent was trained on six decks."
    )
    say("")
    say_wrapped(
        f"{printable(name)}: asked twice in {sitting.asked_twice:.1%} of rounds; no bet in "
        f"{own.unusable:.1%}, scored as the worst; {counted(sitting.errors, 'shoe')} left out for "
        "the provider's errors."
    )
    if sitting.errors:
        least, most = (number(bound, 2, sign="") for bound in sitting.score_bounds)
        say_wrapped(
            f"Its missing bets could put its score anywhere from {least} to {most}. Ask for those "
            "shoes again."
        )


def _baselines(sitting: Sitting) -> dict[str, CountScore]:
    with warnings.catch_warnings(action="ignore", category=OtherRulesWarning):  # `show` says it
        players = {name: load_agent(name, game()) for name in _BASELINES}
    return {
        name: score_bets((shoe, shoe.bets_of(player)) for shoe, _ in sitting.played)
        for name, player in players.items()
    }
