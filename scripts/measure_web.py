"""Times the answers of `bj web`, at the server, while many scripted players use it at once.

Half of them are the owner's browsers, with the coach, the count and hints. The rest are guests.

Example: python scripts/measure_web.py --players 30
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

from _launch import prepare

prepare()

import numpy as np  # noqa: E402

_THINKING = (0.2, 0.8)  # seconds before each answer: quicker than people are


class Browser:
    def __init__(self, link: str, path: str) -> None:
        self._address = urljoin(link, path)
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self._opener.open(link).close()
        self.milliseconds = 0.0  # of the last answer

    def ask(self, **given: object) -> dict[str, Any]:
        body = json.dumps(given).encode()
        request = urllib.request.Request(self._address, body, {"Content-Type": "application/json"})
        with self._opener.open(request) as response:
            self.milliseconds = float(response.headers["Server-Timing"].partition("dur=")[2])
            return dict(json.load(response))


def play(browser: Browser, is_guest: bool, seconds: float, seed: int) -> list[float]:
    rng = random.Random(seed)
    state = browser.ask()
    times = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(rng.uniform(*_THINKING))
        answer: dict[str, object] = {"do": state["step"], "value": 1}
        if state["step"] == "move":
            answer["value"] = rng.choice(state["turn"]["moves"])["move"]
            if not is_guest and rng.random() < 0.2:
                answer["do"] = "hint"
        state = browser.ask(at=state["at"], **answer)
        times.append(browser.milliseconds)
    return times


def seated(link: str, players: int) -> list[tuple[Browser, bool]]:
    host = Browser(link, "/api/challenge")
    while "preparing" in (state := host.ask(do="start", rounds=500)):
        time.sleep(0.2)
    guests_link = urljoin(link, f"/challenge?token={state['challenge']['token']}")
    browsers = []
    for number in range(players):
        is_guest = number % 2 == 1
        if is_guest:
            browser = Browser(guests_link, "/challenge/api")
            browser.ask(do="join", name=f"Script {number}")
        else:
            browser = Browser(link, "/api/table")
            browser.ask(do="sit", at=browser.ask()["at"], coach="comment", counting="show")
        browsers.append((browser, is_guest))
    return browsers


@contextmanager
def serving(*options: str, **variables: str) -> Iterator[str]:
    """Runs `bj web` with a data folder of its own, and gives its link."""
    command = [sys.executable, "-m", "bj_agents.cli", "web", "--no-open", "--port", "0", *options]
    with tempfile.TemporaryDirectory() as folder:
        variables = {**os.environ, **variables, "XDG_DATA_HOME": folder}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                yield server.stdout.readline().strip()
            finally:
                server.terminate()


def seconds_to_a_first_hand() -> float:
    """With nothing compiled."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as empty, serving(NUMBA_CACHE_DIR=empty) as link:
        browser = Browser(link, "/api/table")
        while "preparing" in (state := browser.ask()):
            time.sleep(0.1)
        state = browser.ask(do="sit", at=state["at"])
        state = browser.ask(do="bet", at=state["at"], value=1)
        assert "error" not in state, state
        return time.perf_counter() - start


def milliseconds_per_answer(players: int, seconds: float, is_busy: bool) -> list[float]:
    with serving("--rules", "vegas") as link:
        browsers = seated(link, players)
        if is_busy:
            Browser(link, "/api/leaderboard").ask()
        with ThreadPoolExecutor(players) as pool:
            games = [pool.submit(play, *each, seconds, seed) for seed, each in enumerate(browsers)]
        return [each for game in games for each in game.result()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--busy", action="store_true", help="start a leaderboard meanwhile")
    parser.add_argument("--cold", action="store_true", help="time a first start instead")
    given = parser.parse_args()
    if given.cold:
        print(f"From a first start to a dealt hand: {seconds_to_a_first_hand():.1f} s")
        return
    times = milliseconds_per_answer(given.players, given.seconds, given.busy)
    median, high, most = np.percentile(times, [50, 99, 100])
    print(
        f"{len(times):,} answers: median {median:.1f} ms, 99% within {high:.1f} ms, "
        f"slowest {most:.1f} ms"
    )


if __name__ == "__main__":
    main()
