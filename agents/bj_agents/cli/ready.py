"""`bj ready`."""

import dataclasses
from typing import Annotated

from bj_agents.cli.options import (
    Changes,
    Json,
    PlanFile,
    RulesName,
    Seed,
    Whole,
    chosen_rules,
    flag,
    given_plan,
    whole_option,
)
from bj_agents.cli.output import say, say_json, say_wrapped
from bj_agents.cli.play import NoProgress, progress_to_keep
from bj_env.errors import InputError
from bj_env.text.parsing import parse_seed


def ready(
    plan_file: PlanFile = None,
    shoes: Annotated[Whole, whole_option("--shoes", "With --plan.  [default: 3]")] = None,
    only_verdict: Annotated[bool, flag("--verdict", "Play nothing: judge the kept tests.")] = False,
    no_progress: NoProgress = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Am I ready? Take a silent test on real shoes, and get a verdict.

    \b
    Examples:
      bj ready --rules vegas
      bj ready --plan trip.toml --shoes 5
    """
    plan = given_plan(plan_file, rules=rules_name, set=changes)
    rules = plan.rules if plan else chosen_rules(rules_name, changes)
    if as_json and not only_verdict:
        raise InputError("A test is played on the screen. For JSON, add --verdict.")
    if only_verdict and (no_progress or shoes or seed is not None):
        raise InputError("--verdict deals no cards. Leave out --shoes, --seed and --no-progress.")
    from bj_agents.readiness import Readiness
    from bj_agents.terminal.game import play_game
    from bj_agents.trainer.progress import Progress

    if only_verdict:
        verdict = Readiness(rules, plan, Progress()).verdict()
    else:
        readiness = Readiness(rules, plan, progress_to_keep(no_progress))
        setup = readiness.setup(parse_seed(seed), shoes)
        say_wrapped(" ".join(readiness.about()))
        game = play_game(setup)
        say("")
        verdict = readiness.verdict(game)
    if as_json:
        say_json(dataclasses.asdict(verdict) if verdict else {"answer": None})
    elif verdict is None:
        say(f"No round of a test has been played {'by this plan' if plan else 'at this table'}.")
    else:
        say_wrapped(*verdict.sentences())
