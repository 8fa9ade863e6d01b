import time
from typing import Annotated

import typer

from bj_agents.cli.options import (
    Changes,
    Force,
    Json,
    RulesName,
    Seed,
    Text,
    Texts,
    chosen_rules,
    flag,
    option,
)
from bj_agents.cli.output import INTERRUPTED, LEARNT_LUCK_FREE, progress_bar, remark, say, say_json
from bj_env.text.output import interval
from bj_env.text.parsing import name_key
from bj_env.text.settings import split_assignment

_LISTED_MISTAKES = 5


def train(
    learner: Annotated[
        str, typer.Argument(metavar="tabular|ppo|dqn|counter|recurrent|least-squares")
    ],
    out: Annotated[Text, option("--out", "FILE", "[default: LEARNER.safetensors]")] = None,
    env: Annotated[
        str,
        option("--env", "NAME", "round, shoe, bankroll, count-easy, count-medium or count-hard."),
    ] = "round",
    steps: Annotated[
        Text, option("--steps", "N", "Env steps; rounds for tabular and counter.")
    ] = None,
    options: Annotated[
        Texts, option("--option", "KEY=VALUE", "Change a setting. Repeatable.")
    ] = None,
    resume: Annotated[bool, flag("--resume", "Go on from the last checkpoint.")] = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a player from rewards alone, and grade it exactly.

    \b
    Example:
      bj train tabular --rules vegas --seed 1 --out vegas.safetensors
    """
    out = out or f"{name_key(learner)}.safetensors"
    settings = dict(map(split_assignment, options or ())) | (
        {} if steps is None else {"steps": steps}
    )
    from bj_agents import training
    from bj_agents.training.settings import checked_names, game_of

    learner, env = checked_names(learner, env)
    rules = chosen_rules(rules_name, changes, game_of(env))
    only_bets = (learner in ("recurrent", "least-squares") and env != "count-hard") or (
        learner,
        env,
    ) == (
        "tabular",
        "bankroll",
    )
    measure = "mean reward" if only_bets else "exact regret"

    try:
        with progress_bar(f"{learner}: starting") as show:
            outcome = training.train(
                learner,
                out,
                rules,
                env=env,
                seed=seed,
                settings=settings,
                resume=resume,
                overwrite=force,
                progress=lambda share, regret: show(share, f"{learner}: {measure} {regret:.4%}"),
            )
    except KeyboardInterrupt:
        remark("stopped. To go on from the last checkpoint, run the same command with --resume.")
        raise typer.Exit(INTERRUPTED) from None

    result = outcome.result
    episodes = outcome.episodes
    play = outcome.play
    reward = outcome.trained.settings.get("reward", "chips")
    if as_json:
        about = {
            "file": out,
            "command": outcome.trained.command,
            "reward": reward,
            "cpu_seconds": time.process_time(),
        }
        regrets = {"regret": outcome.regret, "fresh_shoe_regret": play.regret}
        if outcome.bets:
            regrets |= {"exact_return": outcome.bets.ev, "regret": outcome.bets.regret}
        say_json((result.as_dict() if result else {}) | regrets | episodes | about)
        return
    if reward == "luck-free":
        say(f"It {LEARNT_LUCK_FREE}.")
    say(f"From a fresh shoe: exact EV {play.ev:+.4%} of a bet, regret {play.regret:.4%}.")
    say(*(f"  {mistake}" for mistake in play.mistakes[:_LISTED_MISTAKES]))
    if result is not None:
        kind = "luck-free " if result.luck_free else ""
        figures = f"{kind}SCORE {result.shown('score', 1)}, {result.shown('ev', 4)}"
        say(f"On {result.rounds:,} fresh rounds: {figures} minimum bets a round.")
        if result.normalised is not None:
            say(f"Normalised score: {result.shown('normalised', 3, sign='')}.")
    if bets := outcome.bets:
        say(f"An episode returns exactly {bets.ev:.4f}; the best is {bets.ev + bets.regret:.4f}.")
    if episodes:
        mean = interval(episodes["episode_return"], episodes["episode_return_margin"], 3)
        say(f"On {episodes['episodes']:,} fresh episodes: mean return {mean}.")
    say(f"Saved {out}. Its pictures and logs are in {outcome.folder}.")
