"""An agent plays alone, a move at a time, beside the answer key."""

from bj_agents.terminal.coach import rehearse, values_in_words
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_env.game.agent import ask_bet, ask_move
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.table import Table, View, view_values
from bj_env.text.output import counted

_STACK = 1_000  # minimum bets


def watch(
    name: str, agent: ResolvedPlayer, rules: Rules, seed: int, cards: str | None, rounds: int | None
) -> None:
    table = Table(rules, seed=seed, chips=_STACK * rules.min_bet, cards=cards)
    terminal = Terminal()
    strategy = agent.strategy
    screen = Screen(terminal, [name], strategy if strategy and strategy.keeps_count else None)
    played = 0
    cost = 0.0

    def show(view: View, message: str) -> None:
        screen.show(view, "Enter or space to go on, q to quit ", message)
        while terminal.read_key():
            pass

    try:
        rehearse(rules)
        with terminal.taken_over():
            while played != rounds and table.chips >= rules.min_bet:
                table.bet(ask_bet(agent, table.view()) or rules.min_bet)
                while table.legal_actions:
                    view = table.view()
                    move = ask_move(agent, view)
                    values = view_values(view, counting=agent.counts_cards)
                    loss = given_up(values, move)
                    verdict = f"which costs {loss:.1%} of the bet" if loss else "the best move"
                    show(view, f"{name} chooses {move.word}, {verdict}. {values_in_words(values)}")
                    table.act(move)
                    cost += loss
                played += 1
                show(table.view(), "")
    except KeyboardInterrupt:
        pass
    staked = sum(hand.stake for hand in table.view().seats[0].hands) if table.legal_actions else 0
    net = format_chips(table.chips + staked - _STACK * rules.min_bet, signed=True)
    summary = f"{name}: {counted(played, 'round')}, {net} chips; its moves gave up {cost:.3f} bets."
    terminal.console.print(summary, soft_wrap=True)
