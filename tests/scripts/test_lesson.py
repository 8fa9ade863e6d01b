import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.slow
def test_the_lesson_runs(tmp_path):
    command = [sys.executable, ROOT / "scripts" / "lesson.py", tmp_path, "--episodes", "5000"]
    printed = subprocess.check_output(command, text=True)
    assert "-0.2772041918" in printed
    for setting, regret in [
        ("Squared error", "0.0000%"),
        ("Huber's loss", "0.7880%"),
        ("Huber's loss, rewards / 4", "0.0000%"),
        ("Rewards clipped to ±1", "1.3341%"),
        ("1 for a win, else 0", "1.6729%"),
        ("Gamma 0.5", "0.1684%"),
    ]:
        assert f"{setting}: settles at a regret of {regret}" in printed
    assert len(list(tmp_path.glob("*.png"))) == 8
