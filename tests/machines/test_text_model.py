import json

import pytest

from annotation_platform.consensus.aggregation import delete_consensus
from annotation_platform.crowd.batches.lifecycle import create_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.machines.lifecycle import add_machine
from annotation_platform.machines.running import start_run
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.dataset import Answer
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_lines import write_json_lines
from annotation_platform.spans.formats.exchange import answer_line
from tests.api.client import in_project
from tests.builders import make_listings, make_machine, make_project, run_jobs
from tests.machines.rows import consensus_of, words
from tests.spans.learning import shop
from tests.spans.learning.tiny_encoder import build_tiny_encoder

LISTINGS = shop.listings("train", 200, pieces=30, names={"Drug": ["aspirin", "codeine"]})


@pytest.fixture
def consensus(project):
    make_listings(project, [each.document.text for each in LISTINGS[:60]])
    return consensus_of(make_machine(project, "aspirin, Drug\ncodeine, Drug").batch)


def add(project, lead, **inputs):
    return add_machine(project, lead, kind="text-model", name="Second opinion", **inputs)


@pytest.mark.slow
def test_it_learns_from_a_consensus_and_votes_in_the_next(project, lead, consensus, tmp_path):
    machine = add(project, lead, consensus=consensus, model=str(build_tiny_encoder(tmp_path)))
    assert start_run(machine, lead, Selection()).job.queue == "training"
    run_jobs()
    answers = machine.batch.answers.select_related("listing")
    marked = [word for row in answers for word in words(row.spans, row.listing.text)]
    right = marked.count("aspirin") + marked.count("codeine")
    assert 2 * right / (len(marked) + consensus.summary["spans"]) > 0.9
    assert consensus_of(consensus.sources.get().batch, machine.batch).summary["answers"] == 120


@pytest.mark.slow
def test_the_command_adds_what_a_crowd_overlooked(crowdspan, tmp_path):
    *rest, overlooked = LISTINGS
    folder, output = shop.write(LISTINGS, tmp_path / "data"), tmp_path / "consensus.jsonl"
    answers = [Answer(each.document.id, "a", each.spans) for each in rest]
    answers.append(Answer(overlooked.document.id, "a", ()))
    write_json_lines(folder / "answers.jsonl", map(answer_line, answers))
    files = {name: folder / f"{name}.jsonl" for name in ("documents", "answers")}
    model = build_tiny_encoder(tmp_path / "tiny")
    result = crowdspan("aggregate", "--text-model", model, **files, method="union", output=output)
    assert result.status == 0, result.err
    found = json.loads(output.read_text().splitlines()[-1])["spans"]
    assert {(s["start"], s["end"], s["label"]) for s in found} >= set(overlooked.spans)


def test_it_learns_only_from_real_answers_of_its_own_project(project, lead, consensus):
    with pytest.raises(InputError, match="of this project"):
        add(make_project(), lead, consensus=consensus)
    rehearsal = create_batch(project, lead, Selection(include_done=True), name="Rehearsal")
    project.batches.filter(pk=rehearsal.pk).update(mode="rehearsal")
    with pytest.raises(Refusal, match="simulated"):
        add(project, lead, consensus=consensus_of(project.batches.get(pk=rehearsal.pk)))


def test_a_deleted_consensus_is_named(project, lead, consensus):
    body = {"name": "Second opinion", "kind": "text-model", "consensus": consensus.pk}
    machine = project.machines.get(pk=in_project(project, lead).create("machines/", body)["id"])
    delete_consensus(consensus, lead)
    start_run(machine, lead, Selection())
    run_jobs()
    assert "consensus was deleted" in project.machines.get(pk=machine.pk).job.error
