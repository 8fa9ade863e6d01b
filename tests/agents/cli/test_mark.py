import csv
import json
from pathlib import Path

import numpy as np
import pytest

import bj_env

HIT_TO_17 = {
    str((total, up, ace)): int(total < 17)
    for total in range(4, 22)
    for up in range(1, 11)
    for ace in (0, 1)
    if total > 11 or not ace
}


@pytest.fixture
def homework(bj):
    folder = Path("homework")
    folder.mkdir()
    (folder / "=1+1, Ann.json").write_text(json.dumps(HIT_TO_17))
    return folder


def sheet():
    with Path("marks.csv").open(encoding="utf-8-sig") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_a_refused_file_costs_only_its_own_row(bj, homework):
    (homework / "bob.npy").write_bytes(b"damaged")
    (homework / "cy.pkl").write_bytes(b"")
    (homework / "di").mkdir()
    np.save(homework / "ed.npy", np.zeros((3, 3)))
    (homework / "flo.json").write_text("[1, 2")
    (homework / "gus.zip").write_bytes(b"")
    (homework / "zoe.json").write_text(json.dumps(HIT_TO_17))
    (homework / ".DS_Store").write_bytes(b"")
    assert bj("mark homework --csv marks.csv").status == 0
    ann, *refused, zoe = sheet().values()
    assert ann["file"] == "'=1+1, Ann.json"
    assert len(refused) == 6
    assert all(row["refused"] and not row["regret"] for row in refused)
    graded = bj_env.evaluate(HIT_TO_17)
    for row in (ann, zoe):
        assert (float(row["ev"]), float(row["regret"])) == (graded.ev, graded.regret)
        for kind, regret in graded.regret_by_kind.items():
            assert float(row[f"regret_{kind}"]) == regret


def test_the_words_for_a_player_and_the_rules_hold_for_every_file(bj, homework):
    values = np.random.default_rng(1).normal(size=(4680, 7))
    np.save(homework / "values.npy", values)
    assert "masked" in json.loads(bj("mark homework --json").out)["marks"][1]["refused"]
    marks = json.loads(bj("mark homework --json --masked --rules vegas").out)["marks"]
    assert marks[1]["regret"] == bj_env.evaluate(values, "vegas", masked=True).regret
    assert marks[0]["rules"] == marks[1]["rules"]


def test_nothing_is_overwritten_unasked_and_homework_never(bj, homework):
    Path("marks.csv").write_text("mine")
    assert bj("mark homework --csv marks.csv").status == 2
    assert Path("marks.csv").read_text() == "mine"
    assert bj("mark homework --force --csv", homework / "=1+1, Ann.json").status == 2


@pytest.mark.parametrize("name", ["missing", "empty", "file"])
def test_only_a_folder_with_files_is_marked(bj, name):
    Path("empty").mkdir()
    Path("file").touch()
    run = bj("mark", name)
    assert run.status == 2
    assert name in run.err
