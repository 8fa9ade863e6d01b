"""Practice on single decisions, in which the cells that were missed come back more often."""

import math
import random
from collections import Counter

from agents.terminal.coach import Coach, rehearse
from agents.terminal.human import Human
from agents.terminal.screen import Screen
from agents.terminal.terminal import Terminal
from bj_env.cards import ACE, TEN, VALUES, hand_total
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.table import Table

KINDS = ("hard", "soft", "pairs", "all")

_REVIEW_SHARE = 0.4  # of the hands, while any cell is still owed
_RIGHT_ANSWERS_OWED = 2  # for each miss

Cell = tuple[str, int, int]  # the kind of hand, its total or pair, and the up card


class Drill:
    def __init__(self, rules: Rules, kind: str, coach: Coach, seed: int) -> None:
        if kind == "pairs" and rules.max_hands == 1:
            raise InputError("These rules allow no splitting, so there are no pairs to drill.")
        self._rules, self._coach = rules.replace(insurance=False), coach
        self._random = random.Random(seed)
        possible = ["hard", "soft", "pairs"] if rules.max_hands > 1 else ["hard", "soft"]
        kinds = possible if kind == "all" else [kind]
        numbers = {"hard": range(8, 18), "soft": range(13, 21), "pairs": VALUES}
        self._cells = [(k, number, up) for k in kinds for number in numbers[k] for up in VALUES]
        self._screen = Screen(Terminal())
        self._owed: Counter[Cell] = Counter()
        self._misses: Counter[str] = Counter()
        self._asked = 0

    def play(self, hands: int | None) -> None:
        terminal, cell = self._screen.terminal, None
        try:
            rehearse(self._rules)
            with terminal.taken_over():
                while self._asked != hands:
                    cell = self._next_cell(cell)
                    self._ask(cell)
        except KeyboardInterrupt:
            pass
        lines = [self._screen.notice, self._score()]
        if self._misses:
            lines.append("To practise")
        lines += [f"  {cell} (missed {times}x)" for cell, times in self._misses.most_common(10)]
        terminal.console.print("\n".join(lines), soft_wrap=True)

    def _next_cell(self, last: Cell | None) -> Cell:
        owed = [cell for cell in self._owed.elements() if cell != last]
        is_review = owed and self._random.random() < _REVIEW_SHARE
        return self._random.choice(owed if is_review else self._cells)

    def _ask(self, cell: Cell) -> None:
        table = self._deal(cell)
        self._screen.status = self._score()
        person = Human(self._screen, self._coach, check_move=table.check)
        move, decision = person.act(table.view()), person.decisions[0]
        advice = decision.advice
        self._asked += 1
        if move == advice.move and not decision.choice.hinted:
            self._owed -= Counter([cell])
            self._screen.notice = f"Right: {move.word} on {advice.hand}."
            return
        self._owed[cell] += _RIGHT_ANSWERS_OWED
        self._misses[f"{advice.hand}: {advice.move.word}"] += 1
        if move == advice.move:
            self._screen.notice = "That took a hint, so it will come back."
            return
        terminal, self._screen.status = self._screen.terminal, self._score()
        prompt = "Enter or space to go on " if terminal.reads_keys else ""
        self._screen.show(table.view(), prompt, f"No. {advice.objection(move)}", "bold yellow")
        while terminal.reads_keys and terminal.read_key():
            pass

    def _deal(self, cell: Cell) -> Table:
        kind, number, up = cell
        hands = [(a, b) for a in VALUES for b in VALUES if (a == b) == (kind == "pairs")]
        if kind == "pairs":
            first, second = number, number
        else:
            fitting = [hand for hand in hands if hand_total(hand) == (number, kind == "soft")]
            first, second = self._random.choice(fitting)
        hole = self._random.choice([v for v in VALUES if v not in (ACE, TEN)])  # so no blackjack
        names = [self._random.choice("TJQK") if v == TEN else v for v in (first, up, second, hole)]
        table = Table(self._rules, seed=self._random.getrandbits(32), chips=math.inf, cards=names)
        table.bet(self._rules.min_bet)
        return table

    def _score(self) -> str:
        right = self._asked - self._misses.total()
        return f"Right: {right} of {self._asked}" + (
            f" ({right / self._asked:.0%})" if self._asked else ""
        )
