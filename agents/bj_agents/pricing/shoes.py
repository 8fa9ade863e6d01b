"""Goes through recorded rounds, and adds up what each shoe's choices cost against a plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bj_agents.benchmark.replay import decisions_in
from bj_agents.plans import Call, Plan
from bj_agents.trainer.recording import Choice, RecordedBet, RecordedRound, Shoe
from bj_env.game.strategy_agent import counts
from bj_env.game.views import changed, decision_in
from bj_env.rules.actions import Action
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import entry_for
from bj_env.simulation import simulate
from bj_env.simulation.jobs import CARDS_PER_HAND
from bj_env.solver.edges import edge_of
from bj_env.table import Table, View, view_values

KINDS = ("bets", "indices", "basic")

_MOST_CARDS_PER_HAND = 6  # on average over a round
_CORRELATION_OF_HANDS = 0.37  # against one dealer: Griffin's covariance of 0.47 over 1.26
_ORDERS = 30  # of the unseen cards, by which the rest of a shoe is valued


@dataclass
class PricedShoe:
    """In chips. A cost is below 0 where his choice was worth more than the plan's."""

    costs: dict[str, float] = field(default_factory=lambda: dict.fromkeys(KINDS, 0.0))
    rounds: float = 0  # with those sat out, and those missed on the way to the next shoe
    is_whole: bool = False
    doubt: float = 0  # what the cost of his bets would lose if the edge were basic strategy's
    nearest_slips: list[float] = field(default_factory=list)  # at each decision
    swing: float = 0  # the variance of his bets' results, in that of a bet of one chip
    plan_swing: float = 0
    plan_rounds: float = 0  # of `rounds`, those in which the plan would still be at this shoe
    bets: list[tuple[float, float, float]] = field(default_factory=list)  # his, the plan's, net


class Pricer:
    """Of one person's games under one plan."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._fresh = Table(plan.rules).view()
        self._win_per_round = plan.forecast.win_per_hour / plan.forecast.rounds_per_hour
        self._walk = plan.strategy.leave_rounds

    def shoes_of(
        self, name: str, rounds: Sequence[RecordedRound], player: str
    ) -> Iterator[PricedShoe]:
        moves: dict[int, list[tuple[View, Choice, int]]] = defaultdict(list)
        for recorded, seat, made in decisions_in(name, rounds):
            if seat.player == player:
                moves[id(recorded)] += [(view, choice, seat.bet) for view, choice in made]
        by_shoe = list(_by_shoe(rounds))
        for own, following in zip(by_shoe, [*by_shoe[1:], None], strict=True):
            left = following[0].left if following else None
            shoe = self._with_its_bets(own, left, player)
            shoe.is_whole = left is not None or self._reaches_the_cut(own[-1])
            for recorded in own:
                for view, choice, bet in moves[id(recorded)]:
                    self._add_move(shoe, view, choice, bet)
            yield shoe

    def _with_its_bets(
        self, rounds: Sequence[RecordedRound], left: Shoe | None, player: str
    ) -> PricedShoe:
        """Once the plan would have left, each round is held to the plan's average round."""
        shoe = PricedShoe()
        has_stayed_on = False
        for recorded in rounds:
            time = 1 if recorded.bets is not None else self._rounds_for_each_played
            state = Shoe(recorded.unseen, recorded.seen_red)
            call = self._call_at(state, is_new_shoe=recorded.new_shoe)
            if call.leaves and not has_stayed_on:
                has_stayed_on = True
                shoe.costs["bets"] -= self._walk * self._win_per_round  # he has saved that time
                shoe.plan_rounds += self._walk
            own = _bets_of(recorded, player)
            his = [each.chips for each in own]
            plans = [] if has_stayed_on else _within_means(call, own)
            if underbet := sum(plans) - sum(his):
                edge = self._edge(state)
                shoe.costs["bets"] += underbet * edge
                shoe.doubt += underbet * (edge - self._edge(state, by_basic=True))
            shoe.costs["bets"] += has_stayed_on * self._win_per_round
            shoe.rounds += time
            shoe.plan_rounds += 0 if has_stayed_on else time
            shoe.swing += _swing_of(his)
            shoe.plan_swing += _swing_of(plans)
            net = sum(seat.net for seat in recorded.seats if seat.player == player)
            shoe.bets.append((sum(his), sum(plans), net))
        if left is not None:
            shoe.rounds += self._walk
            shoe.plan_rounds += 0 if has_stayed_on else self._walk
            if has_stayed_on:
                shoe.costs["bets"] += self._walk * self._win_per_round
            elif not self._call_at(left).leaves:
                calls = list(self._calls_after(left))
                most = self._worth_of_staying(calls, by_basic=False)
                least = self._worth_of_staying(calls, by_basic=True)
                shoe.costs["bets"] += self._walk * self._win_per_round + (most + least) / 2
                shoe.doubt += most - least
        return shoe

    def _add_move(self, shoe: PricedShoe, view: View, choice: Choice, bet: int) -> None:
        move, values = self._plans_move(view, choice)
        strategy = self._plan.strategy
        entry = entry_for(decision_in(view), len(strategy.moves))
        is_right_at_some_count = choice.first in strategy.moves_by_count[:, entry : entry + 1]
        kind = "indices" if is_right_at_some_count else "basic"
        shoe.costs[kind] += bet * (values[move] - values[choice.first])
        others = [value for each, value in values.items() if each != move]
        shoe.nearest_slips.append(bet * abs(values[move] - max(others, default=values[move])))

    def _plans_move(self, view: View, choice: Choice) -> tuple[Action, dict[Action, float]]:
        """With the key's values. An older recording lacks other seats' cards, but has its coach."""
        advised = choice.advised
        if choice.shoe is not None:
            view = _with_cards(view, choice.shoe)
        elif advised and advised.count and {advised.move, choice.first} <= advised.values.keys():
            return advised.move, advised.values
        return Action(self._plan.player.act(view)), view_values(view, counting=True)

    def _call_at(self, state: Shoe, *, is_new_shoe: bool = False) -> Call:
        count = counts(self._plan.strategy, _with_cards(self._fresh, state)).to_bet
        return self._plan.call_at(count, is_new_shoe=is_new_shoe)

    def _edge(self, state: Shoe, *, by_basic: bool = False) -> float:
        return edge_of(self._plan.rules, np.array(state.unseen, np.float64), by_basic=by_basic)

    def _calls_after(self, state: Shoe) -> Iterator[tuple[Shoe, Call]]:
        """The plan's, through the rest of this shoe, in each of `_ORDERS` orders of its cards."""
        rules = self._plan.rules
        behind_the_cut = sum(full_shoe(rules.decks)) - sum(rules.cut_range) / 2
        cards = np.repeat(np.arange(10), state.unseen)
        rng = np.random.default_rng(0)
        for _ in range(_ORDERS):
            order = rng.permutation(cards)
            left = float(len(order))
            while left > behind_the_cut:
                later = Shoe(tuple(np.bincount(order[: round(left)], minlength=10).tolist()))
                call = self._call_at(later)
                yield later, call
                if call.leaves:
                    break
                left -= CARDS_PER_HAND * (self._plan.others + max(call.hands, 1) + 1)

    def _worth_of_staying(self, calls: Sequence[tuple[Shoe, Call]], *, by_basic: bool) -> float:
        """What the plan makes of the rest of a shoe, above its average for the same time."""
        total = 0.0
        for state, call in calls:
            if call.leaves:
                total -= self._walk * self._win_per_round
            else:
                total += call.hands * call.chips * self._edge(state, by_basic=by_basic)
                total -= self._win_per_round
        return total / _ORDERS

    def _reaches_the_cut(self, last: RecordedRound) -> bool:
        rules = self._plan.rules
        dealt = sum(full_shoe(rules.decks)) - sum(last.unseen)
        hands = self._plan.others + max(len(last.seats), 1) + 1
        return bool(dealt + _MOST_CARDS_PER_HAND * hands >= rules.cut_range[0])

    @cached_property
    def _rounds_for_each_played(self) -> float:
        """For a recording that holds only the rounds that he played."""
        plan = self._plan
        if not (plan.sits_out or plan.leave_below is not None):
            return 1
        run = simulate(plan.player, rounds=200_000, seed=0, others=plan.others, raw=True)
        return run.rounds / max(run.played, 1)


def _by_shoe(rounds: Sequence[RecordedRound]) -> Iterator[list[RecordedRound]]:
    """An older recording lacks a shoe's first round if he sat that out."""
    shoe: list[RecordedRound] = []
    for recorded in rounds:
        if shoe and (recorded.new_shoe or sum(recorded.unseen) > sum(shoe[-1].unseen)):
            yield shoe
            shoe = []
        shoe.append(recorded)
    yield shoe


def _bets_of(recorded: RecordedRound, player: str) -> list[RecordedBet]:
    if recorded.bets is not None:
        return [each for each in recorded.bets if each.player == player]
    seats = (seat for seat in recorded.seats if seat.player == player)
    return [RecordedBet(player, hand, seat.bet, seat.chips) for hand, seat in enumerate(seats)]


def _within_means(call: Call, own: Sequence[RecordedBet]) -> list[int]:
    """The plan's bet on each hand. It asks for no chips that he did not have."""
    stacks = {each.hand: int(each.stack) for each in own}
    return [min(call.chips, stacks.get(hand, call.chips)) for hand in range(call.hands)]


def _swing_of(bets: Sequence[int]) -> float:
    squares = sum(bet**2 for bet in bets)
    return squares + _CORRELATION_OF_HANDS * (sum(bets) ** 2 - squares)


def _with_cards(view: View, state: Shoe) -> View:
    return changed(view, unseen=state.unseen, seen_red=state.seen_red)
