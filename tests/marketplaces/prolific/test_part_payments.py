"""Submissions that someone screens out or approves in part, on Prolific's own site."""

import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.marketplaces.models import Posting
from tests.builders import sync
from tests.marketplaces.mturk.steps import money, usd
from tests.marketplaces.prolific.steps import Participant, assert_books_agree, places, publish, work


def end(batch, lead):
    move_batch(batch, lead, "closed")
    assert (sync(batch), sync(batch), Posting.objects.get().outstanding) == ("", "", False)
    assert money(batch)[0] == 0


@pytest.mark.parametrize("ours", [None, "approved", "rejected"])
def test_partly_approved_work_counts_and_costs_what_was_paid(project, lead, prolific, ours):
    batch, ann = publish(project, answers_wanted=1), work(prolific, "ann")
    if ours == "approved":
        approve_assignment(ann.assignment, lead)
    elif ours == "rejected":
        reject_assignment(ann.assignment, lead, reason="Careless")
    prolific.researcher.approve_part(ann.id, "0.30")
    assert (sync(batch), places(prolific)) == ("", ("COMPLETED", 1, 0))
    assert (ann.assignment.state, batch.answers.counted().count()) == ("approved", 1)
    end(batch, lead)
    assert_books_agree(batch, prolific, "0.40")


@pytest.mark.parametrize("got_as_far_as", ["a place", "our page", "answers"])
def test_someone_who_is_screened_out_is_replaced(project, lead, prolific, got_as_far_as):
    batch, ann = publish(project, answers_wanted=1), Participant(prolific, "ann")
    if got_as_far_as != "a place":
        ann.arrive()
    if got_as_far_as == "answers":
        ann.answer()
    prolific.researcher.screen_out(ann.id, "0.15")
    assert (sync(batch), places(prolific), money(batch)) == (
        "",
        ("ACTIVE", 1, 1),
        usd("0.67", "0.20"),
    )
    assert ann.assignment.reason == "Screened out at the marketplace."
    approve_assignment(work(prolific, "bob").assignment, lead)
    end(batch, lead)
    assert_books_agree(batch, prolific, "0.87")


def test_the_page_says_that_a_part_payment_is_final(project, lead, prolific, client):
    batch, ann = publish(project), work(prolific, "ann")
    prolific.researcher.approve_part(ann.id, "0.30")
    sync(batch)
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/assignments/{ann.assignment.pk}/").text
    assert ("partly approved" in page, "on its way" in page) == (True, False)


def test_an_amount_that_is_in_doubt_stays_reserved_until_it_is_not(project, lead, prolific):
    batch = publish(project, answers_wanted=3)
    ann, bob, cy = (work(prolific, name) for name in ("ann", "bob", "cy"))
    prolific.researcher.approve_part(ann.id, "0.30")
    prolific.researcher.approve_part(bob.id, "0.45")
    assert (sync(batch), money(batch)) == ("", usd("2.01", "0"))
    approve_assignment(cy.assignment, lead)
    end(batch, lead)
    assert_books_agree(batch, prolific, "1.67")
