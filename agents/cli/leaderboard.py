"""Prints a leaderboard, within 80 columns for names of ordinary length."""

from typing import TYPE_CHECKING

from agents.cli.output import (
    LEARNT_LUCK_FREE,
    WITHHELD,
    about_luck,
    illegal_note,
    interval,
    number,
    say,
    say_table,
    say_wrapped,
    short_count,
)

if TYPE_CHECKING:
    from agents.benchmark import Leaderboard, Standing


def say_leaderboard(board: "Leaderboard") -> None:
    cards = "on the recorded cards" if board.is_recorded else f"seed {board.seed}"
    say(f"{board.rules}; {cards}")
    if board.is_recorded:
        _say_group("Player", board.flat_bettors, ["Regret", "Chips"])
    else:
        _say_group("Flat bets", board.flat_bettors, ["Regret"])
        _say_group("Spread bets", board.spread_bettors, ["SCORE"])
    unit = "the bet" if board.is_recorded else "a minimum bet"
    notes = [
        about_luck(board.luck_note),
        f"EV is the mean win, and regret the gap to optimal play, in % of {unit} a round.",
        "± is a 95% interval. A regret without one is exact.",
    ]
    if board.spread_bettors:
        notes.append("SCORE weighs the win against its risk, so larger bets do not raise it.")
    if any(each.rounds and each.best("ev")[1] is None for each in board.standings):
        notes.append(WITHHELD)
    say("")
    say_wrapped(" ".join(notes))
    for each in board.standings:
        if each.note:
            say_wrapped(f"{each.name} {each.note}.")
        if each.learnt_luck_free:
            say_wrapped(f"{each.name} {LEARNT_LUCK_FREE}.")
        if each.illegal_choices:
            say_wrapped(f"{each.name} {illegal_note(each.illegal_choices)}.")


def _say_group(title: str, group: list["Standing"], measures: list[str]) -> None:
    rows = []
    for rank, each in enumerate((each for each in group if each.rounds), 1):
        is_basic = each.vs_basic == each.vs_basic_se == 0 and each.regret_se == 0
        shares = (each.won, each.pushed, each.lost)
        rows.append(
            [
                f"{rank} {each.name}",
                _percent(*each.best("ev")),
                "0" if is_basic else _percent(*each.best("vs_basic")),
                *(_measure(each, measure) for measure in measures),
                "/".join(number(share, 0, 100, sign="") for share in shares),
                short_count(each.rounds),
            ]
        )
    if rows:
        say("")
        say_table([title, "EV", "Lead over basic", *measures, "W/P/L %", "Rounds"], rows)


def _percent(value: float | None, margin: float | None, sign: str = "+") -> str:
    """With as many decimals as its margin makes worth reading."""
    digits = 2
    if margin is not None and not 0.0001 <= margin < 0.01:
        digits = 3 if margin < 0.0001 else 1
    return interval(value, margin, digits, 100, sign)


def _measure(standing: "Standing", measure: str) -> str:
    if measure == "SCORE":
        return interval(*standing.best("score"), 1, sign="")
    if measure == "Chips":
        return number(standing.net, 2).rstrip("0").rstrip(".")
    return "" if standing.regret is None else _percent(*standing.best("regret"), sign="")
