"""A language model through the API and in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from annotation_platform.guidelines.drafts import add_example, edit_draft
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.models import Role
from tests.api.client import in_project
from tests.builders import make_gold, make_listings, make_member, run_jobs, spans_of
from tests.machines.language_model.stand_in import KEY, marking
from tests.machines.language_model.steps import add_model, run


def test_the_prompt_is_what_people_get(api, project, lead, server):
    texts = {"short_text": "Mark drugs.", "full_text": "No brands.", "expert_text": "For experts."}
    edit_draft(project, lead, **texts)
    example = {"text": "Some hash", "spans": spans_of("Some hash", "hash"), "note": "Resin"}
    add_example(project, lead, example)
    publish_draft(project, lead, reason="First")
    body = {"name": "M", "kind": "language-model", "server": "Stand-in", "addition": "Be brief."}
    api.expect(409, "POST", "machines/", body)
    api.expect(400, "POST", "machines/", body | {"server": server.endpoint})
    machine = api.create("machines/", body | {"send_uncleaned": True})
    about = api.get(f"machines/{machine['id']}/language-model/")
    for part in ("- Dose", "Mark drugs.", "No brands.", '"text": "hash"', "Resin", "Be brief."):
        assert part in about["prompt"]
    assert "For experts" not in about["prompt"]
    assert machine["description"] == "stand-in, with version 1 of the guideline and an addition"
    [offered] = api.rows("language-models/")
    assert (offered["input_price"], offered["output_price"]) == ("0.15", "0.60")
    assert KEY not in str([offered, about, machine])
    reviewer = in_project(project, make_member(project, Role.REVIEWER))
    reviewer.expect(403, "POST", f"machines/{machine['id']}/trial/")


def test_a_trial_scores_the_answers_and_counts_failures_apart(api, project, server):
    path = f"machines/{add_model(project).pk}/"
    api.expect(409, "POST", f"{path}trial/")
    make_gold(project, 2, "Gold {} names LSD")
    [wrong] = make_gold(project, 1, "Gold {} names hash and MDMA", ["hash"])
    make_gold(project, 1, "Gold {} is refused")
    make_listings(project, ["Pure MDMA"])
    server.fault = lambda text: "refused" if "refused" in text else None
    api.expect(202, "POST", f"{path}trial/")
    run_jobs()
    trial, about = api.get(f"{path}trial/"), api.get(f"{path}language-model/")
    assert trial["listings"] == 3
    assert trial["scores"]["labels"]["Drug"]["span"]["f1"] == pytest.approx(2 / 3)
    assert [each["listing"] for each in trial["mistakes"]] == [wrong.listing_id]
    assert (about["usage"]["calls"], about["usage"]["failed_calls"]) == (4, 1)
    assert [row["failure"] for row in api.rows(f"{path}failures/")] == ["refused"]
    budget = api.get("money/budget/")
    assert (budget["cap"], budget["reserved"]) == ("10.00", "0.00")
    assert re.fullmatch(r"0\.000\d+", budget["spent"])
    assert budget["spent"] == about["usage"]["spent"]


def test_a_lead_tries_two_prompts_and_compares_them(page, log_in, project, lead, server, settings):
    make_gold(project, 3, "Gold {} names LSD and hash", ["LSD", "hash"])
    make_listings(project, ["Pure MDMA", "chatty"])
    settings.LANGUAGE_MODELS_FILE.unlink()
    log_in(lead)
    page.goto(f"/projects/{project.pk}/machines/new/")
    page.get_by_role("link", name="Language model").click()
    expect(page.get_by_text(str(settings.LANGUAGE_MODELS_FILE))).to_be_visible()
    server.offer(input_price=0, output_price=0)
    server.fault = lambda text: text
    page.reload()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_load_state()
        run_jobs()
        page.reload()

    def add_and_try(name):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Send the texts uncleaned").check()
        press("Add the machine")
        press("Try it")

    add_and_try("First")
    expect(page.get_by_role("row", name=re.compile("^All"))).to_contain_text("0.67")
    expect(page.get_by_text("Missed: Drug").first).to_be_visible()
    page.get_by_role("link", name="Try a variant").click()
    page.get_by_label("Add to the prompt").fill("<i>Hash</i> is a drug.")
    server.quotes = marking("LSD", "hash", "MDMA")
    add_and_try("Second")
    page.get_by_text("Read its prompt").click()
    expect(page.get_by_text("<i>Hash</i> is a drug.")).to_be_visible()
    page.get_by_role("link", name="Answer listings").click()
    expect(page.get_by_text(f"go to 127.0.0.1:{server.server_port}")).to_be_visible()
    press("Run")
    page.get_by_text("What came back").click()
    expect(page.get_by_text("<b>Sure!</b>")).to_be_visible()
    page.get_by_role("link", name="Compare machines").click()
    expect(page.get_by_role("row", name=re.compile("^All"))).to_have_text(
        re.compile(r"0\.67\s*1\.00")
    )


def test_a_release_says_which_model_and_guideline_labelled_it(api, project, server):
    make_listings(project, [f"Listing {n} offers MDMA" for n in range(3)])
    machine = run(add_model(project))
    consensus = api.create("consensus/", {"batches": [machine.batch_id]})
    run_jobs()
    body = {"name": "v1", "consensus": consensus["id"], "min_confidence": 0}
    release = api.create("releases/", body)
    run_jobs()
    card = project.releases.get(pk=release["id"]).card
    spent = api.get("money/budget/")["spent"]
    for part in ("Model-labelled", "stand-in, with version 1", f"cost {spent} USD"):
        assert part in card
    assert "none on record" not in card
    assert "127.0.0.1" not in card
