"""Ranks a challenge's guests and agents on its deals, for the page and for `bj benchmark`."""

import csv
import io
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from bj_agents.benchmark.challenge_files import Guest, StoredChallenge, Tally
from bj_agents.benchmark.leaderboard import shared_places
from bj_agents.trainer.game import seed_of_round
from bj_env.errors import BlackjackError
from bj_env.game.agent import ask_move
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.players.player import ResolvedPlayer
from bj_env.table import Table, view_values

AGENTS = ("basic", "tabular", "ppo", "dqn", "dealer", "random")
AGENTS_SEED = 1  # as in the page's roster


@dataclass(frozen=True)
class Mark:
    """One player's result. Only those who played every round have a `place`."""

    name: str
    is_agent: bool
    rounds: int | None = None  # None if it is not known
    regret: float | None = None  # in bets, for a round
    net: float | None = None
    note: str = ""
    place: int | None = None

    def cells(self) -> dict[str, str]:
        """As the page and the terminal show it."""
        return {
            "place": str(self.place or ""),
            "name": self.name,
            "rounds": "" if self.rounds is None else str(self.rounds),
            "regret": "" if self.regret is None else f"{self.regret:z.2%}",
            "net": "" if self.net is None else format_chips(self.net, signed=True),
        }

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def agents_marks(
    challenge: StoredChallenge, names: Iterable[str], load: Callable[[str], ResolvedPlayer]
) -> list[Mark]:
    """Of the agents in `names` and the usual ones. One that fails has only a note."""
    marks = []
    for name in dict.fromkeys([*names, *AGENTS]):
        try:
            marks.append(_mark(name, _played_by(load(name), challenge), is_agent=True))
        except BlackjackError as error:
            marks.append(Mark(name, is_agent=True, note=f"left out: {error}"))
    return marks


def rank_challenge(challenge: StoredChallenge, agents: Iterable[Mark]) -> list[Mark]:
    """Everyone who finished, by regret on the challenge's deals. Then the others, unplaced."""
    marks = [*(_guests_mark(each, challenge.rounds) for each in challenge.guests), *agents]
    finished = [each for each in marks if each.rounds == challenge.rounds]
    places = shared_places([each.regret or 0 for each in finished])
    placed = [replace(each, place=place) for each, place in zip(finished, places, strict=True)]
    others = [each for each in marks if each.rounds != challenge.rounds]
    return [
        *sorted(placed, key=lambda each: (each.place, each.is_agent, each.name.casefold())),
        *sorted(others, key=lambda each: (-(each.rounds or 0), each.name.casefold())),
    ]


def mark_sheet(ranking: Iterable[Mark]) -> str:
    """The guests, as CSV. Its byte order mark tells a spreadsheet that the names are UTF-8."""
    guests = [each for each in ranking if not each.is_agent]
    places = [each.place for each in guests if each.place]
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["name", "rounds_played", "regret", "place", "place_among_guests", "note"])
    for each in guests:
        # Anything that does not start with a letter could be taken for a formula, number or date.
        name = each.name if each.name[:1].isalpha() else f"'{each.name}"
        regret = None if each.regret is None else f"{each.regret:z.6f}"
        among_guests = each.place and 1 + sum(place < each.place for place in places)
        writer.writerow([name, each.rounds, regret, each.place, among_guests, each.note])
    return f"\ufeff{sheet.getvalue()}"


def _guests_mark(guest: Guest, rounds: int) -> Mark:
    tally = guest.tally()
    if tally is None or tally.rounds > rounds:
        return Mark(guest.name, False, note=f"{guest.recording.name} is damaged or missing")
    return replace(_mark(guest.name, tally, is_agent=False), note=guest.note)


def _mark(name: str, tally: Tally, *, is_agent: bool) -> Mark:
    if not tally.rounds:
        return Mark(name, is_agent, 0)
    return Mark(name, is_agent, tally.rounds, tally.given_up / tally.rounds, tally.net)


def _played_by(player: ResolvedPlayer, challenge: StoredChallenge) -> Tally:
    cost = net = 0.0
    for number in range(challenge.rounds):
        table = Table(challenge.rules, seed=seed_of_round(challenge.seed, number), chips=math.inf)
        table.bet(challenge.bet)
        while table.legal_actions:
            view = table.view()
            move = ask_move(player, view)
            cost += given_up(view_values(view), move)
            table.act(move)
        net += table.view().seats[0].net or 0
    return Tally(challenge.rounds, cost, net)
