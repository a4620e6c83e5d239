"""The trace, the data card and the single answers."""

import pytest

from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.crowd.annotators.identities import annotator_for
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.guidelines.drafts import edit_draft
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.labels import remove_label
from annotation_platform.workflows.revisions.following import map_labels
from tests.api.client import in_project
from tests.builders import (
    make_annotator,
    make_batch,
    make_listings,
    make_machine,
    make_paid_batch,
    run_jobs,
    spans_of,
    work,
)
from tests.releases.rows import exported_answers, make_release
from tests.review.rows import make_queue, review, review_as_served


@pytest.fixture
def listing(project, lead):
    edit_draft(project, lead, short_text="Mark drugs.")
    publish_draft(project, lead, reason="Start")
    [listing] = make_queue(project, ["MDMA, LSD25 and hash"])
    review_as_served(listing, spans_of(listing.text, "MDMA", "LSD25", "hash"))
    return listing


def test_a_span_traces_back_to_how_things_stood(project, lead, listing):
    entry, released = make_release(project).entries.get(), listing.reviews.get()
    first, second, third = listing.answers.all()
    review(listing, "MDMA")
    reject_assignment(second.assignment, lead, reason="Careless")
    trace = in_project(project, lead).get(f"release-listings/{entry.pk}/trace/")
    assert [
        (s["text"], s["proposed"], s["marked_by"], s["overlapped_by"]) for s in trace["spans"]
    ] == [
        ("MDMA", True, [first.pk, second.pk, third.pk], []),
        ("LSD25", False, [], [first.pk, third.pk]),
        ("hash", False, [second.pk], []),
    ]
    assert [(r["id"], r["guideline_version"]) for r in trace["reviews"]] == [(released.pk, 1)]
    answer = trace["answers"][1]
    assert (answer["annotator"], answer["guideline_version"]) == (second.annotator_id, 1)
    assert answer["not_counted_because"] == "rejected"
    source = {"external_id": listing.external_id, "file": "listings.jsonl", "line": 1}
    assert trace["source_row"] == source


def test_a_later_label_map_leaves_the_released_answers_alone(project, lead, listing):
    release = make_release(project)
    before = exported_answers(release)
    remove_label(project.labels.get(name="Drug"), lead)
    publish_draft(project, lead, reason="Merged")
    map_labels(project, lead, {"Drug": "Dose"})
    assert exported_answers(release) == before
    assert {
        s["label"] for row in exported_answers(make_release(project)) for s in row["spans"]
    } == {"Dose"}


def test_the_card_gives_agreement_and_effort(project, listing):
    card = make_release(project).card
    assert "| 3 | 3 | 0.68 |" in card  # the pairs share 7, 4 and 4 characters, of 14, 15 and 15
    assert "| Characters | 46.2% | 0.0% |" in card  # 6 of 13
    assert "| Spans | 66.7% | 50.0% |" in card


def test_card_and_answers_give_pay_and_cleaning_but_no_name(project, lead):
    batch = make_paid_batch(project, ["Pure MDMA", "Some LSD"])
    make_listings(project, ["A listing that is there twice, in just the same words"] * 2)
    preview = start_preview(project, lead, languages="")
    run_jobs()
    start_cleaning(preview, lead)
    run_jobs()
    people = [make_annotator(project, name) for name in ("A3SECRET", "A4SECRET")]
    approve_assignment(work(batch, people[0]), lead)
    work(batch, people[1])
    for entry in batch.entries.all():
        review(entry.listing, "MDMA")
    release = make_release(project)
    for said in (
        "| 1 | 0.50 USD | 0.00 USD |",
        "not yet paid: 1 assignment",
        "| Exact duplicates | 1 |",
    ):
        assert said in release.card
    given = exported_answers(release)
    assert (len(given), len({row["worker"] for row in given})) == (4, 2)
    assert not any(name in release.card + str(given) for name in ("SECRET", lead.name))


def test_simulated_answers_are_released_only_as_such(project):
    batch = make_batch(project, ["Pure MDMA"])
    work(batch, annotator_for(project, "simulated", "careful", name="Careful"))
    review(batch.entries.get().listing, "MDMA")
    assert "simulated" in make_release(project).job.error
    release = make_release(project, allow_simulated=True)
    assert "**Simulated answers.**" in release.card
    assert [row["simulated"] for row in exported_answers(release)] == [True]


def test_exported_answers_say_which_came_from_a_machine(project):
    batch = make_batch(project, ["Pure MDMA"])
    work(batch)
    make_machine(project, "MDMA, Drug")
    review(batch.entries.get().listing, "MDMA")
    assert [row["machine"] for row in exported_answers(make_release(project))] == [False, True]


def test_the_card_names_no_machine_that_is_named_after_a_person(project):
    batch = make_batch(project, ["Some MDMA"])
    work(batch, make_annotator(project, "Alice"))
    machine = make_machine(project, "MDMA, Drug", name="Terms of alice")
    project.batches.filter(pk=batch.pk).update(pre_annotator=machine)
    review(batch.entries.get().listing, "MDMA")
    card = make_release(project).card
    assert ("correcting a machine" in card, "alice" in card) == (True, False)
