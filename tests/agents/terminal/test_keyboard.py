"""The game on a real pseudo-terminal of 80 by 24, read through a terminal emulator."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte
import pytest

from bj_agents.trainer.progress import Progress


class Session:
    def __init__(self, *arguments, command="play", **environment):
        self.keyboard, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.mode = termios.tcgetattr(self.device)
        self.screen = pyte.Screen(80, 24)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        plain = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bj_agents.cli", command, "--seed", "1", *arguments],
            env=plain | {"TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"} | environment,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.device),
        )

    def press(self, keys, until):
        os.write(self.keyboard, keys.encode())
        give_up = time.monotonic() + 300
        while until not in (text := "\n".join(self.screen.display)) or self._has_output(0.1):
            assert time.monotonic() < give_up, text
            if self._has_output(0.1):
                self.raw += (data := os.read(self.keyboard, 65536))
                self._stream.feed(data)
            else:
                assert self.process.poll() is None, text
        return text

    def resize(self, lines, columns):
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        self.screen.resize(lines, columns)
        self.process.send_signal(signal.SIGWINCH)

    def _has_output(self, seconds):
        return bool(select.select([self.keyboard], [], [], seconds)[0])


@pytest.fixture
def start():
    sessions = []
    yield (
        lambda *arguments, **environment: (
            sessions.append(Session(*arguments, **environment)) or sessions[-1]
        )
    )
    for session in sessions:
        session.process.kill()
        session.process.wait()
        os.close(session.keyboard)
        os.close(session.device)


@pytest.mark.slow
@pytest.mark.parametrize("leave", ["q", "\x03", "\x04"])
def test_single_keys_play_and_leaving_restores_the_terminal(start, leave):
    game = start("--cards", "Th 6s 9d Tc 7s")
    game.press("", "Your bet")
    game.press("15\x7f0\r", "»You: 19«")
    assert "red" in {cell.fg for row in game.screen.buffer.values() for cell in row.values()}
    game.press("z", "is not a move")
    game.press("s", "won 10")
    assert "won 10" in game.press("h", "Enter or space")
    assert "won 10" not in game.press(" ", "Enter for 10")
    game.press(leave, "Net              +10 chips")
    assert game.process.wait() == 0
    assert termios.tcgetattr(game.device) == game.mode
    assert game.raw.count(b"\x1b[?1049h") == game.raw.count(b"\x1b[?1049l") == 1


@pytest.mark.slow
@pytest.mark.parametrize("company", [[], ["--with", *["dealer"] * 6]])
def test_four_hands_a_long_one_and_a_huge_stack_fit_in_plain_ascii(start, company):
    others = "T " * (len(company) - 1)
    cards = f"2 {others} 6 2 {others} T 2 2  A A A A A A 4 A A A A 4  T T T  T"
    flags = ["--cards", cards, "--chips", "999999", "--bet", "200000", "--coach", "off", *company]
    game = start(*flags, NO_COLOR="1", PYTHONIOENCODING="ascii")
    game.press("", ">You: 4<")
    game.press("ppp" + "h" * 11 + "s", ">Hand 2: 12<")
    shown = game.press("sss", "Enter or space")
    assert game.screen.display[0].startswith(" BLACKJACK")
    assert "Hand 4: 12" in shown
    assert "Chips 1,799,999" in shown
    assert shown.count("won 200,000") == 4
    assert game.raw.isascii()
    assert {(c.fg, c.bg) for row in game.screen.buffer.values() for c in row.values()} == {
        ("default", "default")
    }


@pytest.mark.slow
def test_a_typed_word_is_one_move(start):
    game = start("--bet", "10", "--hands", "2", "--coach", "off", "--cards", "8 6 5 8 5 T 3 2 9")
    game.press("", "[p] split")
    game.press("split\r", "»Hand 1: 11«")
    game.press("s", "»Hand 2: 10«")  # and now the rest of "stand", from someone who types slowly
    shown = game.press("tand\r?", "says double")
    assert "»Hand 2: 10«" in shown
    assert "(x2)" not in shown


@pytest.mark.slow
def test_a_resize_redraws_and_a_tiny_window_says_so(start):
    game = start()
    game.press("", "Your bet")
    game.resize(10, 60)
    game.press("", "The window is 60 by 10")
    game.resize(24, 80)
    assert "BLACKJACK" in game.press("", "Your bet")


@pytest.mark.slow
def test_a_missed_cell_comes_back_in_the_next_drill(start):
    first = start("pairs", "--rules", "vegas", command="drill")
    first.press("", "[p] split")
    first.press("r", "No. Basic strategy says")
    (missed,) = Progress().missed()["basic"]
    first.process.kill()
    again = start("all", "--rules", "vegas", command="drill")
    assert missed in again.press("", "Missed before")
    again.press("?", "EV in bets")
    assert "Missed" not in start("all", "--no-progress", command="drill").press("", "[s] stand")


@pytest.mark.slow
def test_keys_typed_while_it_compiles_are_dropped(start, tmp_path):
    game = start("--bet", "10", "--cards", "T 6 6 9", NUMBA_CACHE_DIR=str(tmp_path))
    game.press("", "compiling the table")
    assert "You: 16" in game.press("hh", "[h] hit")
    assert "Right decisions  1 of 1" in game.press("sq", "Right decisions")


@pytest.mark.slow
def test_the_last_game_is_reviewed_and_agrees_with_the_progress(start, bj):
    game = start("--bet", "10", "--coach", "off", "--rules", "vegas", "--cards", "T A 9 9")
    game.press("", "Insurance for 5?")
    game.press("y", "[h] hit")
    game.press("s", "to go on")
    assert "Right decisions  1 of 2" in game.press("q", "bj review --drill")
    kept = bj("progress --json").json
    assert (kept["days"][0]["right"], kept["missed"]["basic"]) == (1, ["insurance"])
    assert "you chose insure; decline was right" in bj("review").out


@pytest.mark.slow
def test_erase_and_off_hold_at_once_for_a_running_game(start, bj):
    game = start("--bet", "10", "--coach", "off", "--cards", "2 9 3 K " * 3)
    game.press("", "[h] hit")
    game.press("s", "to go on")
    bj("progress --erase")
    game.press(" ", "[h] hit")
    game.press("s", "to go on")
    assert bj("review --json").json["rounds"] == 1
    bj("progress --off --erase")
    game.press(" ", "[h] hit")
    game.press("s", "to go on")
    assert "bj review" not in game.press("q", "Right decisions")
    assert not list(Progress().path.parent.rglob("*.jsonl"))


@pytest.mark.slow
def test_a_key_sequence_makes_no_move(start):
    game = start("--bet", "10", "--coach", "off", "--cards", "5 6 6 9")
    game.press("", "[d] double")
    keys = "\x1b[15;3~" + "\x1b[1;9H" + "\x1bd" + "\x1bOS" + "\x1b[[D"
    shown = game.press(f"{keys}?", "says double")
    assert "»You: 11«" in shown


@pytest.mark.slow
def test_a_game_is_kept_though_its_terminal_is_closed(start, bj):
    game = start("--bet", "10", "--coach", "off", "--cards", "5 6 6 9")
    game.press("", "[d] double")
    game.press("s", "to go on")
    game.process.kill()
    game.process.wait()
    shown = bj("review").out
    assert "Your last kept game, of 20" in shown
    assert "you chose stand; double was right" in shown


@pytest.mark.slow
def test_a_question_mark_explains_and_goes_back_to_what_was_typed(start):
    game = start("--cards", "T 6 9 T 7")
    game.press("", "Your bet")
    game.press("1?", "How blackjack is played")
    assert "just Enter to go back" in game.press("score\r", "Kelly bets")
    game.press("\r", "q to quit): 1")
    game.press("0\r?", "[?] help")
    game.press("?", "How blackjack is played")
    game.press("\rs", "won 10")
