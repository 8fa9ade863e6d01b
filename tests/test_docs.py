import re
import sys

import pytest
from helpers import ROOT

OF_LIBRARIES = {"libraries", "offline"}
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page, id=page.name, marks=[pytest.mark.libraries] * (page.stem in OF_LIBRARIES)
        )
        for page in PAGES
        if examples(page)
    ],
)
def test_the_python_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    """A page's examples run in order. `print(x)  # text` promises that text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    names = {}
    for example in examples(page):
        exec(example, names)
        printed = capsys.readouterr().out
        for promised in re.findall(r"print\(.*\)  # (.*)", example):
            assert promised in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
