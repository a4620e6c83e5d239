from datetime import timedelta
from decimal import Decimal

import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.crowd.money.ledger import OverBudget
from annotation_platform.marketplaces.models import Order, Posting, Receipt
from annotation_platform.marketplaces.mturk.status import rejection_warning, status_of
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.reconciling import reconcile
from annotation_platform.marketplaces.stand_ins.faults import Fault
from tests.builders import make_gold, make_member, sync
from tests.marketplaces.mturk.steps import hits, money, publish, usd, work


@pytest.fixture
def assignment(project, turk):
    batch = publish(project, answers_wanted=1)
    work(turk, "AANNANNANNANN")
    sync(batch)
    return batch.assignments.get()


def bonus(assignment, lead, key):
    return place_order(assignment, lead, kind="bonus", key=key, text="Good", amount=Decimal(1))


def differences(batch):
    reconcile(batch)
    return Posting.objects.get().differences


def test_reject_and_overturn_through_lost_replies(assignment, lead, turk):
    turk.faults.script("RejectAssignment", Fault.LOSE_REPLY)
    turk.faults.script("ApproveAssignment", Fault.LOSE_REPLY)
    reject_assignment(assignment, lead, reason="Missed\x07LSD")
    assert sync(assignment.batch) == ""
    assert hits(turk)[0]["assignments"][0]["feedback"] == "Missed LSD"
    approve_assignment(assignment, lead)
    assert sync(assignment.batch) == ""
    assert [each["overturned"] for each in turk.books()["payments"]] == [True]
    assert differences(assignment.batch) == []


@pytest.mark.parametrize("hours", [0, 25])
def test_equal_bonuses_are_each_paid_once(assignment, lead, turk, hours):
    bonus(assignment, lead, "a"), bonus(assignment, lead, "b")
    turk.faults.script("SendBonus", Fault.FAIL, Fault.LOSE_REPLY)
    assert sync(assignment.batch)
    assert turk.faults.calls["SendBonus"] == 2
    turk.advance(hours=hours)
    assert sync(assignment.batch) == ""
    assert money(assignment.batch)[1] == turk.books()["totals"]["spent"] == usd("2.40")[0]
    assert differences(assignment.batch) == []


def test_a_bonus_waits_for_funds(assignment, lead, turk):
    bonus(assignment, lead, "a")
    turk.set_funds("0.60")
    assert "too little money" in sync(assignment.batch)
    turk.set_funds("10")
    assert sync(assignment.batch) == ""
    assert len(turk.books()["bonuses"]) == 1


def test_a_bonus_from_the_website_is_a_difference(assignment, turk):
    which = {"WorkerId": "AANNANNANNANN", "AssignmentId": assignment.receipt.remote_id}
    turk.client().send_bonus(**which, BonusAmount="2", Reason="Thanks")
    assert [each["theirs"] for each in differences(assignment.batch)] == ["2.40"]


def test_a_message_needs_decided_work(assignment, lead, turk):
    place_order(assignment, lead, kind="message", key="a", text="Early")
    sync(assignment.batch)
    approve_assignment(assignment, lead)
    place_order(assignment, lead, kind="message", key="b", text="Thanks")
    sync(assignment.batch)
    assert [order.state for order in Order.objects.all()] == ["failed", "done"]
    assert [each["text"] for each in turk.books()["messages"]] == ["Thanks"]


@pytest.mark.parametrize("by_itself", [False, True])
def test_feedback_on_gold_follows_the_decision_once(project, lead, turk, by_itself):
    make_gold(project, 1)
    batch = publish(project, quiz_questions=0)
    work(turk, "AANN", marking=["MDMA"])
    sync(batch)
    assert turk.books()["messages"] == []
    turk.advance(days=4) if by_itself else approve_assignment(batch.assignments.get(), lead)
    sync(batch), sync(batch)
    [message] = turk.books()["messages"]
    assert message["text"].endswith('You marked: nothing\nExpected: "LSD" (Drug)\nWhy')


def test_warnings_of_auto_approval_and_of_a_poor_approval_rate(assignment, lead):
    batch = assignment.batch
    assert "approve" not in status_of(batch).warnings[0]
    Receipt.objects.update(auto_approves_at=assignment.submitted_at + timedelta(hours=23))
    assert "will approve 1 assignment by itself" in status_of(batch).warnings[0]

    row = approve_assignment(assignment, lead)
    same = {"hit": row.hit, "annotator": row.annotator, "expires_at": row.expires_at}
    for _ in range(48):
        batch.assignments.create(**same, state="approved")
    assert rejection_warning(batch, 1) == ""  # 49 of 50
    assert "at 96%" in rejection_warning(batch, 2)


def test_a_lead_who_gives_up_the_accounts_to_raise_the_cap_cannot_spend_from_them(project, turk):
    batch = publish(project, answers_wanted=1, options={"mode": "live"})
    work(turk, "AANN")
    sync(batch)
    lead, assignment = make_member(project, "lead"), batch.assignments.get()
    set_budget(project, lead, cap=Decimal(1000), may_use_accounts=False)
    with pytest.raises(OverBudget, match="operator has not allowed"):
        bonus(assignment, lead, "a")
    reject_assignment(assignment, lead, reason="Empty")
    assert "operator has not allowed" in sync(batch)
    assert hits(turk)[0]["max_assignments"] == 1
    approve_assignment(assignment, lead)
    assert (sync(batch), money(batch)) == ("", usd("0", "0.60"))


def test_a_rejection_does_not_wait_behind_approvals_that_fail(project, lead, turk):
    batch = publish(project, answers_wanted=6)
    for number in range(6):
        work(turk, f"AANN{number}")
    sync(batch)
    *good, bad = batch.assignments.all()
    for assignment in good:
        approve_assignment(assignment, lead)
    reject_assignment(bad, lead, reason="Empty")
    turk.faults.seed(0, {Fault.THROTTLE: 1}, ["ApproveAssignment"])
    assert "fewer calls" in sync(batch)
    assert Receipt.objects.get(assignment=bad).state == "rejected"
