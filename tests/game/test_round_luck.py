import json

import pytest
from helpers import DATA

from bj_agents import load_agent, play_round
from bj_env import Table
from bj_env.game.luck import luck_of


def test_a_persons_luck_is_the_same_at_the_table_and_in_the_recording(bj, tmp_path):
    command = "play --bet 10 --rounds 30 --seed 1 --coach off --with basic --record me.jsonl"
    shown = bj(command, keys="s " * 40).out
    seats = [json.loads(line)["seats"][0] for line in (tmp_path / "me.jsonl").open()]
    luck = float(shown.partition("Luck")[2].split()[0])
    assert luck == pytest.approx(sum(seat["luck"] for seat in seats), abs=0.01)
    me, basic = bj("benchmark me.jsonl basic --json").json["agents"]
    assert me["luck_free"]["ev"] == pytest.approx((me["net"] - luck) / 300, abs=1e-4)
    assert me["luck_free"]["vs_basic"] == pytest.approx(-me["regret"], abs=0.02)
    assert abs(basic["luck_free"]["ev"]) < 0.02


def test_stacked_cards_have_no_luck(bj):
    shown = bj("play --bet 10 --rounds 1 --record me.jsonl --cards", "T 9 T T", keys="s").out
    assert "not known: some cards were stacked" in shown
    assert bj("benchmark me.jsonl basic --json").json["agents"][0]["luck_free"] is None
    table = Table(cards="T 9 T T", seed=1)
    lucks = [(play_round(table, load_agent("basic")), luck_of(table, 0))[1] for _ in range(2)]
    assert lucks[0] is None is not lucks[1]


@pytest.mark.parametrize("version", [1, 2])
def test_recordings_of_each_version_get_luck_free_figures(bj, version):
    (person,) = bj("benchmark --json", DATA / "formats" / f"game_v{version}.jsonl").json["agents"]
    assert abs(person["luck_free"]["ev"] + person["regret"]) < 0.05
