"""The trainer's objects as JSON for the page. All that they say of cards comes from views."""

import math
from collections.abc import Sequence
from typing import Any

from bj_agents.trainer.count_drills import CARDS_AT_A_TIME, CountDrill
from bj_agents.trainer.drills import HandDrill
from bj_agents.trainer.game import Game, Step
from bj_agents.trainer.review import JudgedBet, Mistake
from bj_agents.trainer.turn import Remark, Turn, question_of
from bj_agents.trainer.watching import Watching
from bj_env.game.luck import STACKED, why_luck_is_unknown
from bj_env.game.strategy_agent import counts
from bj_env.game.views import format_chips
from bj_env.render.text import outcome, outcome_word, placard
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import RANKS, SUIT_SYMBOLS, Card
from bj_env.strategy.arrays import Strategy
from bj_env.table import CardDealt, Event, HandView, HoleCardShown, MoveMade, View
from bj_env.text.output import signed

Json = dict[str, Any]

_RANK_NAMES = {1: "Ace", 11: "Jack", 12: "Queen", 13: "King"}
_SUIT_NAMES = ("spades", "diamonds", "clubs", "hearts")
_KEYS = {  # as in the terminal
    Action.HIT: "h1",
    Action.STAND: "s0",
    Action.DOUBLE: "d2",
    Action.SPLIT: "p3",
    Action.SURRENDER: "r4",
    Action.INSURE: "y",
    Action.DECLINE: "n",
}
_CHIPS = (1, 5, 25, 100, 500, 1_000, 5_000, 25_000)


def card_state(card: Card, order: int = -1) -> Json:
    """`order` is its place among the round's events, by which the page paces the dealer."""
    return {
        "rank": RANKS[card.rank - 1].replace("T", "10"),
        "suit": SUIT_SYMBOLS[card.suit],
        "isRed": card.is_red,
        "name": f"{_RANK_NAMES.get(card.rank, card.rank)} of {_SUIT_NAMES[card.suit]}",
        "order": order,
    }


def felt_state(
    view: View, names: Sequence[str], events: Sequence[Event] = (), own_seats: Sequence[int] = (0,)
) -> Json:
    dealt = [(order, each) for order, each in enumerate(events) if isinstance(each, CardDealt)]
    turned = [order for order, each in enumerate(events) if isinstance(each, HoleCardShown)]
    hole = next((order for order, each in dealt if each.card is None), -1)

    def placed(card: Card, seat: int | None) -> Json:
        found = next((pair for pair in dealt if pair[1] == CardDealt(card, seat)), None)
        if found is not None:
            dealt.remove(found)
        return card_state(card, found[0] if found else -1)

    def hand_state(hand: HandView, seat: int) -> Json:
        return {
            "cards": [placed(card, seat) for card in hand.cards],
            "label": hand.label,
            "stake": format_chips(hand.stake),
            "chip": max((chip for chip in _CHIPS if chip <= hand.stake), default=_CHIPS[0]),
            "isActive": bool(view.legal_actions) and hand is view.hand,
            "outcome": None
            if hand.net is None
            else {"kind": outcome_word(hand), "text": outcome(hand)},
        }

    dealer = [placed(card, None) for card in view.dealer.cards[:1]]
    if view.hole_card_hidden and dealer:
        dealer.append({"order": hole})
    elif dealer:
        second = card_state(view.dealer.cards[1], hole) | {"turned": turned[0] if turned else -1}
        dealer += [second, *(placed(card, None) for card in view.dealer.cards[2:])]
    seats = [
        {
            "name": names[seat.player],
            "isOwn": number in own_seats,
            "hands": [hand_state(hand, number) for hand in seat.hands],
            "insurance": _insurance(seat.insurance, seat.insurance_net),
            "moves": [
                e.action.word for e in events if isinstance(e, MoveMade) and e.seat == number
            ],
        }
        for number, seat in enumerate(view.seats)
    ]
    label = (
        view.dealer.label
        if not view.hole_card_hidden
        else "ace"
        if view.dealer.is_soft
        else str(view.dealer.total)
    )
    return {
        "dealer": {"cards": dealer, "label": label},
        "seats": seats,
        "motto": _motto(view.rules),
    }


def empty_felt(view: View, names: Sequence[str], own_seats: Sequence[int]) -> Json:
    seats = [
        {
            "name": names[seat.player],
            "isOwn": number in own_seats,
            "hands": [],
            "isBetting": number == view.seat,
        }
        for number, seat in enumerate(view.seats)
    ]
    return {"dealer": {"cards": []}, "seats": seats, "motto": _motto(view.rules)}


def _motto(rules: Rules) -> str:
    return " · ".join(placard(rules))


def _insurance(stake: float, net: float | None) -> str:
    if not stake:
        return ""
    return (
        f"Insured for {format_chips(stake)}"
        if net is None
        else f"Insurance {format_chips(net, signed=True)}"
    )


def turn_state(turn: Turn) -> Json:
    view = turn.advice.view
    remark = turn.remark
    moves = [
        {
            "move": move.word,
            "keys": list(keys),
            "isWarned": move == turn.warned,
            "isAdvised": remark is not None and move == turn.advice.move,
        }
        for move, keys in _KEYS.items()
        if move in view.legal_actions
    ]
    tone = "warning" if turn.warned is not None else "hint"
    return {
        "question": question_of(view),
        "moves": moves,
        "message": turn.message,
        "tone": tone,
        "remark": remark and _remark_state(remark),
    }


def _remark_state(remark: Remark) -> Json:
    advice = remark.advice
    has_bars = bool(remark.why) and not advice.is_by_index_alone
    values = values_state(advice.values, advice.move) if has_bars else []
    chosen = None if remark.chosen is None else remark.chosen.word
    return {
        "tone": remark.tone,
        "verdict": remark.verdict,
        "why": remark.why,
        "values": [each | {"isYours": each["move"] == chosen} for each in values],
    }


def count_in_words(strategy: Strategy, view: View) -> str:
    running, true, _ = counts(strategy, view)
    return f"Running count {signed(running)}" + (
        f", true count {signed(true)}" if strategy.per_deck else ""
    )


def game_state(game: Game) -> Json:
    setup = game.setup
    view = game.view
    state: Json = {
        "step": game.step,
        "round": game.rounds + (game.step in (Step.BET, Step.MOVE)),
        "rounds": setup.rounds,
        "chips": format_chips(view.chips),
        "notice": game.notice,
        "felt": felt_state(view, game.names, game.events, game.own_seats),
        "shoe": _shoe(game),
    }
    if setup.counting == "show" and setup.coach.plan is not None:
        state["count"] = count_in_words(setup.coach.plan.strategy, view)
    played = game.last_turn
    if played is not None and played.remark is not None and setup.coach.mode != "off":
        state["remark"] = _remark_state(played.remark)
        state["notice"] = game.notice.removesuffix(played.comment)  # which the remark says
    if game.turn is not None:
        state["turn"] = turn_state(game.turn)
    if game.step == Step.BET:
        state |= {"felt": empty_felt(view, game.names, game.own_seats), "bet": _bet(game)}
    if game.step == Step.GO_ON and game.has_ended_a_shoe:
        state["notice"] = f"{state['notice']} The cut card is out: this shoe is over.".strip()
    if game.step == Step.QUIZ:
        state["quiz"] = f"What is the {game.quiz_kind} count?"
    return state


def _shoe(game: Game) -> Json | None:
    view = game.view
    if not view.rules.has_cut_card:
        return None
    size = 52 * view.rules.decks
    left = size if game.step == Step.BET and view.shuffle_due else view.cards_left
    in_play = 0 if game.step == Step.BET else sum(isinstance(e, CardDealt) for e in game.events)
    shares = {"share": left / size, "discarded": max(size - left - in_play, 0) / size}
    if game.setup.hides_cards_left:
        return {name: round(share, 2) for name, share in shares.items()}
    return shares | {"cards": left}


def _bet(game: Game) -> Json:
    view = game.view
    rules = view.rules
    most = min(rules.max_bet or math.inf, view.chips)
    smallest = max(chip for chip in _CHIPS if rules.min_bet % chip == 0)
    chips = [chip for chip in _CHIPS if smallest <= chip <= most]
    hands = game.setup.hands
    return {
        "label": f"Bet, hand {game.hand_to_bet + 1} of {hands}" if hands > 1 else "Your bet",
        "last": int(min(game.last_bets.get(0, rules.min_bet), most)),
        "chips": chips[:5],
        "maySitOut": game.may_sit_out,
        "mayLeaveShoe": game.may_leave_the_shoe,
    }


def review_state(game: Game) -> Json:
    score = game.scores[0]
    figures = [("Rounds", f"{min(game.rounds, score.rounds)}{score.summary(game.rounds)}")]
    if score.decisions:
        hints = f"; {score.hinted} needed a hint" if score.hinted else ""
        figures.append(("Right decisions", f"{score.right} of {score.decisions}{hints}"))
        figures.append(("Wrong moves cost", f"{score.given_up / score.rounds:.2%} of a bet a hand"))
    for name, own in (("Right bets", game.bets), ("Count quiz", game.quizzes)):
        if own.asked:
            figures.append((name, f"{own.right} of {own.asked}"))
    for name, other in zip(game.names[1:], game.scores[1:], strict=True):
        figures.append(
            (
                f"{name}, beside you",
                f"{format_chips(other.net, signed=True)} chips; {other.outcomes}",
            )
        )
    parts = [("Net", score.net, "chips won or lost")]
    if score.rounds_by_chance == score.rounds:
        parts.append(("Luck", score.luck, "the fall of the cards"))
        parts.append(("Skill", score.net - score.luck, "your play, and the house edge"))
    else:
        figures.append(("Luck", f"not known: {why_luck_is_unknown(game.setup.rules) or STACKED}"))
    return {
        "reason": game.reason,
        "parts": [
            {"name": name, "chips": format_chips(chips, signed=True), "about": about}
            for name, chips, about in parts
        ],
        "figures": figures,
        "mistakes": [
            mistake_state(each) | {"wasCalledOff": each.round > game.rounds}
            for each in game.mistakes
        ],
        "hasRecording": bool(game.recorded),
    }


def mistake_state(mistake: Mistake | JudgedBet) -> Json:
    if isinstance(mistake, JudgedBet):
        verdict = mistake.verdict.capitalize()
        return {"round": mistake.round, "verdict": verdict, "about": mistake.about}
    advice = mistake.decision.advice
    view = advice.view
    return {
        "round": mistake.round,
        "cards": [card_state(card) for card in view.hand.cards],
        "up": card_state(view.up_card),
        "verdict": mistake.verdict.capitalize(),
        "cost": f"{mistake.cost:.1%} of the bet",
        "why": advice.why,
    }


def drill_state(drill: HandDrill | CountDrill) -> Json:
    state: Json = {"score": str(drill.score), "notice": drill.notice, "number": drill.score.asked}
    if drill.is_over:
        return state | {"kind": "over", "summary": [line for line in drill.summary() if line]}
    if isinstance(drill, HandDrill):
        view = drill.turn.advice.view
        return state | {
            "kind": "hand",
            "score": drill.status,
            "felt": felt_state(view, ["You"] * len(view.seats), own_seats=[view.seat]),
            "turn": turn_state(drill.turn),
            "correction": drill.correction,
        }
    question = drill.question
    return state | {
        "kind": drill.name,
        "notice": f"The last one. {drill.notice}" if drill.score.asked else drill.notice,
        "system": drill.plan.system.name,
        "facts": question.facts,
        "asks": question.asks,
        "mayPlayTwo": drill.name == "bets" and drill.plan.two_hands_from is not None,
        "mayLeave": drill.name == "bets" and drill.plan.leave_below is not None,
        "cards": [card_state(card) for card in question.cards],
        "atATime": CARDS_AT_A_TIME if drill.name == "deck" else 1,
        "tray": question.discarded
        and {"cards": question.discarded, "of": 52 * drill.plan.rules.decks},
    }


def watching_state(watching: Watching) -> Json:
    strategy = watching.player.strategy
    return {
        "name": watching.name,
        "felt": felt_state(watching.view, [watching.name], watching.events),
        "message": watching.verdict,
        "values": values_state(watching.values, watching.move),
        "count": count_in_words(strategy, watching.view)
        if strategy and strategy.keeps_count
        else "",
        "summary": watching.summary(),
        "isOver": watching.is_over,
    }


def values_state(values: dict[Action, float], chosen: Action | None) -> list[Json]:
    ranked = sorted(values, key=lambda move: -values[move])
    return [
        {"move": move.word, "value": values[move], "isChosen": move == chosen} for move in ranked
    ]
