"""The Progress screen, on a phone and on a laptop."""

import shutil

import pytest
from helpers import DATA

from bj_agents.trainer.progress import Progress
from bj_agents.trainer.standing import Stake, Standing
from bj_env import Rules

pytestmark = pytest.mark.browser


def test_mistakes_are_priced_at_the_stake_given(web, browse, size, tmp_path):
    tab = browse(web("--rules", "vegas").link + "#progress", size)
    tab.sees("not known yet")
    tab.check("progress-empty")
    progress = Progress(tmp_path / "bj-env")
    progress.path.parent.mkdir(exist_ok=True)
    shutil.copy(DATA / "formats" / "progress_v3.jsonl", progress.path)
    tab.type("Your bet", "25")
    tab.type("Rounds an hour", "80")
    tab.press("Work it out")
    cost = Standing(progress, Rules.preset("vegas"), Stake(25, 80, "$")).cost_per_hour
    tab.sees(f"${cost:,.2f} an hour")
    tab.page.reload()
    tab.sees(f"${cost:,.2f} an hour")
    tab.check("progress")
