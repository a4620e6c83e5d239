import json

import pytest
from django.core.files.base import ContentFile

from annotation_platform.consensus.gold_sources import gold_from_batch
from annotation_platform.consensus.models import AnnotatorFigures
from annotation_platform.crowd.annotators.trust import try_minimum
from annotation_platform.crowd.batches.datasets import counted_dataset
from annotation_platform.crowd.batches.lifecycle import create_batch, move_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.models import LedgerEntry
from annotation_platform.machines import running
from annotation_platform.machines.lifecycle import add_machine
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.jobs import cancel_job
from annotation_platform.review.history import adopt_reference
from tests.api.client import Form, in_project
from tests.builders import (
    make_gold,
    make_listings,
    make_machine,
    make_member,
    run_jobs,
    settle,
    spans_of,
    work,
)
from tests.machines.rows import TEXT, consensus_of, words


@pytest.fixture
def api(project, lead):
    return in_project(project, lead)


def run(api, machine, **selection):
    api.post(f"machines/{machine['id']}/run/", selection)
    run_jobs()
    return api.get(f"machines/{machine['id']}/")


def spans_by(project, machine):
    answers = project.batches.get(pk=machine["batch"]).answers.counted().order_by("listing")
    return [answer.spans for answer in answers]


def test_labels_are_mapped_before_a_run_and_fixed_after(api, project):
    make_listings(project, [TEXT, "Nothing"])
    terms = ("terms.csv", "Term;Label\nlsd;DRUG\n10 mg;Amount\nstrong;Praise\n")
    machine = api.create("machines/", Form(name="List", kind="terms", file=terms))
    path = f"machines/{machine['id']}/"
    assert "no label 'Amount', 'Praise'" in api.expect(409, "POST", f"{path}run/", {})["detail"]
    api.expect(400, "PATCH", path, {"label_map": {"Amount": "Weight"}})
    api.expect(200, "PATCH", path, {"label_map": {"Amount": "Dose", "Praise": None}})

    assert run(api, machine, search="LSD")["answered"] == 1
    assert run(api, machine)["answered"] == 2
    expected = spans_of(TEXT, "LSD") + spans_of(TEXT, "10 mg", label="Dose")
    assert spans_by(project, machine) == [expected, []]
    assert "answered all" in api.expect(409, "POST", f"{path}run/", {})["detail"]
    api.expect(409, "PATCH", path, {"label_map": {"Amount": "Drug"}})
    api.expect(409, "DELETE", path)


def test_a_machine_that_has_not_answered_goes_without_a_trace(api, project):
    body = {"name": "List", "kind": "terms", "terms": "LSD, Drug"}
    machine = api.create("machines/", body)
    api.expect(409, "POST", "machines/", body)
    api.expect(400, "POST", "machines/", body | {"name": "Other", "model": "a/b"})
    api.expect(204, "DELETE", f"machines/{machine['id']}/")
    assert (project.annotators.count(), project.batches.count()) == (0, 0)


def test_predictions_land_only_on_the_text_they_were_made_for(api, project):
    make_listings(project, [{"id": key, "text": f"LSD {key}"} for key in "abc"])
    lines = [json.dumps({"document": key, "spans": spans_of("LSD", "LSD")}) for key in "abz"]
    form = Form(name="Tool", kind="predictions", file=("p.jsonl", "\n".join(lines)))
    machine = api.create("machines/", form)
    [unknown] = machine["report"]["findings"]
    assert (unknown["effect"], unknown["places"][0]["line"]) == ("left out", 3)
    reviewer = in_project(project, make_member(project, "reviewer"))
    assert reviewer.get(f"machines/{machine['id']}/")["report"] is None
    project.listings.filter(external_id="b").update(text="Cleaned since")

    after = run(api, machine)
    assert (after["answered"], after["skipped"]) == (1, 2)
    assert spans_by(project, machine) == [spans_of("LSD", "LSD")]


def test_predictions_may_be_quotes_and_keep_their_confidences_under_the_mapped_label(project, lead):
    text = "LSD, speed and LSD"
    make_listings(project, [{"id": "a", "text": text}, {"id": "b", "text": "Nothing"}])
    quotes = [
        {"text": "LSD", "label": "CHEM", "confidence": 0.5},
        {"text": "LSD", "label": "DRUG", "confidence": 0.75},
        {"text": "speed", "label": "CHEM"},
    ]
    lines = "\n".join(json.dumps({"document": key, "spans": quotes}) for key in "ab")
    machine = add_machine(
        project,
        lead,
        kind="predictions",
        name="Tool",
        file=ContentFile(lines.encode(), name="p.jsonl"),
        label_map={"CHEM": "Drug", "DRUG": "Drug"},
    )
    running.start_run(machine, lead, Selection())
    run_jobs()
    lsd, speed = spans_of(text, "LSD", "speed")
    assert machine.batch.answers.get().spans == [lsd | {"confidence": 0.75}, speed]
    assert counted_dataset([machine.batch_id]).answers[0].confidences == {(0, 3, "Drug"): 0.75}


def test_a_file_of_several_tools_must_say_whose(api, project):
    make_listings(project, ["LSD tabs"])
    rows = [{"id": 1, "text": "LSD tabs", "label": [[0, 3, "Drug"]], "username": "one"}]
    rows += [rows[0] | {"label": [[0, 8, "Drug"]], "username": "two"}]
    file = ("all.jsonl", "\n".join(map(json.dumps, rows)))
    form = Form(name="Tool", kind="predictions", format="doccano", file=file)
    assert "'one', 'two'" in api.expect(400, "POST", "machines/", form)["detail"]
    machine = run(api, api.create("machines/", Form(form, annotator="Two")))
    assert spans_by(project, machine) == [spans_of("LSD tabs", "LSD tabs")]


def test_a_machine_votes_but_takes_no_slot_and_moves_no_human_figure(project, lead):
    make_listings(project, [TEXT])
    machine = make_machine(project, "hash, Drug")
    batch = create_batch(project, lead, Selection(), name="Crowd", answers_wanted=2)
    batch = move_batch(batch, lead, "open")
    assert batch.entries.get().free == 2
    first, _ = work(batch, marking=["LSD", "hash"]), work(batch, marking=["LSD"])
    settle()

    assert words(consensus_of(batch, method="majority").results.get().spans) == ["LSD"]
    together = consensus_of(batch, machine.batch, method="majority")
    assert words(together.results.get().spans) == ["hash", "LSD"]
    assert AnnotatorFigures.objects.get(annotator=first.annotator).agreement == pytest.approx(0.6)
    assert AnnotatorFigures.objects.count() == 2
    assert not LedgerEntry.objects.exists()
    for make_reference in (adopt_reference, gold_from_batch):
        with pytest.raises(Refusal, match="reference"):
            make_reference(machine.batch, lead)


def test_gold_weighs_a_machine_like_anyone(api, project):
    make_listings(project, [TEXT])
    make_gold(project, 5)
    good = make_machine(project, "LSD, Drug")
    poor = [make_machine(project, "speed, Drug\nnames, Drug") for _ in range(2)]
    assert [row["gold_accuracy"] for row in api.rows("machines/")] == [1, 0, 0]
    consensus = consensus_of(*(each.batch for each in [good, *poor]), method="weighted")
    assert words(consensus.results.get().spans) == ["LSD"]
    assert try_minimum(project, 0.5).verdicts == []


def test_a_cancelled_run_keeps_its_answers_and_the_next_goes_on(project, lead, monkeypatch):
    make_listings(project, [f"LSD {number}" for number in range(5)])
    machine = running.start_run(make_machine(project, "LSD, Drug", run=False), lead, Selection())
    store = running._store
    with monkeypatch.context() as patch:
        patch.setattr(running, "_LISTINGS_AT_ONCE", 2)
        patch.setattr(running, "_store", lambda *given: (store(*given), cancel_job(machine.job)))
        run_jobs()
    assert (machine.batch.answers.count(), machine.batch.entries.count()) == (2, 2)
    running.start_run(machine, lead, Selection())
    run_jobs()
    assert machine.batch.answers.count() == 5
