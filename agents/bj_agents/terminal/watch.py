"""Shows an agent's play, a key at a time."""

from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_agents.trainer.watching import Watching
from bj_env.rehearsing import rehearse


def watch(watching: Watching) -> None:
    terminal = Terminal()
    strategy = watching.player.strategy
    screen = Screen(
        terminal, [watching.name], strategy if strategy and strategy.keeps_count else None
    )
    try:
        rehearse(watching.player.rules)
        with terminal.taken_over():
            while not watching.is_over:
                screen.show(watching.view, "Enter or space to go on, q to quit ", watching.message)
                terminal.wait_for_enter()
                watching.go_on()
    except KeyboardInterrupt:
        pass
    if watching.fault is not None:
        raise watching.fault
    terminal.console.print(watching.summary(), soft_wrap=True)
