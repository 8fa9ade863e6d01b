import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DATA, ROOT
from PIL import Image

from bj_agents import load_agent
from bj_agents.cli import main
from bj_agents.cli.app import app
from bj_env import evaluate

OWN_AGENTS = """
import time
from bj_env import Action, as_agent

one_hot = lambda function: as_agent(function, observation="one-hot")

class Stander:
    def act(self, view):
        return Action.STAND

class Slow(Stander):
    def act(self, view):
        time.sleep(0.01)
        return Action.STAND

class Counter(Stander):
    counts_cards = True

def by_view(view):
    return Action.STAND

@one_hot
def by_observation(obs, mask):
    return 0

@one_hot
def by_optional_mask(obs, mask=None):
    return int(mask.argmax() + obs[:19].sum() - 1)

@one_hot
def by_observation_alone(obs, move=0):
    return move

class Martingale(Stander):
    stake, chips = 1, 0

    def bet(self, view):
        self.stake = 2 if view.chips < self.chips else 1
        self.chips = view.chips
        return self.stake

def broken(view):
    return 1 / 0
"""


@pytest.mark.slow
def test_the_leaderboard(bj):
    names = ["random", "counter", "dealer", "basic", "hi-lo", "tabular", "ppo", "dqn"]
    board = bj(
        "benchmark --rounds 4e5 --seed 1 --json --csv board.csv --plot board.png", *names
    ).json
    agents = {agent["name"]: agent for agent in board["agents"]}
    assert list(agents) == names
    assert agents["basic"]["regret"] == pytest.approx(0.003370557315 - 0.003340035500, abs=1e-9)
    assert (agents["basic"]["vs_basic"], agents["basic"]["vs_basic_se"]) == (0, 0)
    assert (agents["hi-lo"]["regret"], agents["counter"]["regret"]) == (None, None)
    assert agents["random"]["regret_se"] == 0 == agents["dealer"]["regret_se"]
    assert agents["random"]["regret"] == evaluate(load_agent("random")).regret
    for name in ("dealer", "dqn"):  # paired cards measure the exact gap, and more sharply
        gap = agents["basic"]["regret"] - agents[name]["regret"]
        assert abs(agents[name]["vs_basic"] - gap) < 3.5 * agents[name]["vs_basic_se"]
    assert agents["tabular"]["raw"]["vs_basic_se"] < agents["tabular"]["raw"]["ev_se"] / 3
    with Path("board.csv").open() as file:
        ranked = [row["name"] for row in csv.DictReader(file)]
    assert (ranked[0], ranked[4:6], set(ranked[6:])) == (
        "basic",
        ["dealer", "random"],
        {"counter", "hi-lo"},
    )
    assert Image.open("board.png").width > 500
    assert board == bj("benchmark --rounds 4e5 --seed 1 --json --workers 1", *names).json


@pytest.mark.slow
def test_own_agents(bj, tmp_path):
    (tmp_path / "my_agents.py").write_text(OWN_AGENTS)
    functions = ("by_view", "by_observation", "by_optional_mask", "by_observation_alone")
    objects = ("Stander", *functions, "Counter")
    names = [f"my_agents:{name}" for name in objects]
    *alike, counter = bj("benchmark --rounds 300 --seed 1 --json", *names).json["agents"]
    assert len({(agent["ev"], agent["regret"]) for agent in alike}) == 1
    assert counter["regret"] is None
    shown = bj("benchmark basic my_agents.py:Slow --rounds 1e5 --slow-seconds 0.1").out
    assert "Slow is slow, so it played fewer rounds" in shown
    doubled = bj("simulate --agent my_agents:Martingale --rounds 500 --seed 1 --json").json
    assert doubled["average_bet"] == pytest.approx(1 + doubled["lost"], abs=1.1 / 500)
    assert "ZeroDivisionError" in bj("benchmark my_agents:broken").refusal
    assert "no attribute 'Nobody'" in bj("benchmark my_agents:Nobody").refusal


def test_own_agents_with_the_same_file_names_stay_apart(bj, tmp_path):
    bot = "from tuning import LIMIT\ndef play(view): return int(view.hand.total < LIMIT)"
    for folder, limit in (("ann", 0), ("bob", 17)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bot.py").write_text(bot)
        (tmp_path / folder / "tuning.py").write_text(f"LIMIT = {limit}")
    names = ["ann/bot.py:play", "bob/bot.py:play", "ann/bot.py:play"]
    command = "benchmark --rules hit-stand --rounds 300 --seed 1 --json"
    ann, bob, ann_again = (each["regret"] for each in bj(command, *names).json["agents"])
    assert ann == ann_again > 2 * bob


@pytest.mark.parametrize("module", ["agents.py", "agents", "test", "random.py", "bot.v2.py"])
def test_own_agents_in_files_named_like_installed_modules(bj, tmp_path, module):
    (tmp_path / f"{module.removesuffix('.py')}.py").write_text(OWN_AGENTS)
    command = f"simulate --agent {module}:Stander --rounds 2000 --workers 2 --seed 1 --json"
    assert bj(command).json["ev"] < -0.05


def test_a_changed_chart_lists_its_cells_and_costs(bj, tmp_path):
    chart = bj("chart --csv").out.replace(
        "hard_12,H,H,S,S,S,H,H,H,H,H", "hard_12,H,H,S,S,S,H,H,H,S,H"
    )
    (tmp_path / "mine.csv").write_text(chart)
    assert bj("chart mine.csv --csv").out == chart
    for command in ("chart mine.csv", "benchmark mine.csv basic --rounds 100"):
        assert "hard 12 v T stand hit 0.48475" in " ".join(bj(command).out.split())


@pytest.mark.slow
def test_charts_at_a_count_and_as_files(bj):
    assert [bj(f"chart --json --true-count {n}").json["chart"]["hard_16"]["T"] for n in (0, 1)] == [
        "H",
        "S",
    ]
    assert "take insurance" in bj("chart --rules vegas --true-count 3").out
    bj("chart --out basic.png")
    bj("chart --out basic.csv")
    assert Image.open("basic.png").width > 500
    assert "basic strategy in every cell" in bj("chart basic.csv").out


def test_solve_and_advise(bj):
    assert bj("solve --json").json["ev"] == pytest.approx(
        {"basic": -0.003370557315, "optimal": -0.0033400355}
    )
    shown = " ".join(bj("solve --rules hit-stand --dealer --removal").out.split())
    assert "basic +2.8668%" in shown
    assert "hit_soft_17=false +0." in shown
    advice = bj(
        "advise --json --set decks=8 --dealer T --unseen 12,8,9,7,6,9,12,13,11,60 --hand", "6,T"
    ).json
    assert (advice["best"], advice["ev"]["hit"]) == ("stand", pytest.approx(-0.713915657577))
    assert "decline it" in bj("advise --rules vegas --dealer A --hand", "K♠ 9").out


@pytest.mark.slow
def test_a_ramp_that_does_not_suit_the_game_is_pointed_out(bj):
    command = "simulate --rounds 10 --json --agent"
    capped = bj(f"{command} hi-lo --set min_bet=25 --set max_bet=100").json
    assert capped["ramp"] == "0:1,1:2,2:4"
    assert capped["ramp_notes"] == ["Its top bet of 12 minimums is cut to 4 by max_bet."]
    assert "on a fresh shoe" in bj("simulate --rounds 10 --agent ko --ramp=-30:1,-25:4").out
    assert not bj(f"{command} ko --rules single-deck").json["ramp_notes"]
    assert not bj(f"{command} ko").json["ramp_notes"]


def test_seen_cards_add_up(bj):
    command = "advise --hand 5,5 --dealer 6 --rules single-deck --json"
    assert bj(f"{command} --seen 5 --seen 4,4").json == bj(f"{command} --seen 5,4,4").json


@pytest.mark.slow
def test_a_sweep(bj):
    shown = bj(
        "simulate --rounds 3e5 --seed 1 --csv sweep.csv "
        "--vary decks=1,2 --vary blackjack-payout=1,3:2"
    ).out
    with Path("sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["decks"], row["blackjack_payout"]) for row in rows] == [
        ("1", "1"),
        ("1", "3:2"),
        ("2", "1"),
        ("2", "3:2"),
    ]
    assert "2" in rows[0]["differs_from"]
    assert "Really differs from" in shown


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("benchmark basik", "Did you mean 'basic'"),
        ("benchmark hilo", "Did you mean 'hi-lo'"),
        ("solve --rules vegaz", "Did you mean 'vegas'"),
        ("solve --set dekcs=2", "Did you mean 'decks'"),
        ("solve --set decks", "KEY=VALUE"),
        ("solve --rules .", "Is a directory"),
        ("solve --bogus", "No such option"),
        ("slove", "solve"),
        ("simulate --rounds 1e30", "10,000,000,000,000"),
        ("simulate --rounds nan", "whole number"),
        ("simulate --seed -1", "seed"),
        ("simulate --workers 99999", "1,024"),
        ("simulate --others 7", "0 to 6"),
        ("simulate --set min_bet=25 --set max_bet=100 --spread 8", "1 to 4"),
        ("simulate --ramp 1,2", "counting system"),
        ("simulate --agent human", "bj benchmark human"),
        ("simulate --rounds 1e13 --csv missing/out.csv", "no folder"),
        ("simulate --rounds 1e13 --log kept.csv", "Cannot write"),
        ("benchmark basic --rounds 1e13 --csv kept.csv", "--force"),
        ("benchmark basic --rounds 1e13 --plot board.txt", ".png"),
        ("train tabular --steps 1e13 --out kept.csv", "--force"),
        ("train tabulr", "Did you mean 'tabular'"),
        ("train ppo --option entrpy=1", "Did you mean 'entropy'"),
        ("train dqn --env shoe", "Only ppo"),
        ("train counter --rules hit-stand", "nothing to count"),
        ("simulate --rounds 1e13 --csv x.png --plot-edge ./x.png", "same name"),
        ("analyze nowhere", "No such file"),
        ("analyze kept.csv", "not a log"),
        ("advise --hand T,T,5 --dealer 5", "bust"),
        ("advise --hand T,X --dealer 5", "not a card"),
        ("play --hands 4 --players A B", "seats"),
        ("play --bet 2000", "only 1,000 chips"),
        ("drill pairs --rules hit-stand", "no splitting"),
    ],
)
def test_a_mistake_gets_one_plain_message(bj, tmp_path, command, message):
    (tmp_path / "kept.csv").write_text("precious")
    assert message in bj(command).refusal
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("kept.csv", "precious")
    ]


def test_users_names_stay_text(bj, tmp_path):
    name = "=[red]\x1b[2J$x$.csv"
    (tmp_path / name).write_bytes((DATA / "charts" / "transposed.csv").read_bytes())
    for run in (
        bj("benchmark --rounds 9 --csv out.csv --plot out.png", name),
        bj("chart", name),
        bj("play --players", name),
        bj("chart", name + "x"),
    ):
        assert "=[red]\\x1" in run.out + run.err
        assert "\x1b" not in run.out + run.err
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=[red]")


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_each_help_has_an_example(bj, command):
    assert f"  bj {command} " in bj(f"{command} --help").out.partition("Example")[2]


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "bj_agents.cli", "rules", "vegas"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "simulate --agent hi-lo --save-plan",
        "simulate --vary decks=1,2 --csv",
        "benchmark basic --csv",
    ],
)
def test_a_closed_pipe_loses_no_file(tmp_path, arguments):
    path = tmp_path / ("out.toml" if "plan" in arguments else "out.csv")
    words = [*arguments.split(), path, "--rounds", "1000"]
    command = [sys.executable, "-u", "-m", "bj_agents.cli", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.close()
    assert (run.returncode, path.exists()) == (0, True)


@pytest.mark.parametrize("script", ["benchmark", "play_human", "train_agent", "measure_speed"])
def test_a_script_without_its_dependencies_prints_the_set_up_command(script):
    run = subprocess.run(
        [sys.executable, "-S", ROOT / "scripts" / f"{script}.py"], capture_output=True, text=True
    )
    assert (run.returncode, "pip install -e ." in run.stderr) == (2, True)


@pytest.mark.slow
def test_imports_stay_light():
    program = (
        "import sys, bj_env, bj_agents, bj_agents.cli; assert 'numba' not in sys.modules;"
        "import bj_agents.loading, bj_agents.benchmark, bj_agents.training, bj_env.evaluation;"
        "[bj_agents.load_agent(name) for name in bj_agents.loading.SHIPPED];"
        "print(*{'torch', 'pandas', 'matplotlib', 'dask', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


@pytest.mark.slow
def test_solve_shows_what_the_cut_card_costs(bj):
    found = bj("solve --set decks=1 --set penetration=0.75 --json").json
    cost = found["ev"]["basic"] - found["with_cut_card"]["ev"]
    assert cost == pytest.approx(0.00113, abs=0.0003)  # Michael Shackleford's figure
    assert bj("solve --set penetration=0 --json").json["with_cut_card"] is None


@pytest.mark.parametrize(("system", "status"), [("Windows", 0), ("Linux", 2)])
def test_wildcards_are_expanded_where_the_shell_does_not(
    system, status, bj, tmp_path, monkeypatch, capsys
):
    folder = tmp_path / "charts [old]"
    folder.mkdir()
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text(bj("chart --csv").out)
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr(
        sys, "argv", ["bj", "benchmark", str(folder / "*.csv"), "--rounds", "100", "--json"]
    )
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == status
    if status == 0:
        assert len(json.loads(capsys.readouterr().out)["agents"]) == 2
