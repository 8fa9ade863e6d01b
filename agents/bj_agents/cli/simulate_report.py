"""How `bj simulate` says what it found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bj_agents.cli.output import (
    LEARNT_LUCK_FREE,
    WITHHELD,
    about_luck,
    illegal_note,
    say,
    say_table,
    say_wrapped,
)
from bj_agents.cli.simulate_answers import Answers, Asked
from bj_env.text.output import counted, interval, number, printable, short_count
from bj_env.text.parsing import currency_in

if TYPE_CHECKING:
    from bj_agents.plans import Plan
    from bj_env.simulation import Result, SweepRow, Trips

_RAREST_SHOWN = 0.002  # counts that come up less often are in the JSON only


def say_answers(agent: str, result: "Result", figures: Answers, asked: Asked) -> None:
    sat_out = f", {result.played:,} played" if result.played < result.rounds else ""
    say(f"{agent} on {result.rules}; seed {result.seed}")
    if figures["learnt_luck_free"]:
        say(f"It {LEARNT_LUCK_FREE}.")
    if "ramp" in figures:
        say(f"Its bets, by count: {_bets(figures)}")
        say_wrapped(*figures["ramp_notes"])
    if "leave_minutes" in figures:
        say(f"Each move to a new shoe takes {figures['leave_minutes']:g} minutes, which count.")
    sizes = f"{counted(result.rounds, 'round')}{sat_out}, {counted(result.shoes, 'shoe')}"
    say(f"{sizes}; ± is a 95% interval")
    if result.precision_reached is False:
        say("That is short of the precision asked for.")
    say_wrapped(about_luck(result.luck_note))
    _say_figures(result, figures, asked)
    if result.illegal_choices:
        say("", f"It {illegal_note(result.illegal_choices)}.")
    say("")
    say_wrapped(*_verdict(result, figures.get("bankroll_needed"), asked))
    _say_hours(figures, asked)
    if "by_count" in figures:
        say_by_count(result)
    if "ruin" in figures and "ramps" not in figures:
        say("")
        _say_ruin(figures["ruin"], figures["rounds_per_hour"], asked)
    if "ramps" in figures:
        _say_ramps(figures["ramps"], asked)


def say_recommendation(
    title: str, plan: "Plan", has_indices: bool, figures: Answers, asked: Asked
) -> None:
    """One screen. `plan` has the recommended ramp, if there is one."""
    from bj_agents.sheets import ROUNDED, habits_in_words, ramp_lines

    system = plan.system
    best = figures["recommended"]
    company = f"With {counted(asked.others, 'other')}" if asked.others else "Alone"
    pace = (best or figures)["rounds_per_hour"]
    say_wrapped(f"{title} on {plan.rules}; seed {figures['seed']}")
    habits = [f"{company}, at {pace:g} rounds an hour."]
    if has_indices:
        habits.append(f"It plays {len(system.indices)} indices.")
    if not system.imbalance:
        decks = "exact" if system.deck_estimate == "exact" else f"to a {system.deck_estimate} deck"
        habits.append(f"The true count is {ROUNDED[system.rounding]}, with the decks left {decks}.")
    say_wrapped(" ".join([*habits, *habits_in_words(plan)]))
    say("")
    if best is None:
        _say_what_would_do(figures["what_would_do"], asked)
        return
    aim = "the highest SCORE"
    if asked.bankroll:
        aim = (
            f"the most that {asked.money(f'{asked.bankroll:,.0f}')} wins at a risk of "
            f"{100 * asked.risk:.3g}%"
        )
    if (best["ev"] or 0) > 0:
        say_wrapped(f"Recommended: {aim}, within a spread of {asked.spread}")
    else:
        say_wrapped(
            f"No ramp within a spread of {asked.spread} was shown to win. Try a wider spread or "
            "a better game. If you play here, bet the minimum:"
        )
    say(*(f"  {line}" for line in ramp_lines(plan)), f"  {_bets(best)}", "")
    say(
        f"Win an hour   {_hourly(best, asked)} (95% interval); SCORE "
        f"{number(best['score'], 1, sign='')}"
    )
    if "ruin" in figures:
        _say_ruin(figures["ruin"], pace, asked)
    else:
        say_wrapped(f"Bankroll      {_risk_in_words(best, asked)}")
    _say_hours(best, asked)


def _say_what_would_do(remedy: Answers, asked: Asked) -> None:
    bankroll = asked.bankroll or 0
    say_wrapped(
        f"A bankroll of {asked.money(f'{bankroll:,.0f}')} is too small for this table: no "
        "ramp within "
        f"a spread of {asked.spread} was shown to keep the risk to {100 * asked.risk:.3g}%."
    )
    say("")
    if needed := remedy["bankroll"]:
        more = asked.money(f"{max(needed - bankroll, 0):,.0f}")
        say(f"{asked.money(f'{needed:,.0f}')} would do, which is {more} more.")
    else:
        say_wrapped("No bankroll would do: no such ramp was shown to win. Try a wider spread.")
    if plan := remedy["sitting_out"]:
        risk = _small_percent(plan["risk_of_ruin"])
        say_wrapped(
            f"Or sit out the bad counts. That wins {_hourly(plan, asked)} an hour, at a "
            f"risk of {risk}%:"
        )
        say(f"  {_bets(plan)}")
    else:
        say("Sitting out the bad counts would not be enough.")


def _hourly(figures: Answers, asked: Asked) -> str:
    return asked.money(interval(figures["win_per_hour"], figures["win_per_hour_margin"], 2))


def _bets(figures: Answers) -> str:
    """As it can be pasted into a shell, which would swallow a bare $."""
    ramp = figures["ramp_in_chips"]
    return f"--ramp='{ramp}'" if currency_in(ramp) else f"--ramp={ramp}"


def _say_ramps(ramps: Answers, asked: Asked) -> None:
    risk = f"{100 * asked.risk:.3g}%"
    bankroll = asked.money(f"{asked.bankroll or 0:,.0f}")
    aims = {
        "best_score": "For the highest SCORE",
        "kelly": "For the fastest growth (Kelly)",
        "for_bankroll": f"Recommended: the most that {bankroll} can win at a risk of {risk}",
    }
    for name, plan in ramps.items():
        if plan is None:
            continue
        say("")
        hourly = _hourly(plan, asked)
        figures = f"EV {plan['ev']:+.4f}, SD {number(plan['sd'], 2, sign='')}"
        say_wrapped(f"{aims[name]}, within a spread of {plan['spread']}:")
        say(f"  {_bets(plan)}")
        say(f"  {hourly} an hour; {figures}, SCORE {number(plan['score'], 1, sign='')}")
        say(f"  {_risk_in_words(plan, asked)}")
    say("", "Each ramp was played, with all of this player's habits, on shoes of its own.")


def _risk_in_words(plan: Answers, asked: Asked) -> str:
    parts = []
    if plan["risk_of_ruin"] is not None:
        parts.append(f"risk of ruin {_small_percent(plan['risk_of_ruin'])}%")
    if plan["bankroll_needed"] is not None:
        needed = asked.money(f"{plan['bankroll_needed']:,.0f}")
        parts.append(f"{needed} for a risk of {100 * asked.risk:.3g}%")
    return "; ".join(parts) or "not shown to win, so no bankroll is known to be safe"


def _say_hours(figures: Answers, asked: Asked) -> None:
    rows = [
        [
            f"  {each['hours']:,g}",
            f"{each['behind']:.0%}",
            asked.money(f"{each['low']:+,.0f} to {each['high']:+,.0f}"),
        ]
        for each in figures["after_hours"]
    ]
    if rows:
        say("")
        say_table(["  After hours", "Behind", "95% of results, if never short"], rows)


def _say_figures(result: "Result", figures: Answers, asked: Asked) -> None:
    shares = "/".join(number(figures[key], 1, 100, "") for key in ("won", "pushed", "lost"))
    rows = [
        ["EV per round", result.shown("ev", 5), "minimum bets"],
        ["EV per 100 rounds", result.shown("ev_per_100", 3), "minimum bets"],
        ["EV per chip bet", result.shown("ev_per_chip", 3, 100), "%"],
        ["Edge at a flat bet", result.shown("flat_ev", 3, 100), "%"],
        ["SCORE", result.shown("score", 1, sign=""), ""],
        ["N0", result.shown("n0", 0, sign=""), "" if result.n0 is None else "rounds"],
    ]
    hourly = interval(figures["win_per_hour"], figures["win_per_hour_margin"], 2)
    pace = f"at {figures['rounds_per_hour']:g} rounds an hour"
    rows.append(
        [
            "Win an hour",
            *((asked.money(hourly), pace) if asked.currency else (hourly, f"chips, {pace}")),
        ]
    )
    if figures["n0_hours"] is not None:
        hours = interval(figures["n0_hours"], figures["n0_hours_margin"], 0, sign="")
        rows.append(["N0 in hours", hours, "until the win equals one SD"])
    if result.luck_free:
        rows += [
            ["", "", ""],
            ["Real chips won per round", result.raw.shown("ev", 5), "minimum bets"],
        ]
    rows += [
        ["SD per round", result.shown("sd", 3, sign=""), "minimum bets"],
        ["Average bet", number(figures["average_bet"], 2, sign=""), "minimum bets"],
        ["Won/pushed/lost", shares, "%"],
    ]
    say("")
    say_table([], rows, left=(0, 2))
    if any(row[1].endswith("?") for row in rows):
        say(WITHHELD)


def _verdict(result: "Result", bankroll: float | None, asked: Asked) -> list[str]:
    verdict = {
        "unknown": "Too few rounds to tell whether this player wins or loses in the long run.",
        "loses": "This player loses in the long run, whatever the bankroll.",
        "wins": "This player wins in the long run: it beats the game.",
    }[result.verdict]
    if bankroll is not None:
        needed = asked.money(f"{bankroll:,.0f}")
        verdict += f" For a {100 * asked.risk:.3g}% risk of ever being ruined, it needs {needed}."
    if not result.follows_results:
        return [verdict]
    return [
        verdict,
        "Its bets follow its wins and losses. That cannot change the edge on a chip (see the edge "
        "at a flat bet), so larger bets only multiply it. Many small wins can hide a rare huge "
        "loss, and no formula gives a safe bankroll. Only trips, with --bankroll, can show how "
        "often it goes broke.",
    ]


def say_by_count(result: "Result") -> None:
    rows = [
        [f"{row.count:+d}", f"{row.frequency:.2%}", interval(row.edge, row.margin, 2, 100)]
        for row in result.by_count
        if row.frequency >= _RAREST_SHOWN
    ]
    say("")
    say_table(["Count", "Frequency", "Edge, %"], rows, left=())
    say(*_about_the_tails(result))


def _about_the_tails(result: "Result") -> list[str]:
    rest = sum(row.frequency for row in result.by_count if row.frequency < _RAREST_SHOWN)
    return (
        [f"Rarer counts, with {rest:.2%} of the rounds, are left out; --json has them."]
        if rest
        else []
    )


def _say_ruin(ruin: Answers, pace: float, asked: Asked) -> None:
    bankroll = asked.money(f"{ruin['bankroll']:,.0f}")
    if ruin["ever"] is not None:
        ever = _small_percent(ruin["ever"])
        say(f"Risk of ruin  {ever}%, of ever losing {bankroll} if you play on: plan by this")
    if ruin["trips"]:
        length = f"{ruin['trip_rounds']:,} rounds ({ruin['trip_rounds'] / pace:,.0f} hours)"
        low, high = (100 * end for end in ruin["simulated_interval"])
        by_formula = (
            "" if ruin["ever"] is None else f"; by formula, {_small_percent(ruin['in_a_trip'])}%"
        )
        say(
            (
                f"One trip      {ruin['ruined']:,} of {ruin['trips']:,} trips of only "
                f"{length} lost it all"
            ),
            f"              ({low:.2f}% to {high:.2f}%{by_formula})",
        )


def _small_percent(probability: float) -> str:
    return "under 0.01" if probability < 0.0001 else f"{100 * probability:.2f}"


def draw(
    agent: str,
    result: "Result",
    trips: "Trips | None",
    edge_path: str | None,
    bankroll_path: str | None,
    *,
    overwrite: bool,
) -> None:
    from bj_env.render import plots

    title = printable(f"{agent} on {result.rules}")
    if edge_path:
        shown = [row for row in result.by_count if row.frequency >= _RAREST_SHOWN and row.margin]
        counts = [row.count for row in shown]
        shares = [row.frequency for row in shown]
        edges = [row.edge or 0 for row in shown]
        margins = [row.margin or 0 for row in shown]
        kind = "luck-free" if result.luck_free else "real chips"
        plot = plots.edge_by_count(
            counts,
            edges,
            margins,
            shares,
            "\n".join([f"{title} ({kind})", *_about_the_tails(result)]),
        )
        plots.save(plot, edge_path, overwrite=overwrite)
    if bankroll_path and trips and trips.trips:
        fan = plots.bankroll_fan(trips.path_rounds, trips.paths * result.rules.min_bet, title)
        plots.save(fan, bankroll_path, overwrite=overwrite)


def say_sweep(
    agent: str, swept: Sequence["SweepRow"], figures: Sequence[Answers], asked: Asked, seed: int
) -> None:
    about = f"seed {seed}; EV in minimum bets per 100 rounds; ± is a 95% interval"
    say(f"{agent}; {about}" if agent else about, "")
    rows = []
    rows_by_note = dict[str, list[str]]()
    for place, row in enumerate(swept, 1):
        rows_by_note.setdefault(row.result.luck_note, []).append(str(place))
        rows.append(
            [
                str(place),
                *map(str, row.changes.values()),
                row.result.shown("ev_per_100", 3),
                row.result.shown("score", 1, sign=""),
                short_count(row.result.rounds),
                " ".join(str(other + 1) for other in row.differs_from) or "none",
            ]
        )
    varied = swept[0].changes if swept else ()
    header = ["Row", *varied, "EV", "SCORE", "Rounds", "Really differs from"]
    say_table(header, rows, left=(len(header) - 1,))
    if asked.spread or asked.bankroll:
        for each in figures:
            hourly = asked.money(interval(each["win_per_hour"], each["win_per_hour_margin"], 2))
            risks = _risk_in_words({"risk_of_ruin": None, "bankroll_needed": None} | each, asked)
            say("", f"{each['row']}: {hourly} an hour; {risks}")
            if "ramp" in each:
                say(f"   its ramp: {_bets(each)}")
    say("")
    for note, places in rows_by_note.items():
        which = f"Rows {' '.join(places)}: " if len(rows_by_note) > 1 else ""
        say_wrapped(which + about_luck(note))
    say_wrapped(
        "The last column lists the rows whose EV differs by more than chance explains (Holm, 5%)."
    )
