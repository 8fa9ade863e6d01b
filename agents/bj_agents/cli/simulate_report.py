"""How `bj simulate` says what it found."""

import dataclasses
import re
from collections.abc import Sequence

from bj_agents.cli.output import (
    LEARNT_LUCK_FREE,
    WITHHELD,
    about_luck,
    illegal_note,
    say,
    say_table,
    say_wrapped,
)
from bj_agents.forecasts import Earnings
from bj_agents.plans import Plan
from bj_agents.seats import Seat
from bj_agents.sheets import ROUNDED, habits_in_words, ramp_lines
from bj_agents.studies import Kind, Offer, Shortfall, Study, ramp_notes, walking_minutes
from bj_env.counting import load_system
from bj_env.counting.system import ramp_as_typed
from bj_env.simulation import Result, SweepRow, Trips
from bj_env.text.output import counted, in_money, interval, number, printable, short_count
from bj_env.text.parsing import currency_in

_RAREST_SHOWN = 0.002  # counts that come up less often are in the JSON only

KINDS: dict[Kind, str] = {
    "own": "as given",
    "best_score": "for the highest SCORE",
    "kelly": "for the fastest growth (Kelly)",
    "for_bankroll": "for the most that the bankroll safely wins",
    "least_bankroll": "for the smallest bankroll",
    "sitting_out": "sitting out the bad counts",
    "leaving": "leaving bad shoes",
    "leaving_and_sitting_out": "leaving bad shoes and sitting out",
    "two_hands": "playing two hands at good counts",
}


def say_answers(agent: str, found: Study, hours: Sequence[float], *, by_count: bool) -> None:
    own = found.own
    result = own.earnings.result
    sat_out = f", {result.played:,} played" if result.played < result.rounds else ""
    say(f"{agent} on {result.rules}; seed {result.seed}")
    if own.seat.player.learnt_luck_free:
        say(f"It {LEARNT_LUCK_FREE}.")
    if own.ramp is not None:
        say(f"Its bets, by count: {_bets(own)}")
        say_wrapped(*ramp_notes(own.seat))
    if own.seat.others:
        say(f"It plays {_company(own.seat)}.")
    if (minutes := walking_minutes(own)) is not None:
        say(f"Each move to a new shoe takes {minutes:g} minutes, which count.")
    sizes = f"{counted(result.rounds, 'round')}{sat_out}, {counted(result.shoes, 'shoe')}"
    say(f"{sizes}; ± is a 95% interval")
    if result.precision_reached is False:
        say("That is short of the precision asked for.")
    say_wrapped(about_luck(result.luck_note))
    _say_figures(own.earnings, own.seat)
    if result.illegal_choices:
        say("", f"It {illegal_note(result.illegal_choices)}.")
    say("")
    say_wrapped(*_verdict(result, own.earnings.bankroll_needed, own.seat))
    _say_hours(own, hours)
    if by_count:
        say_by_count(result)
    if found.ramps:
        _say_ramps(found)
    elif found.trips:
        say("")
        _say_ruin(own, found.trips)


def say_recommendation(title: str, found: Study, hours: Sequence[float]) -> None:
    """One screen."""
    best = found.recommended
    offer = best or found.own
    seat = offer.seat
    plan = _shown_plan(offer)
    system = plan.system
    say_wrapped(f"{title} on {plan.rules}; seed {found.own.earnings.result.seed}")
    habits = [
        f"{_company(seat).capitalize()}, at {offer.earnings.rounds_per_hour:g} rounds an hour."
    ]
    if seat.plan:
        habits.append(f"It plays {len(system.indices)} indices.")
    if not system.imbalance:
        decks = "exact" if system.deck_estimate == "exact" else f"to a {system.deck_estimate} deck"
        habits.append(f"The true count is {ROUNDED[system.rounding]}, with the decks left {decks}.")
    say_wrapped(" ".join([*habits, *habits_in_words(plan)]))
    say("")
    if found.shortfall is not None:
        _say_what_would_do(found, found.shortfall)
        return
    aim = "the highest SCORE"
    if seat.bankroll:
        aim = f"the most that {_chips(seat.bankroll, seat)} wins at a risk of {_accepted(seat)}"
    if (offer.earnings.result.ev or 0) > 0:
        say_wrapped(f"Recommended: {aim}, within a spread of {found.spread}")
    else:
        say_wrapped(
            f"No ramp within a spread of {found.spread} was shown to win. Try a wider spread or "
            "a better game. If you play here, bet the minimum:"
        )
    say(*(f"  {line}" for line in ramp_lines(plan)), f"  {_bets(offer)}", "")
    score = number(offer.earnings.result.score, 1, sign="")
    say(f"Win an hour   {_hourly(offer)} (95% interval); SCORE {score}")
    if found.trips:
        _say_ruin(offer, found.trips)
    else:
        say_wrapped(f"Bankroll      {_risk_in_words(offer)}")
    _say_hours(offer, hours)


def _shown_plan(offer: Offer) -> Plan:
    """A player without a system of its own gets its ramp by Hi-Lo's count."""
    seat = offer.seat
    if seat.plan:
        return seat.plan
    system = load_system("hi-lo")
    system = dataclasses.replace(system, ramp=offer.ramp or system.ramp)
    return Plan(rules=seat.rules, system=system, currency=seat.currency)


def _say_what_would_do(found: Study, shortfall: Shortfall) -> None:
    seat = found.own.seat
    say_wrapped(
        f"A bankroll of {_chips(seat.bankroll or 0, seat)} is too small for this table: no ramp "
        f"within a spread of {found.spread} was shown to keep the risk to {_accepted(seat)}."
    )
    say("")
    say_wrapped(_more_money(shortfall, seat))
    for kind, offer in shortfall.remedies.items():
        if offer is None:
            say(f"{KINDS[kind].capitalize()} would not be enough.")
            continue
        risk = _small_percent(offer.earnings.risk or 0)
        say_wrapped(
            f"{KINDS[kind].capitalize()} would do. {_company(offer.seat).capitalize()}, that "
            f"wins {_hourly(offer)} an hour, at a risk of {risk}%:"
        )
        say(f"  {_flags(offer)}")
    if shortfall.best and seat.plan:
        say("")
        say_wrapped(f"The best is {KINDS[shortfall.best.kind]}, which --save-plan saves.")


def _more_money(shortfall: Shortfall, seat: Seat) -> str:
    if not shortfall.bankroll:
        return "No bankroll would do: no such ramp was shown to win. Try a wider spread."
    more = max(shortfall.bankroll - (seat.bankroll or 0), 0)
    return f"{_chips(shortfall.bankroll, seat)} would do, which is {_chips(more, seat)} more."


def _money(amount: str, seat: Seat) -> str:
    """An amount of chips, as the user would write it."""
    if not seat.currency:
        return f"{amount} chips"
    return re.sub(r"[0-9][0-9,.]*", lambda found: in_money(found[0], seat.currency), amount)


def _chips(amount: float, seat: Seat) -> str:
    return _money(f"{amount:,.0f}", seat)


def _accepted(seat: Seat) -> str:
    return f"{100 * seat.risk:.3g}%"


def _company(seat: Seat) -> str:
    return f"with {counted(seat.others, 'other')}" if seat.others else "alone"


def _hourly(offer: Offer) -> str:
    return _money(interval(offer.earnings.win_per_hour, offer.earnings.margin, 2), offer.seat)


def _bets(offer: Offer) -> str:
    """As it can be pasted into a shell, which would swallow a bare $."""
    ramp = ramp_as_typed(offer.ramp or ((0, 1),), offer.seat.rules.min_bet, offer.seat.currency)
    return f"--ramp='{ramp}'" if currency_in(ramp) else f"--ramp={ramp}"


def _flags(offer: Offer) -> str:
    """Its ramp, with the habits that go with it."""
    flags = [_bets(offer)]
    plan = offer.seat.plan
    if plan and plan.leave_below is not None:
        flags.append(f"--leave-below={plan.leave_below}")
    if plan and plan.two_hands_from is not None:
        flags.append(f"--two-hands-from={plan.two_hands_from}")
    if offer.seat.others:
        flags.append(f"--others={offer.seat.others}")
    return " ".join(flags)


def _say_ramps(found: Study) -> None:
    seat = found.own.seat
    bankroll = _chips(seat.bankroll or 0, seat)
    for offer in filter(None, found.ramps.values()):
        aim = KINDS[offer.kind].replace("for", "For", 1)
        if offer.kind == "for_bankroll":
            aim = f"Recommended: the most that {bankroll} can win at a risk of {_accepted(seat)}"
        result = offer.earnings.result
        figures = f"EV {result.ev:+.4f}, SD {number(result.sd, 2, sign='')}"
        say("")
        say_wrapped(f"{aim}, within a spread of {found.spread}:")
        say(f"  {_bets(offer)}")
        say(f"  {_hourly(offer)} an hour; {figures}, SCORE {number(result.score, 1, sign='')}")
        say(f"  {_risk_in_words(offer)}")
    say("", "Each ramp was played, with all of this player's habits, on shoes of its own.")


def _risk_in_words(offer: Offer) -> str:
    earnings = offer.earnings
    parts = []
    if earnings.risk is not None:
        parts.append(f"risk of ruin {_small_percent(earnings.risk)}%")
    if earnings.bankroll_needed is not None and offer.kind != "least_bankroll":
        needed = _chips(earnings.bankroll_needed, offer.seat)
        parts.append(f"{needed} for a risk of {_accepted(offer.seat)}")
    return "; ".join(parts) or "not shown to win, so no bankroll is known to be safe"


def _say_hours(offer: Offer, hours: Sequence[float]) -> None:
    rows = [
        [
            f"  {each.hours:,g}",
            f"{each.behind:.0%}",
            _money(f"{each.low:+,.0f} to {each.high:+,.0f}", offer.seat),
        ]
        for each in map(offer.earnings.after, hours)
        if each
    ]
    if rows:
        say("")
        say_table(["  After hours", "Behind", "95% of results, if you never run out"], rows)


def _say_figures(earnings: Earnings, seat: Seat) -> None:
    result = earnings.result
    shares = "/".join(number(each, 1, 100, "") for each in (result.won, result.pushed, result.lost))
    rows = [
        ["EV per round", result.shown("ev", 5), "minimum bets"],
        ["EV per 100 rounds", result.shown("ev_per_100", 3), "minimum bets"],
        ["EV per chip bet", result.shown("ev_per_chip", 3, 100), "%"],
        ["Edge at a flat bet", result.shown("flat_ev", 3, 100), "%"],
        ["SCORE", result.shown("score", 1, sign=""), ""],
        ["N0", result.shown("n0", 0, sign=""), "" if result.n0 is None else "rounds"],
    ]
    hourly = interval(earnings.win_per_hour, earnings.margin, 2)
    pace = f"at {earnings.rounds_per_hour:g} rounds an hour"
    rows.append(
        [
            "Win an hour",
            *((_money(hourly, seat), pace) if seat.currency else (hourly, f"chips, {pace}")),
        ]
    )
    if earnings.n0_hours is not None:
        hours = interval(earnings.n0_hours, earnings.n0_hours_margin, 0, sign="")
        rows.append(["N0 in hours", hours, "until the win equals one SD"])
    if result.luck_free:
        rows += [
            ["", "", ""],
            ["Real chips won per round", result.raw.shown("ev", 5), "minimum bets"],
        ]
    rows += [
        ["SD per round", result.shown("sd", 3, sign=""), "minimum bets"],
        ["Average bet", number(result.average_bet, 2, sign=""), "minimum bets"],
        ["Won/pushed/lost", shares, "%"],
    ]
    say("")
    say_table([], rows, left=(0, 2))
    if any(row[1].endswith("?") for row in rows):
        say(WITHHELD)


def _verdict(result: Result, bankroll: float | None, seat: Seat) -> list[str]:
    verdict = {
        "unknown": "Too few rounds to tell whether this player wins or loses in the long run.",
        "loses": "This player loses in the long run, whatever the bankroll.",
        "wins": "This player wins in the long run: it beats the game.",
    }[result.verdict]
    if bankroll is not None:
        needed = _chips(bankroll, seat)
        verdict += f" For a {_accepted(seat)} risk of ever being ruined, it needs {needed}."
    if not result.follows_results:
        return [verdict]
    return [
        verdict,
        "Its bets follow its wins and losses. That cannot change the edge on a chip (see the edge "
        "at a flat bet), so larger bets only multiply it. Many small wins can hide a rare huge "
        "loss, and no formula gives a safe bankroll. Only trips, with --bankroll, can show how "
        "often it goes broke.",
    ]


def say_by_count(result: Result) -> None:
    rows = [
        [f"{row.count:+d}", f"{row.frequency:.2%}", interval(row.edge, row.margin, 2, 100)]
        for row in result.by_count
        if row.frequency >= _RAREST_SHOWN
    ]
    say("")
    say_table(["Count", "Frequency", "Edge, %"], rows, left=())
    say(*_about_the_tails(result))


def _about_the_tails(result: Result) -> list[str]:
    rest = sum(row.frequency for row in result.by_count if row.frequency < _RAREST_SHOWN)
    return (
        [f"Rarer counts, with {rest:.2%} of the rounds, are left out; --json has them."]
        if rest
        else []
    )


def _say_ruin(offer: Offer, trips: Trips) -> None:
    earnings = offer.earnings
    if earnings.risk is not None:
        bankroll = _chips(earnings.bankroll or 0, offer.seat)
        ever = _small_percent(earnings.risk)
        say(f"Risk of ruin  {ever}%, of ever losing {bankroll} if you play on: plan by this")
    if trips.risk_interval:
        length = f"{trips.rounds:,} rounds ({trips.rounds / earnings.rounds_per_hour:,.0f} hours)"
        low, high = (100 * end for end in trips.risk_interval)
        in_a_trip = earnings.risk_at(earnings.result.ev, trips.rounds)
        by_formula = "" if in_a_trip is None else f"; by formula, {_small_percent(in_a_trip)}%"
        say(
            f"One trip      {trips.ruined:,} of {trips.trips:,} trips of only {length} lost it all",
            f"              ({low:.2f}% to {high:.2f}%{by_formula})",
        )


def _small_percent(probability: float) -> str:
    return "under 0.01" if probability < 0.0001 else f"{100 * probability:.2f}"


def draw(
    agent: str,
    result: Result,
    trips: Trips | None,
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


def say_sweep(agent: str, swept: Sequence[tuple[SweepRow, Study]], seed: int) -> None:
    about = f"seed {seed}; EV in minimum bets per 100 rounds; ± is a 95% interval"
    say(f"{agent}; {about}" if agent else about, "")
    rows = []
    rows_by_note = dict[str, list[str]]()
    for place, (row, _) in enumerate(swept, 1):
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
    varied = swept[0][0].changes if swept else ()
    header = ["Row", *varied, "EV", "SCORE", "Rounds", "Really differs from"]
    say_table(header, rows, left=(len(header) - 1,))
    for place, (_, found) in enumerate(swept, 1):
        if found.spread or found.own.seat.bankroll or "plan" in varied:
            _say_in_hours(place, found)
    say("")
    for note, places in rows_by_note.items():
        which = f"Rows {' '.join(places)}: " if len(rows_by_note) > 1 else ""
        say_wrapped(which + about_luck(note))
    say_wrapped(
        "The last column lists the rows whose EV differs by more than chance explains (Holm, 5%)."
    )


def _say_in_hours(place: int, found: Study) -> None:
    offer = found.compared
    say("", f"{place}: {_hourly(offer)} an hour, {_company(offer.seat)}; {_risk_in_words(offer)}")
    if offer.ramp is not None:
        say(f"   its ramp, {KINDS[offer.kind]}:", f"   {_flags(offer)}")
    if found.shortfall is not None:
        say("   The bankroll is too small without a new habit.")
        say(f"   {_more_money(found.shortfall, offer.seat)}")
