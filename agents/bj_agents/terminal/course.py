"""Draws the ladder and its lessons, and leads from each to the next."""

import textwrap

from bj_agents.terminal.drill import run_drill
from bj_agents.terminal.keyboard import Quit
from bj_agents.terminal.screen import WIDTH
from bj_agents.terminal.terminal import Terminal
from bj_agents.trainer.ladder import Ladder, Next
from bj_agents.trainer.steps import Step


def run_course(ladder: Ladder, first: Next | None) -> None:
    """Until the learner quits. Without a `first` thing to do, it opens on the ladder."""
    course = _Course(ladder)
    try:
        chosen = first
        while True:
            chosen = course.ask(course.show(chosen))
    except Quit:
        pass


class _Course:
    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder
        self._terminal = Terminal()

    def show(self, chosen: Next | None) -> Next:
        """Does what was chosen, or shows the ladder, and gives what comes after."""
        if chosen is None or chosen.step is None:
            return self._show_the_ladder()
        if chosen.do == "lesson":
            return self._show_the_lesson(chosen.step)
        attempt = self._ladder.start(chosen.step, is_test=chosen.do == "test")
        self._say("", attempt.title, style="bold")
        run_drill(attempt.drill, attempt)
        self._ladder.mark(attempt)
        if attempt.outcome is None:
            return Next(chosen.do, chosen.step, "You stopped before the end. Next, start it again.")
        self._say("", attempt.outcome.verdict, style="bold")
        return attempt.outcome.next

    def ask(self, offered: Next) -> Next | None:
        """The learner's choice. None is the ladder."""
        steps = self._ladder.steps
        step = offered.step
        choices: dict[str, Next | None] = {"": offered, "a": None}
        choices |= {str(n): Next("lesson", each, "") for n, each in enumerate(steps, 1)}
        menu = f"[1-{len(steps)}] a step  [a] all steps  [q] quit"
        if step is None:
            self._say(
                "", f"{offered.words} With the same game or plan, run: bj ready", style="cyan"
            )
        else:
            self._say("", offered.words, style="cyan")
            choices["l"] = Next("lesson", step, "")
            choices["d"] = Next("drill", step, "")
            choices["t"] = Next("test", step, "")
            menu = f"Enter for the {offered.do}, or [l] lesson  [d] drill  [t] test\n{menu}"
        while True:
            self._terminal.console.print(menu)
            answer = self._terminal.read_key()
            if answer in choices:
                return choices[answer]
            self._say("Type one of these, and then Enter.", style="yellow")

    def _show_the_ladder(self) -> Next:
        ladder = self._ladder
        passed = ladder.passed()
        count = f", counting by {ladder.plan.system.name}" if ladder.can_be_counted else ""
        self._say("", f"The ladder for {ladder.plan.rules.plain_name()}{count}", "", style="bold")
        for number, step in enumerate(ladder.steps, 1):
            mark = "passed" if step.name in passed else ""
            line = f"{number:>3}  {step.title:<19}{mark:<8}{step.goal}"
            self._say(line, style="green" if mark else "")
        self._say("", *ladder.remarks)
        return ladder.next()

    def _show_the_lesson(self, step: Step) -> Next:
        self._say("", step.title, style="bold")
        for paragraph in step.lesson:
            self._say("", paragraph)
        self._say("")
        width = max(len(case) for case, _ in step.rules_of_thumb) + 2
        for case, rule in step.rules_of_thumb:
            self._say(f"  {case:<{width}}{rule}", indent=width + 2)
        return Next("drill", step, step.terms)

    def _say(self, *paragraphs: str, style: str = "", indent: int = 0) -> None:
        for paragraph in paragraphs:
            lines = textwrap.fill(paragraph, WIDTH - 1, subsequent_indent=" " * indent)
            self._terminal.console.print(lines, style=style, soft_wrap=True)
