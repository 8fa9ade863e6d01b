"""A sitting at the terminal table: rounds, shoes, and the reckoning at the end."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from rich.text import Text

from bj_agents.terminal.coach import Coach, rehearse
from bj_agents.terminal.human import Decision, Human
from bj_agents.terminal.progress import Progress
from bj_agents.terminal.recording import RecordedRound, RecordedSeat
from bj_agents.terminal.review import Mistake, mistake_lines
from bj_agents.terminal.scorecard import Scorecard
from bj_agents.terminal.screen import WIDTH, Screen, draw_cards
from bj_agents.terminal.terminal import Terminal, ask_number
from bj_env import limits
from bj_env.errors import InputError
from bj_env.game.agent import round_steps
from bj_env.game.luck import STACKED, luck_of, why_luck_is_unknown
from bj_env.game.strategy_agent import counts
from bj_env.game.table import checked_bet, inventory
from bj_env.game.views import format_chips
from bj_env.rules import Rules
from bj_env.rules.actions import Phase
from bj_env.rules.cards import NEW_DECK
from bj_env.simulation.logs import GameLog
from bj_env.strategy.arrays import Strategy
from bj_env.table import Agent, CardDealt, Event, MoveMade, Shuffled, Table, View
from bj_env.text.output import counted
from bj_env.text.parsing import parse_number, parse_whole

MOST_CHIPS = 999_999
_ROUNDS_PER_QUIZ = 3


@dataclass(frozen=True, kw_only=True)
class Setup:
    rules: Rules
    coach: Coach
    seed: int | None = None
    cards: str | None = None
    chips: float = 1000
    bet: int | None = None
    people: Sequence[str] = ("You",)
    hands: int = 1  # for each person
    company: Sequence[tuple[str, Agent]] = ()
    shoes: int | None = None
    rounds: int | None = None
    count: Strategy | None = None
    quiz: str | None = None  # "running" or "true": ask for that count instead of showing it
    check_deck: bool = False
    on_round: Callable[[RecordedRound], None] | None = None
    log: GameLog | None = None
    progress: Progress | None = None


class Game:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        rules = setup.rules
        names = [*setup.people, *(name for name, _ in setup.company)]
        own_seats = [player for player in range(len(setup.people)) for _ in range(setup.hands)]
        players = [*own_seats, *range(len(setup.people), len(names))]
        parse_whole(len(players), "The number of seats in all", 1, limits.SEATS)
        if len(set(setup.people)) < len(setup.people):
            raise InputError("Give each person a name of their own.")
        chips = parse_number(setup.chips, "chips", rules.min_bet, limits.CHIPS)
        if setup.bet is not None:
            checked_bet(setup.bet, rules, chips)
        self._table = Table(rules, seed=setup.seed, chips=chips, cards=setup.cards, seats=players)
        self._terminal = Terminal()
        self._screen = Screen(self._terminal, names, None if setup.quiz else setup.count)
        self._people = [
            Human(
                self._screen,
                setup.coach,
                name=name,
                fixed_bet=setup.bet,
                check_move=self._table.check,
            )
            for name in setup.people
        ]
        self._agents: list[Agent] = [*self._people, *(agent for _, agent in setup.company)]
        self._own_seats = {seat: self._people[player] for seat, player in enumerate(own_seats)}
        self._scores = [Scorecard() for _ in names]
        self._shoe_score = Scorecard()
        self._mistakes = list[Mistake]()
        self._lines = list[str]()
        self._is_kept = False  # as the last game, for `bj review`
        self._rounds = self._shoe_rounds = self._shoes = self._quizzes = self._right_counts = 0

    def play(self) -> None:
        try:
            rehearse(self._setup.rules)
            with self._terminal.taken_over():
                if self._setup.check_deck:
                    self._check_deck()
                while (reason := self._next_round()) is None:
                    pass
        except KeyboardInterrupt:
            unfinished = " The unfinished round is called off." if self._table.legal_actions else ""
            reason = f"You left the table.{unfinished}"
        if self._setup.log is not None:
            self._setup.log.end_shoe()
        lines = ["", reason, *self._reckoning()]
        if self._mistakes:
            lines += ["", *mistake_lines(self._mistakes)]
            if self._is_kept:
                lines += ["", "To drill just these: bj review --drill"]
        for line in lines:
            self._terminal.console.print(line, soft_wrap=True)

    def _next_round(self) -> str | None:
        """Play a round, and return the reason if the game ends with it."""
        table = self._table
        screen = self._screen
        before = table.view()
        stacks = table.stacks
        steps = round_steps(table, self._agents)
        events = list(next(steps))
        screen.moves = {}
        screen.focus = next(seat for seat in self._own_seats if table.view().seats[seat].bet)
        if Shuffled() in events and self._rounds and self._setup.rules.has_cut_card:
            screen.notice = "The cards are shuffled: this is a new shoe."
        for event in (event for step in steps for event in step):
            events.append(event)
            if isinstance(event, MoveMade) and event.seat not in self._own_seats:
                screen.moves.setdefault(event.seat, []).append(event.action.word)

        after = table.view()
        recorded = recorded_round(before, table, events, self._own_seats, stacks)
        if self._setup.on_round is not None:
            self._setup.on_round(recorded)
        if self._setup.progress is not None and self._terminal.reads_keys:
            self._lines.append(recorded.as_line())
            self._is_kept = self._setup.progress.keep_game(self._lines)
        if self._setup.log is not None:
            self._setup.log.add_round(table, before, list(self._own_seats))
        self._score(after)
        if Shuffled(discards_only=True) in events:
            screen.notice = f"The shoe ran dry, so the discards were shuffled in. {screen.notice}"
        screen.stacks = table.stacks
        self._pause(after)
        return self._reason_to_stop(after) or self._between_rounds(after)

    def _score(self, view: View) -> None:
        self._rounds = self._rounds + 1
        self._shoe_rounds = self._shoe_rounds + 1
        self._shoes += view.shuffle_due
        for number, seat in enumerate(view.seats):
            made = self._own_seats[number].decisions if number in self._own_seats else []
            if seat.hands:
                own = [each for each in made if each.advice.view.seat == number]
                self._scores[seat.player].add(seat, own, luck_of(self._table, number))
                if number in self._own_seats:
                    self._shoe_score.add(seat)
        if self._setup.progress and self._terminal.reads_keys and len(self._people) == 1:
            for decision in self._people[0].decisions:
                self._setup.progress.note("table", decision.advice.hand, decision.is_right)
        for person in self._people:
            wrong = (each for each in person.decisions if each.is_mistake)
            self._mistakes += (Mistake(self._rounds, person.name, each) for each in wrong)
            person.decisions.clear()

    def _pause(self, view: View) -> None:
        if not self._terminal.reads_keys:
            self._screen.show(view, "")
            return
        self._screen.show(view, Text("Enter or space to go on, q to quit ", "bold"))
        while self._terminal.read_key():
            pass

    def _reason_to_stop(self, view: View) -> str | None:
        setup = self._setup
        stacks = self._table.stacks[: len(self._people)]
        needed = setup.bet or setup.rules.min_bet
        if max(stacks) > MOST_CHIPS:
            return (
                f"{format_chips(max(stacks))} chips: past {MOST_CHIPS:,}, you have broken the bank."
            )
        if max(stacks) < needed:
            return f"Out of chips: {format_chips(max(stacks))} cannot cover a bet of {needed:,}."
        if self._shoes == setup.shoes:
            shoes = counted(self._shoes, "shoe")
            return f"{self._shoe_summary()}\nYou asked for {shoes}, and that was the last."
        if self._rounds == setup.rounds:
            return f"You asked for {counted(self._rounds, 'round')}, and that was the last."
        return None

    def _between_rounds(self, view: View) -> str | None:
        if view.shuffle_due and self._setup.rules.has_cut_card:
            summary = self._shoe_summary()
            self._shoe_score = Scorecard()
            self._shoe_rounds = 0
            answer = None
            retry = ""
            while answer not in ("", "y", "yes", "n", "no"):
                self._screen.show(
                    view, Text("Another shoe? [y] yes  [n] no ", "bold"), summary + retry
                )
                answer = self._terminal.read_key()
                retry = " Answer y or n."
            return f"{summary}\nYou stopped at the cut card." if answer in ("n", "no") else None
        if self._setup.quiz and not view.shuffle_due and self._rounds % _ROUNDS_PER_QUIZ == 0:
            self._quiz(view)
        return None

    def _shoe_summary(self) -> str:
        score = self._shoe_score
        played = counted(self._shoe_rounds, "round")
        if score.rounds > self._shoe_rounds:
            played += f" ({score.rounds} hands)"
        return (
            f"The cut card is out. This shoe: {played}, {score.outcomes}; "
            f"net {format_chips(score.net, signed=True)}."
        )

    def _quiz(self, view: View) -> None:
        count = self._setup.count
        kind = self._setup.quiz
        assert count is not None
        answer = ask_number(
            partial(self._screen.show, view), self._terminal, f"What is the {kind} count?"
        )
        running, true, _ = counts(count, view)
        # Nobody sees the decks left exactly, so a true count by the nearest half deck is right too.
        by_eye = counts(count._replace(deck_step=26), view).to_play
        is_right = abs(answer - running) < 0.005 if kind == "running" else answer in (true, by_eye)
        self._quizzes = self._quizzes + 1
        self._right_counts = self._right_counts + is_right
        truth = f"{running:+zg}" if kind == "running" else f"{true:+d} (running {running:+zg})"
        self._screen.notice = f"{'Right' if is_right else 'No'}: the {kind} count was {truth}."

    def _check_deck(self) -> None:
        rules = self._setup.rules
        lines = [Text(" A deck in new-deck order", "bold")]
        for start in range(0, 52, 13):
            suit = draw_cards(NEW_DECK[start : start + 13], WIDTH - 1, 4, self._screen.glyphs)
            lines += [Text(" ") + line for line in suit]
        if rules.is_infinite:
            verdict = (
                "The shoe is complete: it is endless, and each of these cards is always in it."
            )
        elif inventory(self._table) == Counter(NEW_DECK * int(rules.decks)):
            verdict = f"The shoe is complete: {52 * rules.decks} cards, {rules.decks} of each."
        else:
            raise AssertionError("the shoe does not hold whole decks")
        prompt = Text(" Enter or space to play " if self._terminal.reads_keys else "", "bold")
        self._terminal.show(lines, [Text(f" {verdict}", "green")], prompt)
        while self._terminal.reads_keys and self._terminal.read_key():
            pass

    def _reckoning(self) -> list[str]:
        names = self._screen.names
        lines = []
        for player, score in enumerate(self._scores[: len(self._people)]):
            lines += ["", names[player]] if len(self._people) > 1 else [""]
            lines += score.report(
                self._rounds, self._setup.chips, why_luck_is_unknown(self._setup.rules) or STACKED
            )
        if bets := [is_right for person in self._people for is_right in person.bets_judged]:
            lines.append(f"Right bets       {sum(bets)} of {len(bets)}")
        if self._quizzes:
            lines.append(f"Count quiz       {self._right_counts} of {self._quizzes} right")
        if len(names) > 1:
            lines += ["", "Standings"]
            ranked = sorted(zip(names, self._scores, strict=True), key=lambda each: -each[1].net)
            for place, (name, score) in enumerate(ranked, 1):
                net = format_chips(score.net, signed=True)
                per_chip = score.net / max(score.wagered, 1)
                lines.append(
                    f"{place:>2}. {name:<14}{net:>10} chips {per_chip:+8.1%} of bets; "
                    + score.outcomes
                )
        return lines


def recorded_round(
    before: View,
    table: Table,
    events: Sequence[Event],
    people: Mapping[int, Human],
    stacks_before: Sequence[float],
) -> RecordedRound:
    """`people` are by seat, and still hold the round's decisions."""
    after = table.view()
    seats = []
    for number, person in people.items():
        seat = after.seats[number]
        if seat.hands:
            decisions = [each for each in person.decisions if each.advice.view.seat == number]
            dealt = (e.card for e in events if isinstance(e, CardDealt) and e.seat == number)
            cards = tuple(card for card in dealt if card is not None)
            chips = _chips_within_reach(decisions) or stacks_before[seat.player]
            choices = tuple(each.choice for each in decisions)
            result = seat.net or 0, luck_of(table, number)
            seats.append(RecordedSeat(person.name, seat.bet, chips, cards, choices, *result))
    is_new_shoe = Shuffled() in events
    return RecordedRound(after.rules, is_new_shoe, before.unseen, after.dealer.cards, tuple(seats))


def _chips_within_reach(decisions: Sequence[Decision]) -> float | None:
    """The player's other seats draw on the same stack, so look at this seat's first move."""
    views = [each.advice.view for each in decisions]
    view = next((v for v in views if v.phase == Phase.PLAYING), views[0] if views else None)
    if view is None:
        return None
    seat = view.seats[view.seat]
    return round(view.chips + seat.bet + seat.insurance, 2)
