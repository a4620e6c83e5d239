from datetime import timedelta
from unittest.mock import ANY

import pytest
from django.urls import reverse
from django.utils import timezone

from annotation_platform.crowd.approval import queue as approval_queue
from annotation_platform.crowd.models import AmountField, LedgerEntry
from annotation_platform.marketplaces.models import Order, Posting, Receipt
from annotation_platform.projects.models import AuditEntry
from tests.api.client import in_project
from tests.builders import make_batch, make_paid_batch, settle, sync, work
from tests.marketplaces.mturk import steps as on_mturk
from tests.money.steps import logged, paid_work, texts, timed_work


def test_the_rest_leaves_out_the_queue_and_malformed_work(api, project, monkeypatch):
    monkeypatch.setattr(approval_queue, "USUAL_SHARE", 1e-12)
    batch = make_paid_batch(project, texts(6), listings_per_hit=1, answers_wanted=1)
    done = [timed_work(batch, "A", 60).pk for _ in range(6)]
    batch.assignments.filter(pk=done[-1]).update(malformed="it is not JSON")
    rest = {"batch": batch.pk, "only_the_rest": True}
    bulk = api.create("bulk-decisions/", rest)
    assert sorted(bulk["assignment_ids"]) == done[3:5]
    assert bulk["stakes"] == {
        "real_cost": "1.00",
        "play_cost": "0.00",
        "rejection_warnings": [ANY],
        "in_queue": 0,
        "flagged": [],
    }

    api.post(f"bulk-decisions/{bulk['id']}/confirm/", {"decision": "approve"})
    assert api.get("money/budget/")["spent"] == "1.00"
    assert sorted(entry["assignment"] for entry in logged(project, "reward paid")) == done[3:5]
    assert "approval queue" in api.expect(409, "POST", "bulk-decisions/", rest)["detail"]


@pytest.fixture
def pulled(project, turk):
    batch = on_mturk.publish(project)
    for who in ("A1", "A2"):
        on_mturk.work(turk, who)
    sync(batch)
    return batch


def test_whoever_can_reject_is_warned_of_the_approval_rate(api, client, project, lead, pulled):
    one = pulled.assignments.first().pk
    bulk = api.create("bulk-decisions/", {"batch": pulled.pk})
    assert (bulk["stakes"]["real_cost"], bulk["stakes"]["play_cost"]) == ("0.00", "1.20")
    assert "Rejecting 2 more" in bulk["stakes"]["rejection_warnings"][0]
    assert "Rejecting 1 more" in api.get(f"assignments/{one}/payment/")["rejection_warnings"][0]
    client.force_login(lead)
    for name, pk in [("bulk", bulk["id"]), ("assignment", one)]:
        assert "under 98%" in client.get(reverse(name, args=[project.pk, pk])).text


def test_a_sync_is_no_error_until_it_is_overdue(api, pulled):
    for minutes, error in [(0, ""), (11, Posting.UNFINISHED)]:
        began = timezone.now() - timedelta(minutes=minutes)
        Posting.objects.update(error=Posting.UNFINISHED, synced_at=began)
        assert api.get(f"batches/{pulled.pk}/sync/")["posting"]["error"] == error


def test_every_amount_of_the_ledger_is_a_decimal_string(api, pulled):
    amounts = [field.name for field in LedgerEntry._meta.fields if isinstance(field, AmountField)]
    assert {type(row[name]) for row in api.rows("ledger/") for name in amounts} == {str}


def test_auto_approval_is_announced_a_day_ahead(api, client, project, lead, pulled):
    assert api.get(f"batches/{pulled.pk}/sync/")["warnings"] == []
    Receipt.objects.update(auto_approves_at=timezone.now() + timedelta(hours=23))
    warning = "will approve 2 assignments by itself"
    assert warning in api.get(f"batches/{pulled.pk}/sync/")["warnings"][0]
    client.force_login(lead)
    for name in ("project", "assignments", "money"):
        assert warning in client.get(reverse(name, args=[project.pk])).text, name


def bonus(api, assignment, key):
    order = {"kind": "bonus", "key": key, "text": "Thanks", "amount": "1"}
    return api.post(f"assignments/{assignment.pk}/orders/", order)["id"]


def test_a_bonus_leaves_a_batch_the_money_that_it_needs_to_finish(api, project):
    assignment = paid_work(make_paid_batch(project, cap="2.50"), "A")
    bonus(api, assignment, "a")
    budget = api.get("money/budget/")
    assert (budget["reserved"], budget["available"]) == ("2.00", "0.00")


@pytest.mark.parametrize(("happened", "spent"), [(True, "1.50"), (False, "0.50")])
def test_a_person_settles_an_order_that_nobody_knows_about(api, project, happened, spent):
    order = bonus(api, paid_work(make_paid_batch(project, answers_wanted=1), "A"), "a")
    api.expect(409, "POST", f"orders/{order}/resolve/", {"happened": happened})
    Order.objects.update(state="unknown")
    api.expect(409, "POST", f"orders/{order}/cancel/")
    api.post(f"orders/{order}/resolve/", {"happened": happened})
    budget = api.get("money/budget/")
    assert (budget["spent"], budget["reserved"]) == (spent, "0.00")


def test_every_decision_about_money_is_logged_with_who_made_it(api, project, lead):
    batch = make_paid_batch(project)
    assignment = timed_work(batch, "A", 60)
    api.post(f"assignments/{assignment.pk}/reject/", {"reason": "Empty"})
    api.post(f"assignments/{assignment.pk}/approve/")
    api.post(f"orders/{bonus(api, assignment, 'a')}/cancel/")
    bonus(api, assignment, "b")
    settle()
    api.create("payouts/", None)
    api.post(f"batches/{batch.pk}/close/")
    log = AuditEntry.objects.filter(project=project).order_by("id")
    by_lead = [entry.action for entry in log.filter(actor=lead)]
    assert by_lead[by_lead.index("pay set") :] == [
        "pay set",
        "batch published",
        "batch open",
        "assignment rejected",
        "assignment approved",
        "bonus ordered",
        "bonus failed",
        "bonus ordered",
        "payout made",
        "batch closed",
    ]
    assert [entry["reward"] for entry in logged(project, "reward paid")] == ["0.50"]
    assert [entry["amount"] for entry in logged(project, "bonus done")] == ["1.00"]


def test_whoever_would_pause_a_batch_by_rejecting_is_told_before(client, project, lead):
    batch = make_batch(project, ["MDMA", "LSD"], listings_per_hit=2, max_redone_share=0.5)
    first, second = work(batch), work(batch)
    api = in_project(project, lead)
    client.force_login(lead)
    assert api.get(f"assignments/{first.pk}/payment/")["rejection_warnings"] == []
    stakes = api.create("bulk-decisions/", {"batch": batch.pk})["stakes"]
    assert "Rejecting will pause “Pilot”: 4 of the 6" in stakes["rejection_warnings"][0]
    assert stakes["in_queue"] == 2
    api.post(f"assignments/{first.pk}/reject/", {"reason": "No"})
    assert api.get(f"batches/{batch.pk}/")["state"] == "open"
    page = client.get(f"/projects/{project.pk}/assignments/{second.pk}/")
    assert "Rejecting will pause" in page.text
    api.post(f"assignments/{second.pk}/reject/", {"reason": "No"})
    assert api.get(f"batches/{batch.pk}/")["state"] == "paused"
