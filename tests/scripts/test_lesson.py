import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.slow
def test_the_lesson_runs(tmp_path):
    command = [sys.executable, ROOT / "scripts" / "lesson.py", tmp_path, "--episodes", "5000"]
    assert "-0.2772041918" in subprocess.check_output(command, text=True)
    assert len(list(tmp_path.glob("*.png"))) == 7
