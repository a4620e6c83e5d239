import pytest

from annotation_platform.crowd.gold import changes as gold
from annotation_platform.crowd.gold.questions import create_gold, unchecked_gold
from annotation_platform.crowd.models import Answer, Standing
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.guidelines.versions import version_for_batch
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import add_label, remove_label
from annotation_platform.spans.errors import InputError
from tests.builders import make_annotator, make_listings, spans_of
from tests.gold.rows import TEXT, answer_gold, make_contest, make_question


def fresh(row):
    row.refresh_from_db()
    return row


def test_what_cannot_become_gold(project, lead, question):
    with pytest.raises(Refusal, match="already"):
        create_gold(question.listing, lead, spans=[])
    listing, example = make_listings(project, ["Some LSD", "Shown\r\nto all "])
    with pytest.raises(InputError, match="unknown label"):
        create_gold(listing, lead, spans=spans_of(listing.text, "LSD", label="drug"))
    project.guideline_versions.create(examples=[{"text": "Shown\nto all", "listing": None}])
    with pytest.raises(Refusal, match="example"):
        create_gold(example, lead, spans=[])
    project.listings.filter(pk=listing.pk).update(drop_reason="length")
    with pytest.raises(Refusal, match="dropped"):
        create_gold(listing, lead, spans=[])
    assert project.gold_questions.count() == 1


def test_a_correction_regrades_and_upholds_the_contests_that_it_proves_right(batch, lead, question):
    agreed = answer_gold(batch, question, ["MDMA"])
    right, wrong = (make_contest(batch, question, [word]) for word in ("LSD", "some"))
    standing = Standing.objects.create(batch=batch, annotator=agreed.annotator)
    gold.correct_gold(question, lead, spans=spans_of(TEXT, "LSD"))
    assert [fresh(answer).score for answer in (agreed, right.answer)] == [0, 1]
    assert [fresh(contest).state for contest in (right, wrong)] == ["upheld", "open"]
    assert fresh(standing).due


def test_retired_gold_counts_again_once_reactivated(batch, lead, question):
    contest = make_contest(batch, question)
    gold.retire_gold(question, lead)
    assert (Answer.objects.graded().count(), fresh(contest).state) == (0, "upheld")
    gold.reactivate_gold(question, lead)
    assert Answer.objects.graded().count() == 1


def test_accepting_an_answer_lowers_no_grade(api, batch, question):
    agreed = answer_gold(batch, question, ["MDMA"])
    contest = make_contest(batch, question, ["Pure MDMA", "LSD"])
    url = f"contests/{contest.pk}/"
    upheld = api.post(f"{url}uphold/", {"remedy": "accept", "reply": "Thanks"})
    assert (upheld["state"], upheld["reply"]) == ("upheld", "Thanks")
    assert [fresh(answer).score for answer in (agreed, contest.answer)] == [1, 1]
    api.expect(409, "POST", f"{url}dismiss/", {"reply": "No"})


def test_a_faulty_correction_leaves_the_contest_open(batch, lead, question):
    contest = make_contest(batch, question)
    with pytest.raises(InputError, match="outside"):
        gold.uphold_contest(
            contest, lead, remedy="correct", spans=[{"start": 0, "end": 99, "label": "Drug"}]
        )
    with pytest.raises(InputError, match="why"):
        gold.dismiss_contest(contest, lead, reply=" ")
    assert fresh(contest).state == "open"
    assert gold.dismiss_contest(contest, lead, reply="See rule 2").state == "dismissed"
    assert fresh(contest.answer).score == 0


def test_only_unseen_gold_is_deleted(project, batch, lead, question):
    claim_hit(batch, make_annotator(project))
    unseen = make_question(project, "Unseen MDMA")
    with pytest.raises(Refusal, match="Retire it"):
        gold.delete_gold(question, lead)
    gold.delete_gold(unseen, lead)
    assert list(project.gold_questions.all()) == [question]


def test_a_revision_asks_for_a_recheck(project, lead, question):
    version_for_batch(project, lead)
    assert not unchecked_gold(project)
    add_label(project, lead, name="Price")
    version_for_batch(project, lead)
    gold.correct_gold(question, lead, explanation="Only the explanation")
    assert list(unchecked_gold(project)) == [question]
    gold.confirm_gold(question, lead)
    assert not unchecked_gold(project)
    remove_label(project.labels.get(name="Drug"), lead)
    with pytest.raises(Refusal, match="no longer has the label"):
        gold.confirm_gold(question, lead)


def test_the_api_makes_grades_and_selects(api, project):
    [listing] = make_listings(project, [TEXT])
    spans = [spans_of(TEXT, "MDMA")[0], spans_of(TEXT, "LSD")[0] | {"optional": True}]
    made = api.create("gold/", {"listing": listing.pk, "spans": spans})
    url = f"gold/{made['id']}/"
    graded = api.post(f"{url}grade/", {"spans": spans_of(TEXT, "Pure MDMA")})
    assert graded == {"score": 8 / 13, "closest": spans_of(TEXT, "MDMA")}
    assert api.expect(200, "PATCH", url, {"explanation": "Why"})["spans"] == made["spans"]
    api.post(f"{url}retire/")
    assert [len(api.rows(f"gold/?show={show}")) for show in ("active", "retired")] == [0, 1]
