from datetime import timedelta

import pytest

from annotation_platform.crowd.annotators.identities import MEMBER, annotator_for
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import create_batch, move_batch, update_batch
from annotation_platform.crowd.batches.progress import batch_progress
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.crowd.models import Answer
from annotation_platform.crowd.work.admission import NoWork
from annotation_platform.crowd.work.leases import claim_hit, expire_leases
from annotation_platform.crowd.work.submissions import (
    SubmittedBefore,
    submit_assignment,
    submit_malformed,
)
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from tests.builders import (
    answers_marking,
    make_annotator,
    make_batch,
    make_listings,
    make_member,
    work,
)


@pytest.fixture
def batch(project):
    return make_batch(project, ["Pure MDMA"], answers_wanted=1)


@pytest.fixture
def lapsed(batch, time_machine):
    assignment = claim_hit(batch, make_annotator(batch.project))
    time_machine.move_to(assignment.expires_at + timedelta(seconds=1))
    return assignment


def test_a_lease_holds_its_slot_and_is_handed_back_to_its_owner(project, batch):
    assignment = claim_hit(batch, make_annotator(project))
    assert claim_hit(batch, assignment.annotator) == assignment
    with pytest.raises(NoWork):
        claim_hit(batch, make_annotator(project))


def test_late_work_is_surplus_where_someone_else_took_the_slot(batch, lapsed):
    replacement = work(batch)
    with pytest.raises(NoWork):
        claim_hit(batch, lapsed.annotator)
    assert submit_assignment(lapsed, answers_marking(lapsed)).answers.get().surplus
    assert Answer.objects.counted().get().assignment == replacement


def test_late_work_counts_where_the_slot_is_still_free(batch, lapsed):
    expire_leases()
    assert batch_progress(batch).leased == 0
    submit_assignment(lapsed, answers_marking(lapsed))
    assert batch_progress(batch).answered == 1


def test_someone_back_from_a_break_gets_their_hit_again(batch, lapsed):
    renewed = claim_hit(batch, lapsed.annotator)
    assert renewed == lapsed
    assert renewed.expires_at > lapsed.expires_at
    assert batch_progress(batch).leased == 1


def test_one_annotator_gets_a_limited_number_of_hits(project):
    batch = make_batch(project, listings_per_hit=1, max_hits_per_annotator=1)
    with pytest.raises(NoWork, match="limit"):
        claim_hit(batch, work(batch).annotator)


@pytest.mark.parametrize(("state", "surplus"), [("paused", False), ("closed", True)])
def test_a_held_hit_is_kept_when_the_batch_stops(project, lead, batch, state, surplus):
    assignment = claim_hit(batch, make_annotator(project))
    move_batch(batch, lead, state)
    with pytest.raises(NoWork, match=state):
        claim_hit(batch, make_annotator(project))
    assert submit_assignment(assignment, [{"spans": []}]).answers.get().surplus is surplus


def test_a_second_submit_changes_nothing(batch):
    assignment = work(batch)
    same = {"spans": Answer.objects.get().spans, "seconds": 99}
    assert submit_assignment(assignment, [same]).submitted_at == assignment.submitted_at
    for changed in ({"spans": []}, same | {"comment": "One more thing"}):
        with pytest.raises(SubmittedBefore, match="changes to listing 1 were not taken"):
            submit_assignment(assignment, [changed])
    assert len(Answer.objects.get().spans) == 1


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([], "list of 1 answers"),
        ([{}], "must be a list"),
        ([{"spans": [{"start": 5, "end": 10, "label": "Drug"}]}], "outside the text"),
        ([{"spans": [{"start": 5, "end": 9, "label": "Gun"}]}], "unknown label"),
        ([{"spans": [], "comment": "a\0"}], r"U\+0000"),
    ],
)
def test_a_bad_submit_keeps_the_lease(project, batch, answers, cause):
    assignment = claim_hit(batch, make_annotator(project))
    with pytest.raises(InputError, match=cause):
        submit_assignment(assignment, answers)
    assert batch_progress(batch).leased == 1


def test_a_rejection_opens_the_slot_for_someone_else(lead, batch):
    rejected = reject_assignment(work(batch), lead, reason="Nothing marked")
    with pytest.raises(NoWork):
        claim_hit(batch, rejected.annotator)
    redone = work(batch)
    assert approve_assignment(rejected, lead).answers.get().surplus
    assert Answer.objects.counted().get().assignment == redone


def test_an_overturned_rejection_counts_again_and_is_final(lead, batch):
    assignment = approve_assignment(reject_assignment(work(batch), lead, reason="No"), lead)
    assert batch_progress(batch).answered == 1
    with pytest.raises(Refusal, match="final"):
        reject_assignment(assignment, lead, reason="No")


def test_a_sample_is_seeded_and_leaves_out_what_is_done(project, batch):
    fresh = [listing.pk for listing in make_listings(project, [f"text {n}" for n in range(20)])]
    assert select_listings(project, Selection()) == fresh
    samples = [select_listings(project, Selection(sample_size=5, seed=seed)) for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]


def test_a_freed_slot_goes_to_work_that_is_already_in(lead, batch, lapsed):
    replacement = work(batch)
    submit_assignment(lapsed, answers_marking(lapsed))
    reject_assignment(replacement, lead, reason="Nothing marked")
    assert Answer.objects.counted().get().assignment == lapsed


def test_a_reviewer_cannot_approve_their_own_work(project, batch):
    reviewer = make_member(project, "reviewer")
    own = work(batch, annotator_for(project, MEMBER, str(reviewer.pk)))
    with pytest.raises(Refusal, match="your own work"):
        approve_assignment(own, reviewer)


def test_a_draft_can_change_what_an_open_batch_cannot(project, lead):
    draft = update_batch(make_batch(project, state="draft"), lead, answers_wanted=5)
    assert batch_progress(draft).wanted == 10
    with pytest.raises(Refusal, match="answers_wanted is fixed"):
        update_batch(move_batch(draft, lead, "open"), lead, answers_wanted=2)


def test_listings_of_an_earlier_batch_come_again_only_where_allowed(project, lead, batch):
    annotator, everything = work(batch).annotator, Selection(include_done=True)
    again = [
        move_batch(create_batch(project, lead, everything, name="Again", **rule), lead, "open")
        for rule in ({}, {"allows_repeats": True})
    ]
    with pytest.raises(NoWork, match="nobody gets one twice"):
        claim_hit(again[0], annotator)
    work(again[1], annotator)
    with pytest.raises(NoWork):
        claim_hit(again[1], annotator)


def test_listings_that_were_shown_and_never_answered_do_not_come_again(project, batch):
    unreadable = submit_malformed(claim_hit(batch, make_annotator(project)), "not JSON")
    with pytest.raises(NoWork, match="seen every text"):
        claim_hit(batch, unreadable.annotator)
