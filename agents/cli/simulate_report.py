"""What `bj simulate` works out from a run, and how it says it."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from agents.cli.output import illegal_note, interval, say, say_table, say_wrapped, short_count
from bj_env.counting.ramps import ramp_of, ramp_text
from bj_env.rules import Rules
from bj_env.text.safe import printable
from bj_env.text.values import Z95

if TYPE_CHECKING:
    from bj_env.simulation import Result, SweepRow, Trips
    from bj_env.strategy import Strategy
    from bj_env.table import Agent

Figures = dict[str, Any]

_RAREST_SHOWN = 0.002  # counts that come up less often are in the JSON only


def flat_figures(result: "Result") -> Figures:
    return result.as_dict() | {"rules": str(result.rules)}


def answers(
    player: "Agent",
    result: "Result",
    counted: bool,
    spread: int | None,
    risk: float,
    trips: "Trips | None",
) -> Figures:
    """Bankrolls in the answers are in chips."""
    from bj_env.simulation import bankroll_for_risk, best_ramp, risk_of_ruin
    from bj_env.toolkit import strategy_of

    figures, min_bet = result.as_dict(), result.rules.min_bet
    bankroll, strategy = None if trips is None else trips.bankroll, strategy_of(player)
    if strategy is not None and strategy.spreads_bets:
        figures["ramp"] = ramp_text(ramp_of(strategy.bets.clip(max=result.rules.widest_spread)))
        figures["ramp_notes"] = list(_ramp_notes(strategy, result.rules))

    def needed(ev: float, sd: float) -> float | None:
        units = bankroll_for_risk(ev, sd, risk)
        return None if units is None else units * min_bet

    if counted:
        figures["by_count"] = [dataclasses.asdict(row) for row in result.by_count]
    if result.ev is None or not result.sd:
        return figures
    figures |= {"risk": risk, "bankroll_needed": needed(result.ev, result.sd)}
    if spread is not None:
        ramps = {"best_score": best_ramp(result.by_count, spread)}
        if bankroll is not None:
            ramps["kelly"] = best_ramp(result.by_count, spread, bankroll)
        figures["ramps"] = {
            name: {
                "ramp": str(fit),
                "ev": fit.ev,
                "sd": fit.sd,
                "score": fit.score,
                "bankroll_needed": needed(fit.ev, fit.sd),
            }
            for name, fit in ramps.items()
        }
    if bankroll is not None and trips is not None:
        figures["ruin"] = {
            "bankroll": bankroll * min_bet,
            "ever": risk_of_ruin(result.ev, result.sd, bankroll),
            "trip_rounds": trips.rounds,
            "in_a_trip": risk_of_ruin(result.ev, result.sd, bankroll, trips.rounds),
            "trips": trips.trips,
            "ruined": trips.ruined,
            "simulated": trips.risk,
            "simulated_se": trips.risk_se,
        }
    return figures


def _ramp_notes(strategy: "Strategy", rules: Rules) -> Iterator[str]:
    """Signs that the bets were meant for another game."""
    from bj_env.table import Table
    from bj_env.toolkit import counts

    bets, widest = strategy.bets, rules.widest_spread
    if bets.max() > widest:
        yield f"Its top bet of {bets.max():,} minimums is cut to {widest:,} by max_bet."
    first = bets[counts(strategy, Table(rules).view())[2]]
    if first > bets[bets > 0].min(initial=first):
        yield f"It bets {first:,} on a fresh shoe. To fit a ramp to this game, add --spread."


def say_answers(agent: str, result: "Result", figures: Figures) -> None:
    def line(
        label: str, key: str, digits: int, unit: str, scale: float = 1, sign: str = "+"
    ) -> list[str]:
        return [label, interval(figures[key], figures.get(f"{key}_se"), digits, scale, sign), unit]

    sat_out = f", {result.played:,} played" if result.played < result.rounds else ""
    say(f"{agent} on {result.rules}; seed {result.seed}")
    if "ramp" in figures:
        say(f"Its bets, as count:minimum bets: {figures['ramp']}", *figures["ramp_notes"])
    say(f"{result.rounds:,} rounds{sat_out}, {result.shoes:,} shoes; ± is a 95% interval", "")
    shares = "/".join(interval(figures[key], None, 1, 100, "") for key in ("won", "pushed", "lost"))
    rows = [
        line("EV per round", "ev", 5, "minimum bets"),
        line("EV per 100 rounds", "ev_per_100", 3, "minimum bets"),
        line("EV per chip bet", "ev_per_chip", 3, "%", 100),
        line("Edge at a flat bet", "flat_ev", 3, "%", 100),
        line("Average bet", "average_bet", 2, "minimum bets", sign=""),
        line("SD per round", "sd", 3, "minimum bets", sign=""),
        line("SCORE", "score", 1, "", sign=""),
        line("N0", "n0", 0, "" if result.n0 is None else "rounds", sign=""),
        ["Won/pushed/lost", shares, "%"],
    ]
    say_table([], rows, left=(0, 2))
    if result.illegal_choices:
        say("", f"It {illegal_note(result.illegal_choices)}.")
    if result.ev is not None and result.ev_se:
        say("")
        _say_verdict(result.ev, Z95 * result.ev_se, figures)
    if "by_count" in figures:
        say("")
        shown = (row for row in result.by_count if row.frequency >= _RAREST_SHOWN)
        rows = [
            [f"{r.count:+d}", f"{r.frequency:.2%}", interval(r.edge, r.edge_se, 2, 100)]
            for r in shown
        ]
        say_table(["Count", "Frequency", "Edge, %"], rows, left=())
    for name, fit in figures.get("ramps", {}).items():
        aim = "the highest SCORE" if name == "best_score" else "the fastest growth of this bankroll"
        needs = fit["bankroll_needed"]
        bankroll = (
            "" if needs is None else f", {needs:,.0f} chips for {100 * figures['risk']:.3g}% risk"
        )
        say("", f"Instead, for {aim}: --ramp={fit['ramp']}")
        say("  as fitted: EV {ev:+.4f}, SD {sd:.2f}, SCORE {score:.1f}".format(**fit) + bankroll)
    if ruin := figures.get("ruin"):
        say("", f"Risk of ruin with {ruin['bankroll']:,.0f} chips and the bets simulated, in %")
        trip = f"  in {ruin['trip_rounds']:,} rounds"
        rows = [
            ["  ever, by formula", f"{100 * ruin['ever']:.2f}"],
            [f"{trip}, by formula", f"{100 * ruin['in_a_trip']:.2f}"],
            [
                f"{trip}, {ruin['ruined']:,} of {ruin['trips']:,} trips",
                interval(ruin["simulated"], ruin["simulated_se"], 2, 100, ""),
            ],
        ]
        say_table([], rows, left=(0, 1))


def _say_verdict(ev: float, margin: float, figures: Figures) -> None:
    if abs(ev) < margin:
        say_wrapped("Too few rounds to tell whether this player wins or loses in the long run.")
    elif ev < 0:
        say_wrapped("This player loses in the long run, whatever the bankroll.")
    else:
        say_wrapped(
            f"This player beats the game. For a {100 * figures['risk']:.3g}% risk of ever being "
            f"ruined, it needs {figures['bankroll_needed']:,.0f} chips."
        )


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
    shown = [
        row for row in result.by_count if row.frequency >= _RAREST_SHOWN and row.edge is not None
    ]
    if edge_path:
        counts, shares = [row.count for row in shown], [row.frequency for row in shown]
        edges, margins = (
            [row.edge or 0 for row in shown],
            [Z95 * (row.edge_se or 0) for row in shown],
        )
        plots.save(
            plots.edge_by_count(counts, edges, margins, shares, title),
            edge_path,
            overwrite=overwrite,
        )
    if bankroll_path and trips and trips.trips:
        fan = plots.bankroll_fan(trips.path_rounds, trips.paths * result.rules.min_bet, title)
        plots.save(fan, bankroll_path, overwrite=overwrite)


def sweep_rows(swept: Sequence["SweepRow"]) -> list[Figures]:
    return [
        {"row": number, **row.changes, **flat_figures(row.result)}
        | {"differs_from": " ".join(str(other + 1) for other in row.differs_from)}
        for number, row in enumerate(swept, 1)
    ]


def say_sweep(agent: str, swept: Sequence["SweepRow"], seed: int) -> None:
    say(f"{agent}; seed {seed}; EV in minimum bets per 100 rounds; ± is a 95% interval", "")
    rows = [
        [
            str(number),
            *map(str, row.changes.values()),
            interval(row.result.ev_per_100, row.result.ev_per_100_se, 3),
            interval(row.result.score, row.result.score_se, 1, sign=""),
            short_count(row.result.rounds),
            " ".join(str(other + 1) for other in row.differs_from) or "none",
        ]
        for number, row in enumerate(swept, 1)
    ]
    header = [
        "Row",
        *(swept[0].changes if swept else ()),
        "EV",
        "SCORE",
        "Rounds",
        "Really differs from",
    ]
    say_table(header, rows, left=(len(header) - 1,))
    say("")
    say_wrapped(
        "The last column lists the rows whose EV differs by more than luck explains (Holm, 5%)."
    )
