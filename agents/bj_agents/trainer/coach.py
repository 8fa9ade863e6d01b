"""Advice on a move or a bet, and what a mistake costs."""

from dataclasses import dataclass

from bj_agents.plans import Plan
from bj_agents.scripted import basic_player
from bj_agents.trainer.reasons import cause, rule_of_thumb, values_in_words
from bj_agents.trainer.recording import AdvisedBet
from bj_env.counting import Index
from bj_env.counting.system import indices_for
from bj_env.game.agent import ask_move
from bj_env.game.strategy_agent import counts
from bj_env.game.views import decision_in, format_chips
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import Moves, entry_for, hand_state_at
from bj_env.solver import solve
from bj_env.solver.solution import basic_moves
from bj_env.strategy.chart import Chart
from bj_env.table import View, view_values
from bj_env.text.output import signed

BASIC = "Basic strategy"
MODES = ("warn", "comment", "off")
_HAIR = 0.02  # of a bet


@dataclass(frozen=True)
class Advice:
    view: View
    adviser: str
    move: Action
    values: dict[Action, float]
    right: frozenset[Action]  # `move`, and any that is just as right
    rule: str = ""  # of thumb, or the index
    count: str = ""  # such as "true count +7", if it goes by one
    is_counting: bool = False  # whether the values are for the cards really unseen

    @property
    def hand(self) -> str:
        """Such as "hard 16 v T", or "insurance"."""
        if Action.INSURE in self.values:
            return "insurance"
        cards = len(self.view.hand.cards)
        matters = self.view.rules.charlie is not None and cards > 2
        return hand_state_at(self.view.state_index, cards if matters else None).cell

    @property
    def best(self) -> Action:
        return max(self.values, key=self.values.__getitem__)

    @property
    def is_by_index_alone(self) -> bool:
        """The values of a fresh shoe say nothing of a count, and may say the opposite."""
        return bool(self.count) and not self.is_counting

    @property
    def hint(self) -> str:
        values = "" if self.is_by_index_alone else values_in_words(self.values)
        return _joined(f"{self._who} says {self.move.word}.", values, self.why)

    @property
    def verdict(self) -> str:
        if self.move >= Action.INSURE:
            return (
                f"{self._who} says {'take' if self.move == Action.INSURE else 'decline'} insurance."
            )
        return f"{self._who} says {self.move.word} on {self.hand}."

    @property
    def why(self) -> str:
        if self.is_by_index_alone:
            return self.rule
        lead = self.values[self.best] - self.values[self.move]
        if lead <= 0:
            decides = cause(self.view, self.move, self.values, is_counting=self.is_counting)
        elif self.best not in self.right:
            decides = (
                f"The cards left happen to make it better to {self.best.word}, but keep "
                "to your count."
            )
        else:
            margin = "a hair" if lead < _HAIR else f"{lead:.0%} of the bet"
            decides = (
                f"With these exact cards, to {self.best.word} is ahead by {margin}: "
                "either is right."
            )
        return _joined(self.rule, decides)

    def objection(self, move: Action) -> str:
        """To a move that is not `right`."""
        return _joined(self.verdict, self.price_of(move), self.why)

    def price_of(self, move: Action) -> str:
        """Names the player's own wrong move, and its cost where that is known."""
        cost = self.values[self.move] - self.values[move]
        if self.is_by_index_alone or cost <= 0:
            return f"You chose {move.word}."
        chips = format_chips(cost * self.view.seats[self.view.seat].bet)
        return f"You chose {move.word}: it costs {100 * cost:.3g}% of the bet ({chips} chips)."

    @property
    def _who(self) -> str:
        return f"At {self.count.split()[-1]}, {self.adviser}" if self.count else self.adviser


def as_good_as(move: Action, values: dict[Action, float]) -> frozenset[Action]:
    return frozenset(each for each, value in values.items() if value >= values[move])


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


@dataclass(frozen=True)
class Coach:
    advisor: ResolvedPlayer
    name: str = BASIC
    mode: str = "warn"
    plan: Plan | None = None  # whose count is in use
    judges_bets: bool = False
    is_strict: bool = False  # only the plan's move is right, whatever the cards left would favour

    def advise(self, view: View) -> Advice:
        is_counting = self.plan is not None or self.advisor.counts_cards
        values = view_values(view, counting=is_counting)
        move = ask_move(self.advisor, view)
        count = self.count_at(view)
        rule = self._rule(view, move, count)
        right = as_good_as(move, values)
        if self.is_strict and (
            self._indices(view) or values[max(right, key=values.__getitem__)] - values[move] > _HAIR
        ):
            right = frozenset([move])
        return Advice(
            view, self.name, move, values, right, rule, self._count_text(count), is_counting
        )

    def advise_at(self, view: View, count: int) -> Advice:
        """By the plan, for a hand that is posed with a count."""
        moves = self.moves_at(count)
        move = Action(moves[entry_for(decision_in(view), len(moves))])
        values = view_values(view)
        right = frozenset([move]) if self._indices(view) else as_good_as(move, values)
        return Advice(
            view,
            self.name,
            move,
            values,
            right,
            self._rule(view, move, count),
            self._count_text(count),
        )

    def count_at(self, view: View) -> int:
        return counts(self.plan.strategy, view).to_play if self.plan else 0

    def moves_at(self, count: int) -> Moves:
        """The advisor's own, if it plays by a table, and otherwise basic strategy's."""
        strategy = self.advisor.strategy
        if strategy is not None and strategy.is_fixed_table:
            return strategy.moves
        if strategy is not None and len(strategy.moves_by_count) and self.plan:
            return strategy.moves_at(count)
        return basic_moves(self.advisor.rules)

    def chart_at(self, view: View) -> Chart:
        return solve(view.rules).chart_of(self.moves_at(self.count_at(view)))

    def _count_text(self, count: int) -> str:
        return f"{self.plan.count_name} {signed(count)}" if self.plan else ""

    def _indices(self, view: View) -> list[Index]:
        if self.plan is None or self.advisor is not self.plan.player:
            return []
        return indices_for(self.plan.system, basic_moves(view.rules), decision_in(view))

    def _rule(self, view: View, move: Action, count: int) -> str:
        if indices := self._indices(view):
            rules = [
                f"{each.at_or_above.word} from {signed(each.index)}, else {each.below.word}"
                for each in indices
            ]
            is_named = any(move in (each.at_or_above, each.below) for each in indices)
            first = "" if is_named else f"Where you may, {move.word} comes first. "
            return f"{first}The index: {'; and failing that, '.join(rules)}."
        moves = self.moves_at(count)
        if moves[entry_for(decision_in(view), len(moves))] != move:
            return ""
        if move >= Action.INSURE:
            return (
                "Never insure without a count." if move == Action.DECLINE and not self.plan else ""
            )
        return rule_of_thumb(view, moves)

    def advise_bet(
        self, view: View, hand: int = 0, *, may_sit_out: bool = True, may_leave: bool = True
    ) -> AdvisedBet:
        """The plan's call for one of a person's hands, from 0, as far as they can follow it."""
        plan = self.plan
        assert plan is not None
        count = counts(plan.strategy, view).to_bet
        call = plan.call_at(count, is_new_shoe=is_at_a_new_shoe(view))
        if call.leaves and may_leave:
            return AdvisedBet(0, True, self._count_text(count))
        # A mere system has no say in the number of hands.
        chips = call.bet_on(hand) if self.is_strict else call.chips
        fewest = 0 if may_sit_out else view.rules.min_bet
        return AdvisedBet(int(min(max(chips, fewest), view.chips)), False, self._count_text(count))

    def verdict_on_a_bet(self, advised: AdvisedBet) -> str:
        assert self.plan is not None
        does = f"bets {self.plan.money(advised.chips)}" if advised.chips else "sits this hand out"
        does = "leaves for a new shoe" if advised.leaves else does
        who = self.name if self.is_strict else "the system"
        return f"At a count of {advised.count.split()[-1]}, {who} {does}."


def is_at_a_new_shoe(view: View) -> bool:
    """Between rounds. A game's first shoe needs no shuffle."""
    return view.shuffle_due or view.unseen == full_shoe(view.rules.decks)


def basic_coach(rules: Rules, mode: str = "off") -> Coach:
    return Coach(basic_player(rules), BASIC, mode)


def coach_of_plan(plan: Plan, mode: str) -> Coach:
    return Coach(plan.player, "your plan", mode, plan, judges_bets=True, is_strict=True)


def coach_of_system(plan: Plan, mode: str, *, judges_bets: bool = False) -> Coach:
    return Coach(plan.player, plan.system.name[-24:], mode, plan, judges_bets)
