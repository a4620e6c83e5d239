"""The main job, from an empty installation to the export, with nothing but browsers."""

import json
import re

import pytest

from tests.stack.installation import setup_link
from tests.stack.steps import fill, follow, import_listings, press, start_project
from tests.work.editor.harness import LOCATE

LISTINGS = {
    "a": "💊 Pure MDMA, 1 g",
    "b": "Two tabs of LSD and some hash",
    "c": "Pocket scale, no batteries",
}
CAREFUL = ["MDMA", "LSD", "hash"]
HASTY = ["Pure", "MDMA", "LSD"]
# Its "Pure" would win a majority, and "hash" lose one, if it still counted.
WRONG = ["Pure", "scale"]


def open_batch(lead):
    """Import the listings, and return the link for annotators."""
    import_listings(lead, LISTINGS)
    follow(lead, "New batch")
    lead.get_by_text("3 answers for each listing").click()
    fill(lead, name="Pilot", answers_wanted="3", listings_per_hit=str(len(LISTINGS)))
    press(lead, "Create draft")
    press(lead, "Open the batch")
    return lead.get_by_label("Link for annotators").input_value()


def take_hit(page, link):
    page.goto(link)
    press(page, re.compile("Start|Next HIT"))


def answer(page, words):
    for number, text in enumerate(LISTINGS.values(), 1):
        page.get_by_text(f"{number} of {len(LISTINGS)}").wait_for()
        found = [text.index(word) for word in words if word in text]
        for offset in found:
            box = page.evaluate(LOCATE, offset)
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        if not found:
            page.get_by_label("No entities").check()
        press(page, "Submit" if number == len(LISTINGS) else "Next")
    page.get_by_text("Your answers are in").wait_for()


def export_majority(lead, project_url):
    lead.goto(f"{project_url}consensus/new/")
    lead.locator("[name=method][value=majority]").check()
    press(lead, "Compute consensus")
    with lead.expect_download() as download:
        follow(lead, "Download JSON Lines")
    lines = download.value.path().read_text(encoding="utf-8").splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


@pytest.mark.slow
def test_a_crowd_finishes_a_batch_and_rejected_work_is_redone(either_setup, new_person):
    server = either_setup.run()
    lead = new_person()
    project_url = start_project(lead, setup_link(server))
    link = open_batch(lead)
    batch_url = lead.url

    crowd = [new_person() for _ in range(3)]
    for page in crowd:
        take_hit(page, link)
    for page, words in zip(crowd, [WRONG, CAREFUL, HASTY], strict=True):
        answer(page, words)
    latecomer = new_person()
    take_hit(latecomer, link)
    latecomer.get_by_text("no work left").wait_for()

    lead.goto(f"{project_url}assignments/")
    follow(lead, "Assignment 1")
    fill(lead, reason="These are not drugs.")
    press(lead, "Reject")
    for number in (2, 3):
        lead.get_by_role("heading", name=f"Assignment {number}").wait_for()
        press(lead, "Approve")
    lead.wait_for_url(batch_url)

    take_hit(crowd[0], link)  # the free slots are not for someone who has seen the listings
    crowd[0].get_by_text("no work left").wait_for()
    crowd[0].get_by_text("These are not drugs.").wait_for()
    take_hit(latecomer, link)
    answer(latecomer, CAREFUL)

    exported = export_majority(lead, project_url)
    spans = {
        key: [(s["start"], s["end"], s["label"], round(s["confidence"], 2)) for s in row["spans"]]
        for key, row in exported.items()
    }
    assert spans == {
        "a": [(7, 11, "Drug", 1.0)],
        "b": [(12, 15, "Drug", 1.0), (25, 29, "Drug", 0.67)],
        "c": [],
    }
    assert {key: row["text"] for key, row in exported.items()} == LISTINGS
    assert [row["answers"] for row in exported.values()] == [3, 3, 3]
    assert "Traceback" not in server.output
