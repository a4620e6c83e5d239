"""A real model on a real server, and real workers that are killed."""

import sys

import pytest
from playwright.sync_api import expect

from annotation_platform.guidelines.drafts import add_example, edit_draft
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.machines.trials import trials_of
from tests.builders import make_gold, make_listings, run_jobs, spans_of
from tests.machines.language_model.llama_cpp import CONTEXT_TOKENS, llama_server
from tests.shared_data import shared
from tests.stack.installation import CHECKOUT
from tests.stack.processes import Process
from tests.stack.services import program

pytestmark = pytest.mark.slow
DRUGS = ["aspirin", "ibuprofen", "codeine", "morphine", "insulin", "penicillin"]
SENTENCES = ["She took {} for the pain.", "We sell {} in small boxes.", "Is {} safe at night?"]


def test_from_the_browser_to_a_consensus(page, log_in, project, lead, settings, tmp_path):
    edit_draft(project, lead, short_text="Mark the name of each drug.")
    for text, drug in ("He needs warfarin daily.", "warfarin"), ("Try heparin now.", "heparin"):
        add_example(project, lead, {"text": text, "spans": spans_of(text, drug)})
    publish_draft(project, lead, reason="First")
    for number, drug in enumerate(DRUGS):
        make_gold(project, 1, SENTENCES[number % 3].format(drug), [drug])
    too_long = "好 " * CONTEXT_TOKENS
    make_listings(project, [*(each.format("diazepam") for each in SENTENCES), too_long])

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.wait_for_load_state()
        run_jobs()
        page.reload()

    with llama_server(tmp_path) as endpoint:
        settings.LANGUAGE_MODELS_FILE = tmp_path / "models.toml"
        settings.LANGUAGE_MODELS_FILE.write_text(
            f'[SmolLM2]\nendpoint = "{endpoint}"\nmodel = "SmolLM2-135M-Instruct"\n'
            "input_price = 0\noutput_price = 0\nreply_tokens = 80\npassage_characters = 9000\n"
        )
        log_in(lead)
        page.goto(f"/projects/{project.pk}/machines/new/?kind=language-model")
        page.get_by_label("Name").fill("Small")
        page.get_by_label("Send the texts uncleaned").check()
        press("Add the machine")
        press("Try it")
        page.get_by_role("link", name="Answer listings").click()
        press("Run")
    page.get_by_role("link", name="New consensus").click()
    press("Compute consensus")
    expect(page.get_by_text("model-labelled").first).to_be_visible()

    machine = project.machines.get()
    [trial] = trials_of(project, [machine])
    print(f"F1 {trial.scores.span.f1} on {len(trial.cases)} of {len(DRUGS)} gold questions")
    assert machine.calls.get(listing__text=too_long).failure == "rejected"
    assert machine.calls.filter(prompt_tokens__gt=200).count() == len(DRUGS) + len(SENTENCES)
    assert project.consensuses.get().results.count() == machine.batch.answers.counted().count() > 0


def test_a_replay_with_faults_and_killed_workers(tmp_path):
    for needed in ("postgres", "redis-server"):
        program(needed)
    command = [sys.executable, "-m", "benchmarks.language_model", "replay", shared("news-mixed")]
    with Process(command, tmp_path / "log", cwd=CHECKOUT) as run:
        status = run.popen.wait(600)
    assert status == 0, run.output
    assert "ok: no stored reply was bought again" in run.output
