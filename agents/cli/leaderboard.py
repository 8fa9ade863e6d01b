"""Prints a leaderboard, within 80 columns for names of ordinary length."""

from typing import TYPE_CHECKING

from agents.cli.output import illegal_note, interval, say, say_table, say_wrapped, short_count

if TYPE_CHECKING:
    from agents.benchmark import Leaderboard, Standing


def say_leaderboard(board: "Leaderboard") -> None:
    cards = "on the recorded cards" if board.is_recorded else f"seed {board.seed}"
    say(f"{board.rules}; {cards}")
    if board.is_recorded:
        _say_group("Player", board.flat_bettors, ["Regret", "Chips"], digits=0)
    else:
        _say_group("Flat bets", board.flat_bettors, ["Regret"], digits=2)
        _say_group("Spread bets", board.spread_bettors, ["SCORE"], digits=2)
    say("")
    unit = "the bet" if board.is_recorded else "a minimum bet"
    say_wrapped(
        f"EV and regret are in % of {unit} per round; ± is a 95% interval. "
        "A regret without one is exact.",
        *(f"{each.name} {each.note}." for each in board.standings if each.note),
        *(
            f"{each.name} {illegal_note(each.illegal_choices)}."
            for each in board.standings
            if each.illegal_choices
        ),
    )


def _say_group(title: str, group: list["Standing"], measures: list[str], digits: int) -> None:
    rows = []
    for rank, each in enumerate((each for each in group if each.rounds), 1):
        is_sharp = 0 < (each.vs_basic_se or 0) < 0.0002
        shares = (each.won, each.pushed, each.lost)
        rows.append(
            [
                f"{rank} {each.name}",
                interval(each.ev, each.ev_se, digits, 100),
                interval(each.vs_basic, each.vs_basic_se, 3 if is_sharp else digits, 100),
                *(_measure(each, measure) for measure in measures),
                "/".join(interval(share, None, 1, 100, sign="") for share in shares),
                short_count(each.rounds),
            ]
        )
    if rows:
        say("")
        say_table([title, "EV", "Less basic", *measures, "Won/push/lost", "Rounds"], rows)


def _measure(standing: "Standing", measure: str) -> str:
    if measure == "SCORE":
        return interval(standing.score, standing.score_se, 1, sign="")
    if measure == "Chips":
        return interval(standing.net, None, 2).rstrip("0").rstrip(".")
    if standing.regret is None:
        return ""
    if standing.regret_se is None:
        return f"{interval(standing.regret, None, 2, 100, '')} ± ?"
    return interval(standing.regret, standing.regret_se, 2 if standing.regret_se else 3, 100, "")
