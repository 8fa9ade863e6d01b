"""A class, from the teacher's page and from the guests'."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.browser


def saved(tab, button):
    with tab.page.expect_download() as download:
        tab.press(button)
    return Path(download.value.path()).read_text(encoding="utf-8-sig")


def finish(guest):
    guest.press("Stand")
    guest.press("Next round")
    guest.press("Finish")  # a blackjack has ended the second round


def test_a_class_down_to_its_mark_sheet(web, browse, size):
    owner = browse(web("--seed", 28).link + "#challenge", size)
    owner.page.on("dialog", lambda question: question.accept())
    owner.type("Rounds", "2")
    owner.check("challenge-offer")
    owner.press("Make the link")
    guest = browse(owner.page.get_by_role("textbox", name="open link").input_value(), size)
    guest.type("Your name", "<b>Guest</b>")
    guest.check("guest-welcome")
    guest.press("Start")
    guest.page.locator(".controls button").first.wait_for()
    assert "Hint" not in guest.text
    guest.check("guest-table")
    finish(guest)
    guest.sees("<b>Guest</b>")
    guest.check("guest-ranking")
    guest.press("Next guest")
    guest.sees("Take the challenge")

    owner.type("class list", "Ada Lovelace\nBo\nLeft the class")
    owner.press("Give each a link")
    owner.press("Remove: Left the class")
    links = dict(line.split(": ") for line in saved(owner, "Save all the links").splitlines())
    assert list(links) == ["<b>Guest</b>", "Ada Lovelace", "Bo"]
    ada = browse(links["Ada Lovelace"], size)
    finish(ada)
    ada.sees("Well played")
    owner.page.get_by_role("cell", name="<b>Guest</b>").wait_for()
    owner.check("challenge")

    owner.press("Close the challenge")
    owner.sees("Past challenges")
    owner.check("challenge-past")
    rows = [line.split(",")[:2] for line in saved(owner, "Save the mark sheet").splitlines()[1:]]
    assert rows == [["'<b>Guest</b>", "2"], ["Ada Lovelace", "2"], ["Bo", "0"]]
