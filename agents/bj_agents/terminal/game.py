"""Draws a game, reads its answers, and prints the reckoning at the end."""

from collections import Counter
from functools import partial

from rich.text import Text

from bj_agents.terminal.asking import ask_for_bet, ask_for_move
from bj_agents.terminal.screen import WIDTH, Screen, draw_cards
from bj_agents.terminal.terminal import LINES, Terminal, ask_until_taken
from bj_agents.trainer.count_drills import number_in
from bj_agents.trainer.game import Game, Setup, Step
from bj_agents.trainer.review import JudgedBet, Mistake, mistake_lines
from bj_env.game.luck import STACKED, why_luck_is_unknown
from bj_env.game.table import inventory
from bj_env.game.views import format_chips
from bj_env.rehearsing import rehearse
from bj_env.rules.cards import NEW_DECK
from bj_env.table import MoveMade, Table

_ROOM = LINES - 2  # for the reckoning, between the command and the next prompt


def play_game(setup: Setup, *, checks_deck: bool = False) -> Game:
    """Until it is over, or the player leaves."""
    game = Game(setup)
    terminal = Terminal()
    plan = setup.coach.plan
    screen = Screen(
        terminal, game.names, plan.strategy if plan and setup.counting == "show" else None
    )
    screen.hides_cards_left = setup.hides_cards_left
    try:
        rehearse(setup.rules)
        with terminal.taken_over():
            if checks_deck:
                _check_deck(Table(setup.rules, seed=setup.seed), screen)
            while game.step != Step.OVER:
                _ask(game, screen)
    except KeyboardInterrupt:
        game.leave()
    for line in _reckoning(game, _ROOM if terminal.is_a_screen else None):
        terminal.console.print(line, soft_wrap=True)
    return game


def _ask(game: Game, screen: Screen) -> None:
    screen.notice = game.notice
    view = game.view
    if game.step == Step.BET:
        _ask_for_bet(game, screen)
        return
    screen.moves = {}
    for event in game.events:
        if isinstance(event, MoveMade) and event.seat not in game.own_seats:
            screen.moves.setdefault(event.seat, []).append(event.action.word)
    if game.turn is not None:
        chart = None if game.setup.is_test else partial(game.setup.coach.chart_at, view)
        ask_for_move(screen, game.turn, game.move, chart, gives_hints=game.turn.gives_hints)
        return
    screen.stacks = game.table.stacks
    if screen.focus not in game.own_seats or not view.seats[screen.focus].hands:
        screen.focus = next((seat for seat in game.own_seats if view.seats[seat].hands), 0)
    if game.step == Step.QUIZ:
        question = f"What is the {game.quiz_kind} count?"
        show = partial(screen.show, view)
        ask_until_taken(
            show, screen.terminal, question, lambda text: game.give_count(number_in(text))
        )
    elif game.step == Step.ANOTHER_SHOE:
        game.another_shoe(is_wanted=_wants_another_shoe(game, screen))
    else:
        reads_keys = screen.terminal.reads_keys
        screen.show(view, Text("Enter or space to go on, q to quit " if reads_keys else "", "bold"))
        if reads_keys:
            screen.terminal.wait_for_enter()
        game.go_on()


def _ask_for_bet(game: Game, screen: Screen) -> None:
    def place(typed: object) -> None:
        if typed == "n" and game.may_leave_the_shoe:
            game.leave_the_shoe()
        else:
            game.bet(typed)

    player = game.view.seats[game.view.seat].player
    more_keys = "0 sits out, " if game.may_sit_out and game.setup.coach.is_strict else ""
    more_keys += "n new shoe, " if game.may_leave_the_shoe else ""
    ask_for_bet(screen, game.view, game.names[player], game.last_bets.get(player), place, more_keys)


def _wants_another_shoe(game: Game, screen: Screen) -> bool:
    message = game.notice
    while True:
        screen.show(game.view, Text("Another shoe? [y] yes  [n] no ", "bold"), message)
        answer = screen.terminal.read_key()
        if answer in ("", "y", "yes", "n", "no"):
            return not answer.startswith("n")
        message = f"{game.notice} Answer y or n."


def _check_deck(table: Table, screen: Screen) -> None:
    rules = table.rules
    terminal = screen.terminal
    lines = [Text(" A deck in new-deck order", "bold")]
    for start in range(0, 52, 13):
        suit = draw_cards(NEW_DECK[start : start + 13], WIDTH - 1, 4, screen.glyphs)
        lines += [Text(" ") + line for line in suit]
    if rules.is_infinite:
        verdict = "The shoe is complete: it is endless, and each of these cards is always in it."
    elif inventory(table) == Counter(NEW_DECK * int(rules.decks)):
        verdict = f"The shoe is complete: {52 * rules.decks} cards, {rules.decks} of each."
    else:
        raise AssertionError("the shoe does not hold whole decks")
    prompt = Text(" Enter or space to play " if terminal.reads_keys else "", "bold")
    terminal.show(lines, [Text(f" {verdict}", "green")], prompt)
    if terminal.reads_keys:
        terminal.wait_for_enter()


def _reckoning(game: Game, room: int | None) -> list[str]:
    """With `room`, it fits in so many lines: the mistakes give way, and then each one's figures."""
    opening = ["", *game.reason.split("\n")]
    closing = [*_drill_scores(game), *_standings(game)]
    lines = [*opening, *_reports(game), *closing]
    if room is not None and _height(lines) > room - 2:
        lines = [*opening, *closing]
    if not game.mistakes:
        return lines
    may_drill = game.is_kept and any(
        isinstance(each, Mistake) and each.round <= game.rounds for each in game.mistakes
    )
    advice = ["", "To drill just these: bj review --drill"] if may_drill else []
    whole = [*lines, "", *mistake_lines(game.mistakes), *advice]
    if room is None or _height(whole) <= room:
        return whole
    shown = max((room - _height(lines) - 3) // 2, 0)
    # A wrong bet has no price here, so wrong bets take the room that wrong moves leave.
    by_cost = sorted(game.mistakes, key=lambda each: -each.cost if isinstance(each, Mistake) else 1)
    costliest = sorted(by_cost[:shown], key=lambda each: each.round)
    which = "some" if game.bets.right < game.bets.asked else "the costliest"
    rest = (
        f"Of {len(game.mistakes)} mistakes, those are {which}."
        if shown
        else f"{len(game.mistakes)} mistakes."
    )
    where = " All: bj review." if game.is_kept else ""
    where += " To drill: add --drill" if may_drill else ""
    return [*lines, "", *mistake_lines(costliest), rest + where]


def _height(lines: list[str]) -> int:
    return sum(1 + max(len(line) - 1, 0) // (WIDTH + 1) for line in lines)


def _reports(game: Game) -> list[str]:
    setup = game.setup
    unknown = why_luck_is_unknown(setup.rules) or STACKED
    lines = []
    for name, score in zip(setup.people, game.scores, strict=False):
        lines += ["", name] if len(setup.people) > 1 else [""]
        has_wrong_bets = any(isinstance(m, JudgedBet) and m.player == name for m in game.mistakes)
        lines += score.report(game.rounds, setup.chips, unknown, has_wrong_bets=has_wrong_bets)
    return lines


def _drill_scores(game: Game) -> list[str]:
    lines = []
    if game.bets.asked:
        lines.append(f"Right bets       {game.bets.right} of {game.bets.asked}")
    if game.quizzes.asked:
        lines.append(f"Count quiz       {game.quizzes.right} of {game.quizzes.asked} right")
    return lines


def _standings(game: Game) -> list[str]:
    if len(game.names) == 1:
        return []
    lines = ["", "Standings"]
    ranked = sorted(zip(game.names, game.scores, strict=True), key=lambda each: -each[1].net)
    for place, (name, score) in enumerate(ranked, 1):
        net = format_chips(score.net, signed=True)
        per_chip = score.net / max(score.wagered, 1)
        lines.append(
            f"{place:>2}. {name:<14}{net:>10} chips {per_chip:+8.1%} of bets; {score.outcomes}"
        )
    return lines
