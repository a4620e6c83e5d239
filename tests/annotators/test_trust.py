import json

import pytest

from annotation_platform.crowd.annotators.trust import overrule_standing, try_minimum
from annotation_platform.crowd.batches.lifecycle import move_batch, update_batch
from annotation_platform.crowd.batches.progress import batch_progress
from annotation_platform.crowd.gold.feedback import contest_gold, misses_in
from annotation_platform.crowd.gold.grading import regrade
from annotation_platform.crowd.gold.supply import gold_warning
from annotation_platform.crowd.models import HitListing
from annotation_platform.crowd.work.admission import NoWork, why_stopped
from annotation_platform.crowd.work.hit_content import hit_content
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.projects.errors import Refusal
from annotation_platform.workflows.background import sweep
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator, make_batch, make_gold, settle, work

TEXTS = [f"Listing {n} has MDMA" for n in range(24)]


def work_until_stopped(batch, annotator, marking):
    with pytest.raises(NoWork) as stop:  # noqa: PT012
        while True:
            work(batch, annotator, marking)
    return str(stop.value)


def test_the_quiz_comes_first_and_gold_hides_in_each_hit_after(project):
    make_gold(project, 9)
    batch, annotator = make_batch(project, TEXTS), make_annotator(project)
    work_until_stopped(batch, annotator, ["MDMA", "LSD"])
    hits = [row.hit for row in batch.assignments.all()]
    assert [hit.is_quiz for hit in hits[:2]] == [True, False]
    assert [hit.entries.exclude(gold=None).count() for hit in hits[:4]] == [7, 1, 1, 0]
    assert HitListing.objects.exclude(gold=None).values("gold").distinct().count() == 9
    assert batch_progress(batch).answered == 24


def test_nothing_in_a_hit_tells_gold_from_the_rest(project):
    make_gold(project, 3)
    assignment = claim_hit(make_batch(project, TEXTS, quiz_questions=0), make_annotator(project))
    content = hit_content(assignment)
    assert [set(listing) for listing in content["listings"]] == [{"title", "text"}] * 5
    assert "Why" not in json.dumps(content)
    assert misses_in(assignment) == []


def test_failing_the_quiz_ends_the_work_here_and_in_the_next_batch(project):
    make_gold(project, 7)
    spammer = make_annotator(project)
    for batch in (make_batch(project, TEXTS), make_batch(project)):
        assert "differed from the known" in work_until_stopped(batch, spammer, [])
    assert spammer.answers.count() == 7
    assert spammer.assignments.get().state == "submitted"


@pytest.fixture
def distrusted(project):
    """Someone who marks MDMA, and never the LSD that the gold asks for."""
    make_gold(project, 6)
    batch = make_batch(project, TEXTS, quiz_questions=0, answers_wanted=1, max_redone_share=1)
    annotator = make_annotator(project)
    work_until_stopped(batch, annotator, ["MDMA"])
    return batch, annotator


def test_an_untrusted_annotators_listings_are_collected_again(project, distrusted):
    batch, annotator = distrusted
    assert annotator.answers.filter(untrusted=True).count() == 12
    assert not annotator.assignments.filter(state="rejected").exists()
    assert batch_progress(batch).answered == 0
    work_until_stopped(batch, make_annotator(project), ["MDMA", "LSD"])
    assert batch_progress(batch).answered == 24


def test_correcting_the_gold_restores_trust_without_overfilling(project, distrusted):
    batch, annotator = distrusted
    work(batch)
    for question in project.gold_questions.filter(answers__annotator=annotator):
        question.spans = []
        question.save()
        regrade(question)
    sweep()
    assert batch.standings.get(annotator=annotator).trusted
    assert annotator.answers.counted().count() == 8
    assert annotator.answers.filter(surplus=True).count() == 4


def test_a_lead_can_lower_the_bar_or_overrule_it(project, lead, distrusted):
    batch, annotator = distrusted
    assert [row.excluded for row in try_minimum(project, 0.75).verdicts] == [True]
    overrule_standing(batch, annotator, lead, trusted=True)
    work(batch, annotator, ["MDMA"])
    assert batch_progress(batch).answered == 16
    assert not overrule_standing(batch, annotator, lead, trusted=None).trusted
    update_batch(batch, lead, min_accuracy=0)
    sweep()
    assert batch_progress(batch).answered == 16


def test_whoever_is_stopped_is_told_the_true_reason(project, lead, distrusted):
    batch, annotator = distrusted
    assert "differed from the known" in why_stopped(batch, annotator)
    other = work(batch).annotator
    assert why_stopped(batch, other) == why_stopped(batch, make_annotator(project)) == ""
    overrule_standing(batch, other, lead, trusted=False)
    assert "a lead" in why_stopped(batch, other)
    assert work_until_stopped(batch, other, []) == why_stopped(batch, other)


def test_a_hit_held_through_an_exclusion_is_kept(project, lead):
    batch = make_batch(project)
    held = claim_hit(batch, make_annotator(project))
    overrule_standing(batch, held.annotator, lead, trusted=False)
    take_submission(held, answers_marking(held))
    assert [answer.surplus for answer in held.answers.all()] == [True, True]
    assert batch_progress(batch).leased == 0


def test_a_batch_pauses_when_too_much_is_redone_and_stays_open_once_resumed(project, lead):
    make_gold(project, 6)
    batch = make_batch(project, TEXTS, quiz_questions=0, answers_wanted=1)
    assert "paused" in work_until_stopped(batch, make_annotator(project), [])
    batch.refresh_from_db()
    assert batch.pause_reason.startswith("12 answers had to be redone")
    move_batch(batch, lead, "open")
    overrule_standing(batch, work(batch).annotator, lead, trusted=False)
    batch.refresh_from_db()
    assert batch.state == "open"


def test_a_miss_is_explained_and_can_be_contested_once(project):
    make_gold(project, 1)
    quiz = work(make_batch(project), marking=["names LSD"])
    [miss] = misses_in(quiz)
    assert (miss.answer.score, miss.explanation) == (pytest.approx(0.5), "Why")
    first = contest_gold(quiz, position=0, message="Both words")
    assert contest_gold(quiz, position=0, message="Again") == first
    with pytest.raises(Refusal):
        contest_gold(quiz, position=1, message="No such listing")


def test_the_lead_is_told_when_the_gold_runs_out(project, lead):
    batch = make_batch(project, TEXTS, needs_gold=True)
    assert "nobody can work" in gold_warning(batch)
    make_gold(project, 9)
    assert "8 listings. Annotators then get no more work. 13 questions" in gold_warning(batch)
    work_until_stopped(batch, make_annotator(project), ["LSD"])
    assert batch_progress(batch).answered == 8
    make_gold(project, 4)
    assert gold_warning(batch) == ""


def test_pools_admit_and_keep_out(project):
    pool, inside, outside = project.pools.create(name="Good"), *map(make_annotator, [project] * 2)
    pool.annotators.add(inside)
    for rule, welcome, unwelcome in (
        ("only_pool", inside, outside),
        ("barred_pool", outside, inside),
    ):
        batch = make_batch(project, **{rule: pool})
        work(batch, welcome)
        with pytest.raises(NoWork, match="other annotators"):
            claim_hit(batch, unwelcome)


@pytest.mark.parametrize(
    ("markings", "wanted"),
    [
        (["a", "a"], 2),
        (["a", "z"], 3),
        (["a", "b"], 3),
        (["a", "b", "a"], 4),
        (["a", "z", "a"], 3),
        (["a", "b", "c", "d", "e"], 5),
    ],
)
def test_adaptive_overlap_asks_until_it_is_confident(project, markings, wanted):
    batch = make_batch(project, ["a b c d e"], answers_wanted=2, max_answers=5)
    for word in markings:
        work(batch, marking=[word])
    sweep()
    assert batch.entries.get().wanted == wanted


def test_adaptive_overlap_goes_by_the_stored_habits_of_annotators(project):
    texts = [f"MDMA and LSD, lot {n}" for n in range(20)]
    earlier = make_batch(project, texts, listings_per_hit=20, answers_wanted=4, min_accuracy=0)
    careful, lazy = ([make_annotator(project) for _ in range(2)] for _ in range(2))
    for annotator in careful + lazy:
        work(earlier, annotator, ["MDMA", "LSD"] if annotator in careful else [])
    settle()
    wanted, adaptive = [], {"answers_wanted": 2, "max_answers": 5, "min_accuracy": 0}
    for pair in (careful, lazy):
        batch = make_batch(project, [f"Nothing here {pair[0].pk}"], **adaptive)
        for annotator in pair:
            work(batch, annotator, [])
        sweep()
        wanted.append(batch.entries.get().wanted)
    assert wanted == [2, 3]


def test_a_grade_on_retired_gold_saves_nobody(project):
    make_gold(project, 7)
    retired = make_gold(project, 13, "Gold {} names MDMA", ["MDMA"])
    quiz = claim_hit(make_batch(project, quiz_questions=20), make_annotator(project))
    project.gold_questions.filter(pk__in=[row.pk for row in retired]).update(active=False)
    take_submission(quiz, answers_marking(quiz, "MDMA"))
    assert not quiz.annotator.standings.get().trusted


def test_gold_that_fits_is_found_among_much_that_does_not(project):
    batch = make_batch(project, quiz_questions=2)
    make_gold(project, 12)
    project.gold_questions.update(spans=[{"label": "Not offered", "optional": False}])
    make_gold(project, 6, marking=())
    fitting = make_gold(project, 2)
    quiz = claim_hit(batch, make_annotator(project))
    assert {entry.gold for entry in quiz.hit.entries.all()} == set(fitting)
