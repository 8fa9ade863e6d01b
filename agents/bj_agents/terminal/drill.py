"""Practice on single decisions, in which the cells that were missed come back more often."""

import dataclasses
import math
import random
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from bj_agents.terminal.coach import Advice, Coach, rehearse
from bj_agents.terminal.human import Human
from bj_agents.terminal.progress import RIGHT_ANSWERS_OWED, Progress
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_env import limits
from bj_env.counting import CountingSystem, Index
from bj_env.errors import InputError
from bj_env.players.player import of_strategy
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import ACE, TEN, VALUES, hand_total, value_name
from bj_env.rules.decisions import ROW_IS_SOFT, ROW_NAMES, ROW_PAIR, ROW_TOTAL, cell_name
from bj_env.solver.indices import suited
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy
from bj_env.table import Table, View

KINDS = ("hard", "soft", "pairs", "insurance", "all")

_REVIEW_SHARE = 0.4  # of the hands, while any cell is still owed
_DRILLED_INDICES = 30
_ROWS = {
    "hard": [f"hard_{total}" for total in range(8, 18)],
    "soft": [f"soft_{total}" for total in range(13, 21)],
    "pairs": [f"pair_{value_name(value)}" for value in VALUES],
}


class Cell(NamedTuple):
    row: str  # of a chart, or "insurance"
    up: int
    cards: int | None = None  # in the hand, where a Charlie makes that matter

    @property
    def name(self) -> str:
        if self.row == "insurance":
            return self.row
        return cell_name(ROW_NAMES.index(self.row), self.up, self.cards)


INSURANCE = Cell("insurance", ACE)


class Drill:
    """Basic strategy, or an advisor's play."""

    name = "basic"
    reviews: tuple[str, ...] = ("basic", "table")  # as the progress file names them

    def __init__(
        self,
        rules: Rules,
        cells: list[Cell],
        coach: Coach,
        seed: int,
        progress: Progress | None,
        also: Iterable[Cell] = (),
    ) -> None:
        """The cells in `also` are asked for only while they are owed."""
        self._rules = rules
        self._coach = coach
        self._progress = progress
        self._random = random.Random(seed)
        self._cells = {cell.name: cell for cell in cells}
        self._new = list(self._cells)
        self._cells = {cell.name: cell for cell in also} | self._cells
        self._screen = Screen(Terminal())
        self._owed = Counter[str]()
        self._misses = Counter[str]()
        self._asked = 0

    def play(self, hands: int | None) -> None:
        terminal = self._screen.terminal
        name = None
        try:
            rehearse(self._rules)
            with terminal.taken_over():
                self._progress = self._progress if terminal.reads_keys else None
                self._recall()
                while self._asked != hands:
                    name = self._next_cell(name)
                    self._ask(name)
        except KeyboardInterrupt:
            pass
        lines = [self._screen.notice, score_line(self._asked - self._misses.total(), self._asked)]
        if self._misses:
            lines.append("To practise")
        lines += [f"  {cell} (missed {times}x)" for cell, times in self._misses.most_common(10)]
        terminal.console.print("\n".join(lines), soft_wrap=True)

    def _recall(self) -> None:
        owed = self._progress.owed(*self.reviews) if self._progress else {}
        self._owed.update({name: times for name, times in owed.items() if name in self._cells})
        if self._owed:
            self._screen.notice = (
                f"Missed before, and coming back: {', '.join(list(self._owed)[:6])}."
            )

    def _next_cell(self, last: str | None) -> str:
        owed = [name for name in self._owed.elements() if name != last]
        is_review = owed and (last is None or self._random.random() < _REVIEW_SHARE)
        return self._random.choice(owed if is_review else self._new)

    def _coach_for(self, name: str) -> tuple[Coach, str]:
        """And what the status line says before the score."""
        return self._coach, ""

    def _ask(self, name: str) -> None:
        table = self._deal(self._cells[name])
        coach, about = self._coach_for(name)
        self._screen.status = about + score_line(self._asked - self._misses.total(), self._asked)
        person = Human(self._screen, coach, check_move=table.check)
        move = person.act(table.view())
        decision = person.decisions[0]
        advice = decision.advice
        self._asked += 1
        if self._progress:
            self._progress.note(self.name, name, decision.is_right)
        if decision.is_right:
            self._owed -= Counter([name])
            self._screen.notice = f"The last one was right: {move.word} on {advice.hand}."
            return
        self._owed[name] += RIGHT_ANSWERS_OWED
        self._misses[self._lesson(name, advice)] += 1
        if not decision.is_mistake:
            self._screen.notice = "That took a hint, so it will come back."
            return
        terminal = self._screen.terminal
        self._screen.status = about + score_line(self._asked - self._misses.total(), self._asked)
        prompt = "Enter or space to go on " if terminal.reads_keys else ""
        self._screen.show(table.view(), prompt, f"No. {advice.objection(move)}", "bold yellow")
        while terminal.reads_keys and terminal.read_key():
            pass

    def _lesson(self, name: str, advice: Advice) -> str:
        return f"{advice.hand}: {advice.move.word}"

    def _deal(self, cell: Cell) -> Table:
        is_insurance = cell == INSURANCE
        first, second, *drawn = self._hand(cell._replace(row="hard_18") if is_insurance else cell)
        hole = self._random.choice([v for v in VALUES if v not in (ACE, TEN)])  # so no blackjack
        values = first, cell.up, second, hole, *drawn
        rules = self._rules.replace(insurance=is_insurance)
        names = [self._random.choice("TJQK") if v == TEN else v for v in values]
        table = Table(rules, seed=self._random.getrandbits(32), chips=math.inf, cards=names)
        table.bet(rules.min_bet)
        for _ in drawn:
            table.act(Action.HIT)
        return table

    def _hand(self, cell: Cell) -> tuple[int, ...]:
        row = ROW_NAMES.index(cell.row)
        if ROW_PAIR[row]:
            return (int(ROW_PAIR[row]),) * 2
        fitting = _hands_of(row, cell.cards or 2 + (ROW_TOTAL[row] == 21))
        hand = self._random.choice([each for each in fitting if each[0] != each[-1]] or fitting)
        return tuple(self._random.sample(hand, 2)) if len(hand) == 2 else hand


@cache
def _hands_of(row: int, cards: int) -> list[tuple[int, ...]]:
    """Each in an order in which it can be hit for, and with no more alike than one deck holds."""
    wanted = int(ROW_TOTAL[row]), bool(ROW_IS_SOFT[row])
    return [
        hand
        for hand in combinations_with_replacement(VALUES[::-1], cards)
        if hand_total(hand) == wanted
        and all(hand_total(hand[:size])[0] < 21 for size in range(2, cards))
        and max(map(hand.count, hand)) < 4
    ]


def every_cell(rules: Rules) -> list[Cell]:
    """All that a game can file a mistake under."""
    totals = [row for row in range(len(ROW_NAMES)) if ROW_TOTAL[row] < 21 + rules.may_hit_21]
    longer = [
        Cell(ROW_NAMES[row], up, cards)
        for cards in range(3, rules.charlie or 0)
        for row in totals
        if not ROW_PAIR[row] and _hands_of(row, cards)
        for up in VALUES
    ]
    return [INSURANCE, *(Cell(ROW_NAMES[row], up) for row in totals for up in VALUES), *longer]


class DeviationDrill(Drill):
    """A system's most valuable indices, each at a count near its own."""

    name = "deviations"
    reviews = ("deviations",)

    def __init__(
        self, rules: Rules, system: CountingSystem, seed: int, progress: Progress | None
    ) -> None:
        system = suited(system, rules)
        indices = [each for each in system.indices if _can_come_up(each, rules)][:_DRILLED_INDICES]
        if not indices:
            raise InputError(f"{system.name} has no indices for this game. See: bj indices")
        self._system = system
        self._by_count = system.moves_by_count(basic_moves(rules))
        self._indices: dict[str, list[Index]] = {}
        for index in indices:
            self._indices.setdefault(Cell(index.hand, index.up).name, []).append(index)
        cells = [Cell(index.hand, index.up) for index in indices]
        super().__init__(
            rules, cells, Coach(of_strategy(Strategy(self._by_count[0]), rules)), seed, progress
        )

    def _coach_for(self, name: str) -> tuple[Coach, str]:
        near = self._random.choice(self._indices[name]).index + self._random.randint(-2, 1)
        count = min(max(near, -limits.COUNT), limits.COUNT)
        advisor = of_strategy(Strategy(self._by_count[count + limits.COUNT]), self._rules)
        kind = "Running" if self._system.imbalance else "True"
        coach = _IndexCoach(
            advisor, f"At {count:+d}, {self._system.name}", "off", rule=self._rule(name)
        )
        return coach, f"{kind} count {count:+d}.  "

    def _lesson(self, name: str, advice: Advice) -> str:
        return f"{name}: {self._rule(name)}"

    def _rule(self, name: str) -> str:
        return "; ".join(
            f"{each.at_or_above.word} from {each.index:+d}, else {each.below.word}"
            for each in self._indices[name]
        )


@dataclasses.dataclass(frozen=True)
class _IndexCoach(Coach):
    """It judges by the index alone: the values of a fresh shoe would say the opposite."""

    rule: str = ""

    def advise(self, view: View) -> Advice:
        advice = super().advise(view)
        order = (
            ""
            if advice.move.word in self.rule
            else f"Where it may, it chooses {advice.move.word} first. "
        )
        values = {move: float(move == advice.move) for move in advice.values}
        return dataclasses.replace(advice, values=values, reason=f"{order}The index: {self.rule}.")


def basic_cells(kind: str, rules: Rules) -> list[Cell]:
    if kind == "insurance":
        return [INSURANCE]
    if kind == "pairs" and rules.max_hands == 1:
        raise InputError("These rules allow no splitting, so there are no pairs to drill.")
    possible = ["hard", "soft", "pairs"] if rules.max_hands > 1 else ["hard", "soft"]
    kinds = possible if kind == "all" else [kind]
    cells = [Cell(row, up) for each in kinds for row in _ROWS[each] for up in VALUES]
    return [*cells, *([INSURANCE] if kind == "all" and rules.insurance else [])]


def score_line(right: int, asked: int) -> str:
    return f"Right: {right} of {asked}" + (f" ({right / asked:.0%})" if asked else "")


def _can_come_up(index: Index, rules: Rules) -> bool:
    is_offered = {
        Action.INSURE: rules.insurance,
        Action.SURRENDER: rules.surrender != "none",
        Action.SPLIT: rules.max_hands > 1,
        Action.DOUBLE: rules.double_on != "none",
    }
    has_two_card_hands = index.hand not in ("hard_21", "soft_21", "bust")
    return has_two_card_hands and all(
        is_offered.get(m, True) for m in (index.at_or_above, index.below)
    )
