"""A rehearsal in a new installation: no budget, no credentials and no second command."""

import json

import pytest

from tests.stack.installation import setup_link
from tests.stack.steps import fill, follow, import_listings, press, start_project


def publish_rehearsal(lead, project_url, marketplace):
    lead.goto(f"{project_url}batches/")
    follow(lead, "New batch")
    lead.get_by_label("A rehearsal").check()
    lead.get_by_text("answers for each listing,").click()
    fill(lead, name=f"Trial on {marketplace}", answers_wanted="2", reward="0.50")
    press(lead, "Create draft")
    if marketplace != "Prolific":
        follow(lead, "Marketplace and pay")
        follow(lead, marketplace)
        lead.get_by_label("Rehearsal").check()
        press(lead, "Save and see the cost")
    press(lead, "Publish as a rehearsal")


@pytest.mark.slow
def test_a_lead_rehearses_on_both_marketplaces(default_setup, new_person):
    server, lead = default_setup.run(), new_person()
    lead.set_default_timeout(90_000)
    project_url = start_project(lead, setup_link(server))
    import_listings(lead, {"a": "Pure MDMA, 1 g", "b": "Two tabs of LSD"})
    lead.get_by_role("link", name="New batch").first.wait_for()

    for marketplace in ("MTurk", "Prolific"):
        publish_rehearsal(lead, project_url, marketplace)
        press(lead, "Send a simulated crowd")
        lead.get_by_text("The simulated crowd has filled the batch").wait_for()

    lead.goto(project_url)
    assert lead.get_by_role("link", name="0 answers that count, and 8 simulated").is_visible()
    [study] = json.loads((default_setup.folder / "data/stand-ins/prolific.json").read_bytes())[
        "studies"
    ].values()
    assert study["fields"]["external_study_url"].startswith(default_setup.url)
    assert "Traceback" not in server.output
