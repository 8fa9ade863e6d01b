"""`bj course`."""

from typing import Annotated

import typer

from bj_agents.cli.options import Changes, PlanFile, RulesName, Seed, flag, given_plan, named_rules
from bj_agents.cli.play import NoProgress, System, progress_to_keep
from bj_env.counting import load_system
from bj_env.text.parsing import parse_seed


def course(
    step: Annotated[
        str | None,
        typer.Argument(metavar="[STEP]", help="Open this lesson, such as soft or true-count."),
    ] = None,
    test: Annotated[bool, flag("--test", "Go straight to the test of STEP, or the next.")] = False,
    plan_file: PlanFile = None,
    system: System = None,
    no_progress: NoProgress = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Climb from hard totals to counting: each step has a lesson, a drill and a test.

    Without --rules, the game is the one that you last practised.

    \b
    Examples:
      bj course --rules vegas
      bj course pairs --test
    """
    plan = given_plan(plan_file, rules=rules_name, set=changes, system=system)
    named = plan.rules if plan else named_rules(rules_name, changes)
    from bj_agents.plans import plan_of_system
    from bj_agents.terminal.course import run_course
    from bj_agents.trainer.coach import coach_of_plan, coach_of_system
    from bj_agents.trainer.ladder import Ladder, Next
    from bj_agents.trainer.standing import last_practised

    kept = progress_to_keep(no_progress)
    rules = named or last_practised(list(kept.answers()) if kept else [])
    if plan is not None:
        coach = coach_of_plan(plan, "off")
    else:
        coach = coach_of_system(plan_of_system(load_system(system or "hi-lo"), rules), "off")
    ladder = Ladder(coach, kept, parse_seed(seed))
    chosen = ladder.step(step) if step else ladder.next().step
    run_course(ladder, Next("test" if test else "lesson", chosen, "") if step or test else None)
