"""Starts `bj web` as a user does, and talks to it as its page does."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urljoin


class Served:
    def __init__(self, process, folder):
        self.process = process
        self.link = process.stdout.readline().strip()
        assert self.link.startswith("http://127.0.0.1:"), process.stderr.read()
        self.folder = folder / "bj-env"

    def address(self, path):
        return urljoin(self.link, path)

    def owner(self):
        return Client(self.link, "/api/table")

    def guest(self, token):
        return Client(self.address(f"/challenge?token={token}"), "/challenge/api")


@contextmanager
def serving(folder, *arguments, port=0):
    command = [sys.executable, "-m", "bj_agents.cli", "web", "--no-open", "--port", str(port)]
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        env={**os.environ, "XDG_DATA_HOME": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            served = Served(process, folder)
            served.owner().ask("/api/table")  # which waits until it is ready
            yield served
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


class Client:
    """One browser, with its cookies."""

    def __init__(self, link, path):
        self._link = link
        self._path = path
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self.request(link)

    def request(self, path, body=None, headers=None):
        """The status, and the text."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        request = urllib.request.Request(urljoin(self._link, path), body, headers)
        try:
            with self._opener.open(request) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def ask(self, path=None, **given):
        while True:
            status, text = self.request(path or self._path, json.dumps(given).encode())
            assert status == 200, text
            if "preparing" not in (answer := json.loads(text)):
                return answer
            time.sleep(0.1)

    def do(self, action, value=None, path=None, **more):
        return self.ask(path, do=action, value=value, at=self.ask(path).get("at"), **more)

    def stand_to_the_end_of_the_round(self):
        state = self.ask()
        while state["step"] == "move":
            offered = [each["move"] for each in state["turn"]["moves"]]
            state = self.do("move", "stand" if "stand" in offered else "decline")
        return state
