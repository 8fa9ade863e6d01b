import pytest

from bj_agents.trainer.recording import Recorder, read_recording
from bj_env import Rules


@pytest.fixture
def game(bj, tmp_path):
    bj(
        "play --bet 1 --rounds 2 --seed 1 --coach off --record me.jsonl --players Zoë",
        keys="s " * 9,
    )
    return tmp_path / "me.jsonl"


@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
@pytest.mark.parametrize(("old", "new"), [('"seats":', '"seats"'), ('"bet"', '"bet'), ("[", "")])
def test_a_damaged_last_round_is_named_and_left_alone(bj, game, ending, old, new):
    first, last = game.read_text().splitlines()
    game.write_bytes(damaged := f"{first}\n{last.replace(old, new, 1)}{ending}".encode())
    for command in ("benchmark me.jsonl", "play --record me.jsonl"):
        assert "line 2: it is damaged" in bj(command).refusal
    assert game.read_bytes() == damaged


def test_a_round_cut_anywhere_is_dropped_with_a_warning(game):
    first, last = game.read_text().splitlines()
    for torn in (*(last[:size] for size in range(1, len(last))), "\0" * 9):
        game.write_text(f"{first}\n{torn}")
        with pytest.warns(UserWarning, match="last line was cut short"):
            assert len(read_recording(game)) == 1


def test_a_recording_is_locked_and_a_mixed_one_is_read(bj, tmp_path):
    with Recorder(tmp_path / "me.jsonl", Rules()).held():
        assert "Another game" in bj("play --record me.jsonl").refusal
    for name in ("six-deck", "vegas"):
        bj(
            f"play --rules {name} --bet 1 --rounds 2 --seed 3 --coach off --record {name}",
            keys="n s " * 9,
        )
    games = ((tmp_path / name).read_text().splitlines(True) for name in ("six-deck", "vegas"))
    (tmp_path / "me.jsonl").write_text("".join(map("".join, zip(*games, strict=True))))
    assert bj("review me.jsonl --json").json["rounds"] == 4
    for flags in ("", "--rules vegas"):
        run = bj(f"benchmark me.jsonl basic --json {flags}")
        assert run.json["agents"][0]["rounds"] == 2
        assert "2 rounds of another game" in run.err
