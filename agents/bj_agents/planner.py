"""Makes a counter's plan, by the study that `bj simulate` shows."""

import math

from bj_agents.plans import Plan, parse_setting
from bj_agents.scripted import Habits
from bj_agents.seats import Request, parse_spread, seat_of
from bj_agents.studies import Run, study
from bj_env import limits
from bj_env.counting import CountingSystem
from bj_env.errors import InputError
from bj_env.rules import RulesLike, load_rules
from bj_env.simulation.runner import Progress
from bj_env.text.files import StrPath
from bj_env.text.parsing import currency_in, parse_money, parse_seed, parse_whole


def make_plan(
    rules: RulesLike | None = None,
    system: Plan | CountingSystem | StrPath = "hi-lo",
    *,
    spread: int | str | None = None,
    bankroll: float | str | None = None,
    risk: float | str | None = None,
    chip: float | str | None = None,
    currency: str | None = None,
    others: int | None = None,
    rounds_per_hour: float | None = None,
    indices: int | None = None,
    no_split_tens: bool = False,
    ramp: object = None,
    sit_out_below: int | None = None,
    two_hands_from: int | None = None,
    leave_below: int | None = None,
    leave_minutes: float | None = None,
    deck_estimate: str | None = None,
    rounding: str | None = None,
    ace_side_count: float | None = None,
    rounds: int | None = None,
    shoes: int | None = None,
    precision: float | None = None,
    raw: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Make the plan that `bj simulate --save-plan` would save, with its forecast.

    If no ramp is safe for the bankroll, it tries sitting out, leaving and playing two hands. The
    plan then has the safe habit that wins most.

    Args:
        rules: The table. By default `six-deck`, or a plan's own.
        system: A counting system, its name or its file; or a plan to start from.
        spread: Fit a ramp from 1 to this many minimum bets. Without it, the ramp stays as it is.
        bankroll: In chips, or as money: "$20,000". A fitted ramp wins the most that is safe for
            it. Without it, a fitted ramp has the highest SCORE.
        risk: The risk of ruin to accept. By default 0.05.
        chip: The step of fitted bets.
        currency: A sign or a code. By default, the sign in `bankroll`, `ramp` or `chip`.
        others: Basic players at the table. A plan that sits out has at least one.
        rounds_per_hour: By default, it follows the hands in play.
        indices: Play only this many, which are worth most.
        no_split_tens: Leave out the indices for splitting tens.
        ramp: As for `load_agent`.
        sit_out_below: As for `load_agent`.
        two_hands_from: As for `load_agent`.
        leave_below: As for `load_agent`.
        leave_minutes: The time that a walk to a new shoe takes. By default 6.
        deck_estimate: As for `load_agent`.
        rounding: As for `load_agent`.
        ace_side_count: As for `load_agent`.
        rounds: In each simulation. By default 10 million.
        shoes: As for `simulate`.
        precision: As for `simulate`.
        raw: As for `simulate`.
        seed: The same seed makes the same plan.
        workers: As for `simulate`.
        scheduler: As for `simulate`.
        progress: Is called with the share that is done, which rises to 1.

    Returns:
        The plan.

    Raises:
        InputError: An argument is out of range, the player has no counting system, or nothing is
            safe for the bankroll. The message then says how much would do.
    """
    typed_sign = currency_in(str(bankroll), str(ramp), str(chip))
    request = Request(
        habits=Habits(
            ramp=ramp,
            sit_out_below=sit_out_below,
            two_hands_from=two_hands_from,
            leave_below=leave_below,
            deck_estimate=deck_estimate,
            rounding=rounding,
            ace_side_count=ace_side_count,
        ),
        leave_minutes=parse_setting("leave_minutes", leave_minutes),
        indices=None if indices is None else parse_whole(indices, "indices", 0, limits.ROUNDS),
        splits_tens=not no_split_tens,
        others=parse_setting("others", others),
        rounds_per_hour=parse_setting("rounds_per_hour", rounds_per_hour),
        bankroll=parse_setting("bankroll", bankroll),
        risk=parse_setting("risk", risk),
        currency=parse_setting("currency", currency) or typed_sign,
        spread=None if spread is None else parse_spread(spread, "spread"),
        chip=None if chip is None else math.ceil(parse_money(chip, "chip", 1, limits.BET)),
    )
    run = Run(
        seed=parse_seed(seed),
        rounds=rounds,
        shoes=shoes,
        precision=precision,
        raw=raw,
        workers=workers,
        scheduler=scheduler,
    )
    seat = seat_of(system, None if rules is None else load_rules(rules), request)
    if seat.plan is None:
        raise InputError("A plan needs a counting system, such as hi-lo.")
    found = study(seat, request, run, progress=progress)
    if found.interrupted:
        raise KeyboardInterrupt
    if plan := found.chosen and found.chosen.plan:
        return plan
    needed = found.shortfall.bankroll if found.shortfall else None
    remedy = f"{seat.plan.money(needed)} would do." if needed else "Try a wider spread."
    raise InputError(
        f"No ramp or habit was shown to keep the risk to {100 * seat.risk:.3g}% with a bankroll "
        f"of {seat.plan.money(seat.bankroll or 0)}. {remedy}"
    )
