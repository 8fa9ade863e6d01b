"""A few dealt hands that teach the goal, the cards and each move."""

from dataclasses import dataclass

from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.turn import Turn
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.table import Event, Table, View

RULES = Rules.preset("vegas")  # which has every move
BET = 10


@dataclass(frozen=True)
class TaughtHand:
    title: str
    cards: str  # in the order of dealing
    moves: tuple[tuple[Action, str], ...]  # each with what is said before it
    moral: str


HANDS = (
    TaughtHand(
        "The goal",
        "K 7 9 T",
        (
            (
                Action.STAND,
                "Get nearer to 21 than the dealer, without going over. Number cards count their "
                "number, and picture cards count 10. You have bet 10 chips, and hold 19. "
                "That is plenty: stand, to take no more cards.",
            ),
        ),
        "The dealer turned up his second card, and had 17. Your 19 is nearer to 21, so you win "
        "as much as you bet.",
    ),
    TaughtHand(
        "Taking a card",
        "5 T 3 Q 4 8",
        (
            (Action.HIT, "You have only 8. Hit, to take another card."),
            (
                Action.HIT,
                "Now you have 12, and a ten would put you over 21. But the dealer shows a strong "
                "card, and 12 will seldom beat him. Hit again.",
            ),
            (Action.STAND, "That makes 20. Stand."),
        ),
        "You both have 20. A tie is called a push, and you keep your bet.",
    ),
    TaughtHand(
        "Going over 21",
        "T 9 5 J 8",
        (
            (
                Action.HIT,
                "You have 15, and the dealer's 9 will usually beat that. Risk it: hit.",
            ),
        ),
        "Over 21 is a bust: you lose at once, whatever the dealer has. It was still the best move. "
        "Good play loses less over many hands, but cannot win each one.",
    ),
    TaughtHand(
        "How the dealer plays",
        "T 6 3 K 9",
        (
            (
                Action.STAND,
                "The dealer has no choice: he must take cards until he has 17 or more. With a 6 "
                "as his up card, he often busts. Your 13 is poor, but let him run the risk: stand.",
            ),
        ),
        "He had 16, had to take a card, and went over. So your 13 wins.",
    ),
    TaughtHand(
        "Aces",
        "A 8 5 T 9 4",
        (
            (
                Action.HIT,
                "An ace counts 11, or 1 if 11 would be too much. You have a soft 16: no card can "
                "bust it. Hit.",
            ),
            (Action.HIT, "25 would be too much, so the ace now counts 1: a hard 15. Hit again."),
            (Action.STAND, "That makes 19. Stand."),
        ),
        "Your 19 beats his 18. The ace gave you a second chance.",
    ),
    TaughtHand(
        "A blackjack",
        "A 9 J 8",
        (),
        "An ace and a card worth 10, as your first two cards, are a blackjack. It pays 3 to 2: "
        "15 for your 10. Some tables pay only 6 to 5, which is 12. Keep away from those.",
    ),
    TaughtHand(
        "Doubling",
        "6 5 5 T 9 3",
        (
            (
                Action.DOUBLE,
                "11 is a fine start, and the dealer's 5 is weak. Double: you bet twice as much, "
                "and get exactly one more card.",
            ),
        ),
        "Your 20 beats his 18, and wins 20 chips in place of 10.",
    ),
    TaughtHand(
        "Splitting",
        "8 7 8 T K A",
        (
            (
                Action.SPLIT,
                "16 is the worst total, but yours is a pair. Split it: for a second bet, each 8 "
                "starts a hand of its own.",
            ),
            (Action.STAND, "You play them one at a time. The first has 18. Stand."),
            (Action.STAND, "The second has 19. Stand."),
        ),
        "Both hands beat his 17, so one bad hand became two wins.",
    ),
    TaughtHand(
        "Giving up",
        "T K 6 Q",
        (
            (
                Action.SURRENDER,
                "16 against a ten loses about three times in four. Some tables let you give up "
                "your first two cards, and keep half of your bet. Surrender.",
            ),
        ),
        "You lost 5 chips in place of 10. Only the very worst hands are worth giving up.",
    ),
    TaughtHand(
        "Insurance",
        "T A Q 7",
        (
            (
                Action.DECLINE,
                "The dealer shows an ace, and offers insurance: a side bet that he has a "
                "blackjack. He has one too seldom for it to pay. Say no: decline.",
            ),
            (Action.STAND, "He has no blackjack, so the hand goes on. Stand on your 20."),
        ),
        "Your 20 beats his 18. Unless you count cards, never take insurance.",
    ),
)
CLOSING = (
    "You have now made every move. Which one is best depends on your hand and the dealer's up "
    "card. That is called basic strategy, and the course teaches it a step at a time."
)


class FirstHands:
    """Takes only the move that is being taught. `turn` is None once a hand has been played."""

    def __init__(self) -> None:
        self._coach = basic_coach(RULES)
        self.number = 1
        self.is_over = False
        self._deal(chips=10 * BET)

    @property
    def hand(self) -> TaughtHand:
        return HANDS[self.number - 1]

    @property
    def place(self) -> str:
        return f"Hand {self.number} of {len(HANDS)}"

    @property
    def view(self) -> View:
        return self._table.view()

    @property
    def turn(self) -> Turn | None:
        return Turn(self._coach.advise(self.view), "off") if self._moves_left else None

    @property
    def taught(self) -> Action | None:
        return self._moves_left[0][0] if self._moves_left else None

    @property
    def words(self) -> str:
        return self._moves_left[0][1] if self._moves_left else self.hand.moral

    def choose(self, move: Action) -> None:
        """Another move than the taught one leaves the cards alone, and gets a `correction`.

        Raises:
            IllegalActionError: It is not allowed now.
        """
        self._table.check(move)
        taught = self._moves_left[0][0]
        if move != taught:
            self.correction = f"You could {move.word}, but here it is better to {taught.word}."
            return
        self.correction = ""
        self.events += self._table.act(move)
        self._moves_left.pop(0)

    def go_on(self) -> None:
        if self._moves_left:
            raise InputError("Play this hand first.")
        if self.number == len(HANDS):
            self.is_over = True
        else:
            self.number += 1
            self._deal(self._table.chips)

    def _deal(self, chips: float) -> None:
        self._table = Table(RULES, chips=chips, cards=self.hand.cards)
        self._moves_left = list(self.hand.moves)
        self.events: list[Event] = list(self._table.bet(BET))
        self.correction = ""
