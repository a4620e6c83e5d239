"""Gold stays fair, and clean, when labels, the guideline or the corpus change under it."""

import json

import pytest
from django.core.files.base import ContentFile

from annotation_platform.consensus.track_record import every_answer
from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.crowd.gold_supply import gold_warning, usable_gold
from annotation_platform.crowd.leases import claim_hit
from annotation_platform.guidelines.drafts import edit_draft
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import add_label, remove_label
from annotation_platform.workflows.background import sweep
from annotation_platform.workflows.gold import correct_gold, retire_gold
from annotation_platform.workflows.gold_import import start_gold_import
from annotation_platform.workflows.revisions import map_labels
from tests.builders import make_batch, make_gold, make_listings, run_jobs, spans_of, work

RAW = "Pure MDMA crystals of the best quality, write to bob@example.org"


def test_gold_with_a_label_that_the_batch_lacks_is_not_asked(project, lead):
    make_gold(project, 7)
    remove_label(project.labels.get(name="Drug"), lead)
    add_label(project, lead, name="Substance")
    publish_draft(project, lead, reason="Renamed")
    assert "No gold fits" in gold_warning(make_batch(project))
    map_labels(project, lead, {"Drug": None})
    assert all(row.spans and not row.active for row in project.gold_questions.all())


def test_a_revision_does_not_fail_those_who_followed_the_old_guideline(project, lead):
    questions = make_gold(project, 7)
    old = make_batch(project)
    annotator = work(old).annotator
    edit_draft(project, lead, short_text="Mark the word gold")
    publish_draft(project, lead, reason="New rule")
    assert "7 of its questions await a recheck" in gold_warning(old)
    for question in questions:
        correct_gold(question, lead, spans=spans_of(question.listing.text, "Gold"))
    sweep()
    assert old.standings.get(annotator=annotator).trusted
    assert (usable_gold(old).count(), usable_gold(make_batch(project)).count()) == (0, 7)


def test_who_failed_the_quiz_judges_nobody_and_takes_it_again_if_it_is_retired(project, lead):
    questions = make_gold(project, 7)
    batch = make_batch(project)
    spammer = work(batch, marking=[]).annotator
    _, answers = every_answer(project.pk)
    assert [group[0].rejected for group in answers.values()] == [True] * 7
    for question in questions:
        retire_gold(question, lead)
    make_gold(project, 7)
    assert claim_hit(batch, spammer).hit.is_quiz


def test_raw_text_reaches_no_batch_and_no_gold_of_a_cleaned_project(project, lead):
    make_listings(project, [RAW])
    cleaning = start_preview(project, lead)
    run_jobs()
    start_cleaning(cleaning, lead)
    run_jobs()
    with pytest.raises(Refusal, match="after the last cleaning"):
        make_batch(project, ["Write to eve@example.org"])
    line = json.dumps({"text": RAW, "label": [[5, 9, "Drug"]]}).encode()
    source = start_gold_import(project, lead, [ContentFile(line, "g.jsonl")], format_name="doccano")
    run_jobs()
    assert "before cleaning" in project.jobs.get(pk=source.job_id).error
