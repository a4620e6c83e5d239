from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.marketplaces.models import Order, Posting, Receipt
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.prolific import marketplace
from annotation_platform.marketplaces.stand_ins.faults import Fault
from tests.api.client import in_project
from tests.builders import settle, sync
from tests.marketplaces.mturk.steps import money, usd
from tests.marketplaces.prolific.steps import (
    Participant,
    assert_books_agree,
    places,
    publish,
    statuses,
    study,
    work,
)


@pytest.fixture
def batch(project, prolific):
    return publish(project, answers_wanted=1)


@pytest.fixture
def ann(batch, prolific):
    return work(prolific, "ann")


def bonus(person, lead, key="first"):
    fields = {"kind": "bonus", "key": key, "text": "Thank you", "amount": Decimal("1.50")}
    return place_order(person.assignment, lead, **fields)


def test_reject_and_overturn_through_lost_replies(batch, ann, lead, prolific):
    reject_assignment(ann.assignment, lead, reason="Careless")
    prolific.faults.script("transition_submission", *[Fault.LOSE_REPLY] * 3)
    assert sync(batch) != ""
    assert (sync(batch), statuses(prolific), places(prolific)[2]) == ("", ["REJECTED"], 1)
    assert study(prolific)["submissions"][0]["feedback"].startswith("Careless\n")
    approve_assignment(ann.assignment, lead)
    assert [bool(sync(batch)) for _ in range(3)] == [True, True, False]
    assert places(prolific)[2] == 0
    assert_books_agree(batch, prolific, "0.67")


def test_a_return_on_request_frees_the_slot_and_can_still_be_paid(batch, ann, lead, prolific):
    place_order(ann.assignment, lead, kind="return", key="once", text="Nothing is marked")
    prolific.faults.script("request_return", Fault.LOSE_REPLY)
    assert (bool(sync(batch)), sync(batch)) == (True, "")
    assert len(prolific.books()["messages"]) == 1
    ann.give_back()
    assert (sync(batch), ann.assignment.state, batch.entries.get().free) == ("", "rejected", 1)
    approve_assignment(ann.assignment, lead)
    sync(batch)
    assert_books_agree(batch, prolific, "0.67")


def test_answers_without_the_code_are_paid(batch, lead, prolific):
    ann = Participant(prolific, "ann")
    ann.arrive()
    ann.answer()
    approve_assignment(ann.assignment, lead)
    assert sync(batch) == ""
    assert_books_agree(batch, prolific, "0.67")


def test_the_code_without_answers_is_flagged_and_payable(batch, lead, prolific):
    ann = Participant(prolific, "ann")
    ann.complete(batch.prolific_study.completion_code)
    assert (sync(batch), places(prolific)) == ("", ("ACTIVE", 2, 1))
    assert "no answers" in ann.assignment.malformed
    approve_assignment(ann.assignment, lead)
    sync(batch)
    assert_books_agree(batch, prolific, "0.67")


@pytest.mark.parametrize(("state", "counted"), [("submitted", 1), ("approved", 1), ("rejected", 0)])
def test_answers_after_an_empty_completion_are_kept(batch, lead, prolific, state, counted):
    ann = Participant(prolific, "ann")
    ann.arrive()
    ann.complete()
    batch.assignments.update(expires_at=timezone.now())
    sync(batch)
    if state == "approved":
        approve_assignment(ann.assignment, lead)
    elif state == "rejected":
        reject_assignment(ann.assignment, lead, reason="Nothing came")
    ann.answer()
    assert (sync(batch), ann.assignment.state, ann.assignment.malformed) == ("", state, "")
    assert (batch.answers.count(), batch.answers.counted().count()) == (1, counted)
    approve_assignment(ann.assignment, lead)
    assert (sync(batch), batch.answers.counted().count(), places(prolific)[2]) == ("", 1, 0)
    assert_books_agree(batch, prolific, "0.67")


def test_an_empty_submit_does_not_clear_the_flag_of_someone_who_had_no_hit(batch, prolific):
    ann = Participant(prolific, "ann")
    ann.complete()
    sync(batch)
    ann.answer()
    assert "no answers" in ann.assignment.malformed


def test_work_that_comes_after_the_last_pull_is_paid(batch, lead, prolific):
    ann = Participant(prolific, "ann")
    ann.arrive()
    move_batch(batch, lead, "closed")
    prolific.advance(hours=1)
    sync(batch)
    assert not Posting.objects.get().outstanding
    ann.answer()
    approve_assignment(ann.assignment, lead)
    Posting.objects.update(synced_at=None)
    settle()
    assert_books_agree(batch, prolific, "0.67")


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("set_up_bonus", Fault.LOSE_REPLY),
        ("pay_bonus", Fault.LOSE_REPLY),
        ("pay_bonus", Fault.THROTTLE),
    ],
)
def test_equal_bonuses_are_each_paid_once(batch, ann, lead, prolific, call, fault):
    for key in ("first", "second"):
        bonus(ann, lead, key)
    prolific.faults.script(call, None, fault)
    assert (bool(sync(batch)), sync(batch)) == (True, "")
    assert [order.state for order in Order.objects.all()] == ["done", "done"]
    assert_books_agree(batch, prolific, "4.00")


def test_a_bonus_that_may_have_been_paid_waits_for_a_person(batch, ann, lead, prolific):
    bonus(ann, lead)
    prolific.faults.script("pay_bonus", Fault.FAIL)
    for _ in range(3):
        sync(batch)
    assert (Order.objects.get().state, prolific.faults.calls["pay_bonus"]) == ("unknown", 1)
    assert money(batch) == usd("2.67", "0")


def test_a_bonus_waits_for_funds(batch, ann, lead, prolific):
    bonus(ann, lead)
    prolific.set_funds("1")
    assert "has only 0.33 USD" in sync(batch)
    prolific.set_funds("10")
    assert sync(batch) == ""
    assert_books_agree(batch, prolific, "2.00")


def test_a_message_is_sent_once(batch, ann, lead, prolific):
    place_order(ann.assignment, lead, kind="message", key="once", text="Well done")
    prolific.faults.script("send_message", Fault.LOSE_REPLY)
    assert (bool(sync(batch)), sync(batch)) == (True, "")
    assert [row["text"] for row in prolific.books()["messages"]] == ["Well done"]


def test_page_and_api_warn_of_auto_approval(batch, ann, lead, client):
    api = in_project(batch.project, lead)
    sync(batch)
    status = api.get(f"batches/{batch.pk}/prolific/")
    assert (status["submissions"], status["warnings"]) == ({"AWAITING REVIEW": 1}, [])
    Receipt.objects.update(auto_approves_at=timezone.now() + timedelta(hours=23))
    [warning] = api.get(f"batches/{batch.pk}/prolific/")["warnings"]
    client.force_login(lead)
    assert warning in client.get(f"/projects/{batch.project_id}/batches/{batch.pk}/").text


def test_bonuses_that_are_waited_for_hold_up_no_other(batch, ann, lead, prolific, monkeypatch):
    slow = replace(marketplace.client_for(batch), bonus_delay=timedelta(minutes=30))
    monkeypatch.setattr(marketplace, "client_for", lambda batch: slow)
    for key in "abcde":
        bonus(ann, lead, key)
    prolific.faults.script("pay_bonus", *[Fault.FAIL] * 5)
    sync(batch)
    bonus(ann, lead, "f")
    assert "We wait for it" in sync(batch)
    assert [order.state for order in Order.objects.all()] == [*["sent"] * 5, "done"]
