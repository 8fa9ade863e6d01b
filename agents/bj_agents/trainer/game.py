"""A sitting at a table: bets, moves, quizzes and shoes, each as an answer to its `step`."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

import numpy as np

from bj_agents.plans import Plan
from bj_agents.scripted import basic_player
from bj_agents.trainer.coach import Coach, is_at_a_new_shoe
from bj_agents.trainer.lessons import Lesson
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import AdvisedBet, RecordedBet, RecordedRound, RecordedSeat, Shoe
from bj_agents.trainer.review import JudgedBet, Mistake, judged_bets
from bj_agents.trainer.scorecard import Score, Scorecard
from bj_agents.trainer.turn import Decision, Turn
from bj_env import limits
from bj_env.errors import BlackjackError, InputError
from bj_env.game.agent import ask_bet, ask_move, for_a_bet
from bj_env.game.luck import luck_of
from bj_env.game.strategy_agent import counts
from bj_env.game.table import checked_bet, shuffle_before_next_round
from bj_env.game.views import format_chips
from bj_env.rules import Rules
from bj_env.rules.actions import Action, Phase
from bj_env.rules.cards import full_shoe
from bj_env.simulation.logs import GameLog
from bj_env.table import Agent, CardDealt, Event, Shuffled, Table, View
from bj_env.text.files import is_same_file
from bj_env.text.output import counted, signed
from bj_env.text.parsing import parse_number, parse_whole

MOST_CHIPS = 999_999
COUNTING = ("off", "show", "quiz", "true-quiz")
Answer = TypeVar("Answer")
UNNAMED = "You"
_ROUNDS_PER_QUIZ = 3
_BETS_OF_COMPANY = 1_000


class Step(StrEnum):
    """What a game waits for."""

    BET = "bet"
    MOVE = "move"
    GO_ON = "go-on"  # after a round
    QUIZ = "quiz"
    ANOTHER_SHOE = "another-shoe"
    OVER = "over"


@dataclass(frozen=True, kw_only=True)
class Setup:
    rules: Rules
    coach: Coach
    seed: int | None = None
    cards: str | None = None
    chips: float = 1000
    bet: int | None = None
    people: Sequence[str] = (UNNAMED,)
    hands: int = 1  # for each person
    company: Sequence[tuple[str, Agent]] = ()
    company_chips: float | None = None  # by default, as many as a person has
    shoes: int | None = None
    rounds: int | None = None
    counting: str = "off"  # by the coach's plan
    seeds_each_round: bool = False  # so that all get the same deals, whatever they do
    on_round: Callable[[RecordedRound], None] | None = None
    log: GameLog | None = None
    progress: Progress | None = None
    kept_in: Path | None = None  # by default, a new file among the games of `progress`
    is_test: bool = False  # with no hints, and no word on bets

    @property
    def hides_cards_left(self) -> bool:
        """Where the decks left are to be judged by eye."""
        return self.is_test or self.counting == "true-quiz"


def seated_by_plan(setup: Setup, plan: Plan) -> Setup:
    """With its bankroll, its hands and its company."""
    hands = 1 if plan.two_hands_from is None else 2
    chips = plan.bankroll or max(setup.chips, 200 * plan.rules.min_bet)
    setup = dataclasses.replace(setup, chips=chips, hands=hands)
    basic = basic_player(plan.rules)
    free_seats = limits.SEATS - hands * len(setup.people)
    others = [("basic", basic)] * max(min(plan.others, free_seats) - len(setup.company), 0)
    lasting = max(chips, _BETS_OF_COMPANY * plan.rules.min_bet)  # he cannot sit out without them
    company = [*setup.company, *others]
    return dataclasses.replace(setup, company=company, company_chips=min(lasting, limits.CHIPS))


def seed_of_round(seed: int, number: int) -> int:
    return int(np.random.SeedSequence([seed, number]).generate_state(1, np.uint64)[0])


def as_the_round_ended(view: View, before: View, events: Sequence[Event]) -> View:
    """The `view`, with the count of the shoe that its round was dealt from.

    After the cut card, a table's own view already counts the next shoe. `before` is the view
    from which the round's bets were made.
    """
    if view.legal_actions or not (view.shuffle_due and view.rules.has_cut_card):
        return view
    unseen, seen_red = list(before.unseen), list(before.seen_red or [0] * 10)
    if Shuffled(discards_only=True) in events:
        unseen, seen_red = list(full_shoe(view.rules.decks)), [0] * 10
    for hand in (view.dealer, *(hand for seat in view.seats for hand in seat.hands)):
        for card in hand.cards:
            unseen[card.value - 1] -= 1
            seen_red[card.value - 1] += card.is_red
    return dataclasses.replace(view, unseen=tuple(unseen), seen_red=tuple(seen_red))


class Game:
    """An answer that is refused raises `InputError`, and changes nothing."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        rules = setup.rules
        self.names = [*setup.people, *(name for name, _ in setup.company)]
        own_seats = [player for player in range(len(setup.people)) for _ in range(setup.hands)]
        self._players = [*own_seats, *range(len(setup.people), len(self.names))]
        parse_whole(len(self._players), "The number of seats in all", 1, limits.SEATS)
        if len(set(setup.people)) < len(setup.people):
            raise InputError("Give each person a name of their own.")
        if setup.counting == "true-quiz" and setup.coach.plan and setup.coach.plan.system.imbalance:
            name = setup.coach.plan.system.name
            raise InputError(
                f"{name} is unbalanced, and has no true count. Ask for the running count."
            )
        chips = parse_number(setup.chips, "chips", rules.min_bet, limits.CHIPS)
        if setup.bet is not None:
            checked_bet(setup.bet, rules, chips)
        self.first_chips = [chips] * len(setup.people)
        self.first_chips += [setup.company_chips or chips] * len(setup.company)
        self.table = Table(
            rules, seed=setup.seed, chips=self.first_chips, cards=setup.cards, seats=self._players
        )
        self.own_seats = range(len(own_seats))

        self.step = Step.BET
        self.view = self.table.view()  # for whoever is asked
        self.turn: Turn | None = None
        self.notice = ""  # on the last answer
        self.last_turn: Turn | None = None  # that a person has played in this round
        self.reason = ""  # why it is over
        self.events: list[Event] = []  # of this round so far
        self.last_bets: dict[int, int] = {}  # by player
        self.rounds = 0
        self.scores = [Scorecard() for _ in self.names]
        self.bets = Score()
        self.quizzes = Score()
        self.mistakes: list[Mistake | JudgedBet] = []
        self.recorded: list[RecordedRound] = []
        self._kept_in = (setup.kept_in or setup.progress.new_game()) if setup.progress else None
        self._shoe_score = Scorecard()
        self._shoe_rounds = 0
        self._shoes = 0
        self._left: Shoe | None = None  # since the last round
        self._left_by: RecordedBet | None = None
        self._open_betting()

    @property
    def is_kept(self) -> bool:
        """As the last game, for a review."""
        progress = self.setup.progress
        return bool(progress and self._kept_in and is_same_file(self._kept_in, progress.last_game))

    @property
    def hand_to_bet(self) -> int:
        """Which of a person's hands the bet that is due is for, from 0."""
        return self.view.seat % self.setup.hands

    @property
    def may_sit_out(self) -> bool:
        return bool(self.setup.company or any(self._bets))

    @property
    def may_leave_the_shoe(self) -> bool:
        plan = self.setup.coach.plan
        return bool(
            plan
            and plan.leave_below is not None
            and not (self._bets or is_at_a_new_shoe(self.view))
        )

    @property
    def has_ended_a_shoe(self) -> bool:
        """Whether the cut card came out in the round that lies settled on the table."""
        setup = self.setup
        return self.view.shuffle_due and setup.rules.has_cut_card and not setup.seeds_each_round

    def bet(self, amount: object) -> None:
        self._expect(Step.BET)
        view = self.view
        chips = checked_bet(amount, view.rules, view.chips)
        if not (chips or self.may_sit_out):
            raise InputError(f"The minimum bet is {format_chips(view.rules.min_bet)}.")
        self.notice = ""
        coach = self.setup.coach
        advised = self._advised_bet() if coach.judges_bets else None
        is_told = not self.setup.is_test
        if is_told and advised is not None and (advised.leaves or chips != advised.chips):
            assert coach.plan is not None
            made = f"You bet {coach.plan.money(chips)}" if chips else "You sat out"
            self.notice = f"{made}. {coach.verdict_on_a_bet(advised)}"
        if chips:
            self.last_bets[self._players[view.seat]] = chips
        self._place(view, chips, advised)
        self._take_bets()

    def leave_the_shoe(self) -> None:
        self._expect(Step.BET)
        if not self.may_leave_the_shoe:
            raise InputError("Only a plan that leaves bad shoes may do that, before its bets.")
        advised = self._advised_bet()
        verdict = self.setup.coach.verdict_on_a_bet(advised)
        verdict = "Right: on to a new shoe." if advised.leaves else verdict
        self.notice = "" if self.setup.is_test else verdict
        self._left = Shoe(self.view.unseen, self.view.seen_red)
        self._left_by = self._recorded_bet(self.view, 0, advised)
        shuffle_before_next_round(self.table)
        if self.setup.log is not None:
            self.setup.log.end_shoe()
        self._open_betting()

    def hint(self) -> None:
        self._expect(Step.MOVE)
        assert self.turn is not None
        self.turn.hint()

    def move(self, move: Action) -> None:
        """After a warning, the same turn is still due."""
        self._expect(Step.MOVE)
        assert self.turn is not None
        decision = self.turn.choose(move)
        self.notice = self.turn.comment
        if decision is not None:
            self.last_turn = self.turn
            self.turn = None
            self._decisions.append(decision)
            self.events += self.table.act(move)
            self._play_on()

    def go_on(self) -> None:
        self._expect(Step.GO_ON)
        self.notice = ""
        self.last_turn = None
        is_quizzed = self.setup.counting in ("quiz", "true-quiz")
        if reason := self._reason_to_stop():
            self._end(reason)
        elif self.has_ended_a_shoe:
            self.step = Step.ANOTHER_SHOE
            self.notice = self._shoe_summary()
        elif is_quizzed and not self.view.shuffle_due and self.rounds % _ROUNDS_PER_QUIZ == 0:
            self.step = Step.QUIZ
        else:
            self._open_betting()

    def another_shoe(self, *, is_wanted: bool) -> None:
        self._expect(Step.ANOTHER_SHOE)
        self.notice = ""
        if not is_wanted:
            self._end(f"{self._shoe_summary()}\nYou stopped at the cut card.")
            return
        self._shoe_score = Scorecard()
        self._shoe_rounds = 0
        self._open_betting()

    @property
    def quiz_kind(self) -> str:
        return "true" if self.setup.counting == "true-quiz" else "running"

    def give_count(self, answer: float) -> None:
        self._expect(Step.QUIZ)
        plan = self.setup.coach.plan
        assert plan is not None
        running, true, _ = counts(plan.strategy, self.view)
        if self.quiz_kind == "running":
            is_right = abs(answer - running) < 0.005
            truth = signed(running)
        else:
            # Nobody sees the decks left exactly, so the nearest half deck is right too.
            by_eye = counts(plan.strategy._replace(deck_step=26), self.view).to_play
            is_right = answer in (true, by_eye)
            truth = f"{signed(true)} (running {signed(running)})"
        self.quizzes.add(is_right=is_right)
        self.notice = f"{'Right' if is_right else 'No'}: the {self.quiz_kind} count was {truth}."
        self._open_betting()

    def leave(self) -> None:
        if self.step != Step.OVER:
            unfinished = " The unfinished round is called off." if self.table.legal_actions else ""
            self._end(f"You left the table.{unfinished}")

    def _expect(self, step: Step) -> None:
        if self.step != step:
            raise InputError(f"That does not fit now: the game is at the step '{self.step}'.")

    def _end(self, reason: str) -> None:
        self.step = Step.OVER
        self.reason = reason
        if self.table.legal_actions:
            self._list_unfinished_mistakes()
        self.turn = None
        if self.setup.log is not None:
            self.setup.log.end_shoe()

    def _list_unfinished_mistakes(self) -> None:
        """A round that is called off has no score and no record, but its wrong moves were made."""
        held_back = self.turn.warned_of if self.turn else None
        for decision in (*self._decisions, held_back):
            if decision is not None and decision.is_mistake:
                name = self.names[self._players[decision.advice.view.seat]]
                self.mistakes.append(Mistake(self.rounds + 1, name, decision))

    def _open_betting(self) -> None:
        setup = self.setup
        if setup.seeds_each_round:
            seed = seed_of_round(setup.seed or 0, self.rounds)
            self.table = Table(setup.rules, seed=seed, chips=self.table.stacks, seats=self._players)
        self._bets: list[int] = []
        self._own_bets: list[RecordedBet] = []
        self._take_bets()

    def _advised_bet(self) -> AdvisedBet:
        return self.setup.coach.advise_bet(
            self.view,
            self.hand_to_bet,
            may_sit_out=self.may_sit_out,
            may_leave=self.may_leave_the_shoe,
        )

    def _recorded_bet(self, view: View, chips: int, advised: AdvisedBet | None) -> RecordedBet:
        name = self.names[self._players[view.seat]]
        return RecordedBet(name, view.seat % self.setup.hands, chips, view.chips, advised)

    def _place(self, view: View, chips: int, advised: AdvisedBet | None = None) -> None:
        """A person's bet."""
        self._bets.append(chips)
        self._own_bets.append(self._recorded_bet(view, chips, advised))

    def _take_bets(self) -> None:
        """Up to the next that a person must give, or else deal."""
        setup = self.setup
        for seat in range(len(self._bets), len(self._players)):
            player = self._players[seat]
            staked = sum(
                bet for bet, own in zip(self._bets, self._players, strict=False) if own == player
            )
            view = for_a_bet(self.table.view(player), seat, staked)
            if seat not in self.own_seats:
                self._bets.append(self._ask_company(ask_bet, player, view))
            elif view.chips < (setup.bet or setup.rules.min_bet):
                self._place(view, 0)
            elif setup.bet:
                self._place(view, setup.bet)
            else:
                self.step = Step.BET
                self.view = view
                return
        self._deal()

    def _deal(self) -> None:
        if not any(self._bets):
            self.notice = "Nobody has bet, so no cards are dealt."
            self._open_betting()
            return
        self._before = self.table.view()
        self._stacks_before = self.table.stacks
        self._decisions: list[Decision] = []
        self.events = list(self.table.bet(*self._bets))
        is_news = self.rounds and self.setup.rules.has_cut_card and not self.setup.seeds_each_round
        if Shuffled() in self.events and is_news:
            self.notice = f"The cards are shuffled: this is a new shoe. {self.notice}".strip()
        self._play_on()

    def _play_on(self) -> None:
        """Up to a person's turn, or the end of the round."""
        setup = self.setup
        while self.table.legal_actions:
            self.view = view = self.table.view()
            if view.seat in self.own_seats:
                self.step = Step.MOVE
                self.turn = Turn(setup.coach.advise(view), setup.coach.mode, self.table.check)
                self.turn.gives_hints = not setup.is_test
                return
            self.events += self.table.act(
                self._ask_company(ask_move, self._players[view.seat], view)
            )
        self.view = as_the_round_ended(self.table.view(), self._before, self.events)
        self.step = Step.GO_ON
        self._keep_the_round()
        self._score_the_round()
        if Shuffled(discards_only=True) in self.events:
            self.notice = f"The shoe ran dry, so the discards were shuffled in. {self.notice}"

    def _ask_company(self, ask: Callable[[Agent, View], Answer], player: int, view: View) -> Answer:
        """An agent that fails ends the game."""
        name, agent = self.setup.company[player - len(self.setup.people)]
        try:
            return ask(agent, view)
        except BlackjackError as error:
            self._end(f"{name} cannot play on. {error}")
            raise

    def _decisions_at(self, seat: int) -> list[Decision]:
        return [each for each in self._decisions if each.advice.view.seat == seat]

    def _keep_the_round(self) -> None:
        setup = self.setup
        played = [seat for seat in self.own_seats if self.view.seats[seat].hands]
        if setup.log is not None:
            setup.log.add_round(self.table, self._before, played)
        recorded = RecordedRound(
            setup.rules,
            new_shoe=Shuffled() in self.events,
            unseen=self._before.unseen,
            dealer=self.view.dealer.cards,
            seats=tuple(map(self._recorded_seat, played)),
            bets=tuple(self._own_bets),
            seen_red=self._before.seen_red,
            left=self._left,
            left_by=self._left_by,
        )
        self._left = self._left_by = None
        self.recorded.append(recorded)
        if setup.on_round is not None:
            setup.on_round(recorded)
        if setup.progress is not None and self._kept_in is not None:
            setup.progress.keep_round(self._kept_in, recorded)
            if len(setup.people) == 1:
                for bet in judged_bets(len(self.recorded), recorded):
                    setup.progress.note("table-bets", bet.is_right)
                for decision in self._decisions:
                    lesson, made = Lesson.of(decision.advice), decision.choice.first
                    setup.progress.note("table", decision.is_right, lesson, made=made)

    def _recorded_seat(self, number: int) -> RecordedSeat:
        seat = self.view.seats[number]
        decisions = self._decisions_at(number)
        dealt = (
            each.card for each in self.events if isinstance(each, CardDealt) and each.seat == number
        )
        return RecordedSeat(
            player=self.names[seat.player],
            bet=seat.bet,
            chips=_chips_within_reach(decisions) or self._stacks_before[seat.player],
            cards=tuple(card for card in dealt if card is not None),
            choices=tuple(each.choice for each in decisions),
            net=seat.net or 0,
            luck=luck_of(self.table, number),
        )

    def _score_the_round(self) -> None:
        self.rounds += 1
        self._shoe_rounds += 1
        self._shoes += self.view.shuffle_due
        for bet in judged_bets(self.rounds, self.recorded[-1]):
            self.bets.add(is_right=bet.is_right)
            if not bet.is_right:
                self.mistakes.append(bet)
        for number, seat in enumerate(self.view.seats):
            if seat.hands:
                decisions = self._decisions_at(number)
                self.scores[seat.player].add(seat, decisions, luck_of(self.table, number))
                wrong = (each for each in decisions if each.is_mistake)
                self.mistakes += (
                    Mistake(self.rounds, self.names[seat.player], each) for each in wrong
                )
                if number in self.own_seats:
                    self._shoe_score.add(seat)

    def _reason_to_stop(self) -> str | None:
        setup = self.setup
        richest = max(self.table.stacks[: len(setup.people)])
        needed = setup.bet or setup.rules.min_bet
        if richest > MOST_CHIPS >= setup.chips:
            return f"{format_chips(richest)} chips: past {MOST_CHIPS:,}, you have broken the bank."
        if richest < needed:
            return f"Out of chips: {format_chips(richest)} cannot cover a bet of {needed:,}."
        if self._shoes == setup.shoes:
            shoes = counted(self._shoes, "shoe")
            return f"{self._shoe_summary()}\nYou asked for {shoes}, and that was the last."
        if self.rounds == setup.rounds:
            return f"You asked for {counted(self.rounds, 'round')}, and that was the last."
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


def _chips_within_reach(decisions: Sequence[Decision]) -> float | None:
    """The player's other seats draw on the same stack, so look at this seat's first move."""
    views = [each.advice.view for each in decisions]
    view = next((v for v in views if v.phase == Phase.PLAYING), views[0] if views else None)
    if view is None:
        return None
    seat = view.seats[view.seat]
    return round(view.chips + seat.bet + seat.insurance, 2)
