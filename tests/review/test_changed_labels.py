"""Reviews and gold after a label is removed, and after its map is corrected."""

import pytest

from annotation_platform.crowd.gold.changes import confirm_gold, correct_gold, retire_gold
from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.guidelines.models import LabelMapping
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.labels import add_label, remove_label
from annotation_platform.releases.exports import export_release
from annotation_platform.review.history import restore_review
from annotation_platform.spans.errors import InputError
from annotation_platform.workflows.revisions.following import map_labels, old_labels
from tests.api.client import in_project
from tests.builders import make_batch, make_listings, spans_of, work
from tests.guidelines.test_revisions import rename
from tests.releases.rows import make_release
from tests.review.rows import fix, make_queue, marks, review, review_as_served

TEXT = "LSD, 1 g or 2 g"
BOTH = [*spans_of(TEXT, "LSD"), *spans_of(TEXT, "1 g", label="Dose")]


def remove(project, lead, name):
    remove_label(project.labels.get(name=name), lead)


def words(question):
    question.refresh_from_db()
    return [(TEXT[span["start"] : span["end"]], span["label"]) for span in question.spans]


def test_a_review_with_a_removed_label_can_be_edited_fixed_and_restored(project, lead):
    [listing] = make_listings(project, [TEXT])
    first = review(listing, spans=BOTH)
    remove(project, lead, "Drug")
    fix(project, "2 g", "Dose")
    assert marks(listing) == [("LSD", "Drug"), ("1 g", "Dose"), ("2 g", "Dose")]
    restore_review(first, lead, replaces=review(listing).pk)
    assert marks(listing) == [("LSD", "Drug"), ("1 g", "Dose")]
    with pytest.raises(InputError, match="unknown label 'Price'"):
        review(listing, "LSD", label="Price")


def test_reviewing_in_the_middle_of_a_renaming_loses_no_span(project, lead):
    during, across = make_queue(project, ["Pure MDMA", "More MDMA"])
    api = in_project(project, lead)
    rename(project, lead, "Drug", "Substance")
    sheets = [api.post("review-queue/open/", {"listing": each.pk}) for each in (during, across)]
    review_as_served(during, sheets[0]["spans"])
    map_labels(project, lead, {"Drug": "Substance"})
    review_as_served(across, sheets[1]["spans"])
    assert marks(during) == marks(across) == [("MDMA", "Substance")]


def test_a_label_that_only_reviews_have_can_be_mapped(client, project, lead):
    version = publish_draft(project, lead, reason="First")
    add_label(project, lead, name="Slang")
    [listing] = make_listings(project, [TEXT])
    review(listing, "LSD", label="Slang")
    remove(project, lead, "Slang")
    client.force_login(lead)
    url = f"/projects/{project.pk}/labels/"
    assert "Map the old labels" in client.get(url).text
    assert old_labels(version) == ["Slang"]
    map_labels(project, lead, {"Slang": "Drug"})
    assert marks(listing) == [("LSD", "Drug")]
    assert "Slang" not in client.get(url).text


@pytest.fixture
def questions(project, lead):
    """One with both labels and one with Drug alone, each answered rightly for Drug."""
    both, lone = make_listings(project, [TEXT, f"{TEXT}."])
    made = [create_gold(both, lead, spans=BOTH), create_gold(lone, lead, spans=BOTH[:1])]
    work(make_batch(project, quiz_questions=2))
    rename(project, lead, "Drug", "Substance")
    return made


@pytest.mark.parametrize("mistakes", [[None], ["Dose"], ["Dose", None], ["Substance", "Dose"]])
def test_a_corrected_map_restores_the_gold_and_the_grades(project, lead, questions, mistakes):
    for target in [*mistakes, "Substance"]:
        map_labels(project, lead, {"Drug": target})
    both, lone = questions
    assert words(both) == [("LSD", "Substance"), ("1 g", "Dose")]
    assert (words(lone), lone.active) == ([("LSD", "Substance")], True)
    assert [each.answers.get().score for each in questions] == [pytest.approx(2 / 3), 1]


def test_a_correction_keeps_what_people_did_in_between(project, lead, questions):
    both, lone = questions
    retire_gold(lone, lead)
    review(both.listing, spans=BOTH)
    map_labels(project, lead, {"Drug": None})
    edited = spans_of(TEXT, "2 g", label="Dose")
    correct_gold(both, lead, spans=edited)
    review(both.listing, spans=edited)
    map_labels(project, lead, {"Drug": "Substance"})
    assert words(both) == marks(both.listing) == [("LSD", "Substance"), ("2 g", "Dose")]
    assert both.checked_against is None
    assert (words(lone), lone.active) == ([("LSD", "Substance")], False)


def test_gold_under_a_map_without_a_record_awaits_a_recheck(project, lead, questions):
    map_labels(project, lead, {"Drug": "Dose"})
    LabelMapping.objects.update(gold_changes=None)
    confirm_gold(questions[0], lead)
    map_labels(project, lead, {"Drug": "Substance"})
    assert project.gold_questions.first().checked_against is None


@pytest.mark.parametrize("format_name", ["jsonl", "conll", "brat"])
def test_a_release_keeps_a_removed_label_that_its_spans_carry(project, lead, format_name):
    [listing] = make_listings(project, [TEXT])
    review(listing, spans=BOTH)
    remove(project, lead, "Drug")
    release = make_release(project)
    assert [label["name"] for label in release.labels] == ["Dose", "Drug"]
    assert [span["label"] for span in release.entries.get().spans] == ["Drug", "Dose"]
    assert b"".join(export_release(release, format_name).chunks)
