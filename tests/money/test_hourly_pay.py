from datetime import timedelta

import pytest
from django.db.models import F

from annotation_platform.crowd.annotators.trust import overrule_standing
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from tests.builders import make_paid_batch, settle, sync
from tests.marketplaces.mturk import steps as on_mturk
from tests.money.steps import logged, paid_work, set_times, texts, timed_work


@pytest.fixture
def batch(project):
    """At 0.50 a listing, of which the typical one takes five minutes: 6.00 an hour."""
    batch = make_paid_batch(project, texts(2), listings_per_hit=1)
    for name, seconds in [("Quick", 100), ("Usual", 300), ("Idle", 1800)]:
        paid_work(batch, name, seconds)
    return batch


def column(api, name, query=""):
    return [line[name] for line in api.get(f"money/hourly/{query}")["lines"]]


def test_real_pay_goes_by_own_time_and_a_top_up_by_typical_time(api, batch):
    assert column(api, "hourly") == ["18.00", "6.00", "1.00"]
    assert column(api, "bonus") == ["0.50"] * 3
    assert column(api, "bonus", "?rate=6") == ["0.00"] * 3
    assert column(api, "bonus", "?rate=6.01") == ["0.01"] * 3


def test_a_top_up_is_paid_once(api, project, batch):
    api.expect(409, "POST", "money/top-up/", {"confirmed_total": "1.00"})
    for expected in ("1.50", "0.00"):
        assert api.post("money/top-up/", {"confirmed_total": "1.50"})["total"] == expected
    settle()
    assert column(api, "typical_hourly") == ["12.00"] * 3
    assert api.get("money/budget/")["spent"] == "3.00"
    assert logged(project, "pay topped up") == [{"rate": "12.00", "bonuses": 3, "total": "1.50"}]


def test_a_top_up_beyond_the_budget_orders_nothing(api, batch):
    api.post("money/budget/", {"cap": "3"})
    reply = api.expect(409, "POST", "money/top-up/", {"rate": "18", "confirmed_total": "3.00"})
    assert "No bonus was ordered" in reply["detail"]
    assert api.rows("orders/") == []


def test_rejected_work_lowers_real_pay_and_earns_no_top_up(api, lead, batch):
    reject_assignment(timed_work(batch, "Quick", 100), lead, reason="Empty")
    timed_work(batch, "Usual", 300)
    assert column(api, "hourly") == ["9.00", "6.00", "1.00"]
    assert column(api, "bonus") == ["0.50"] * 3


def test_one_person_cannot_set_the_typical_time(api, project):
    batch = make_paid_batch(project, texts(1))
    paid_work(batch, "Idle", 1800)
    assert column(api, "bonus") == ["0.00"]
    paid_work(batch, "Usual", 300)
    assert column(api, "bonus") == ["0.50", "0.50"]


def test_those_flagged_as_too_fast_do_not_lower_the_top_up(api, project):
    batch = make_paid_batch(project, texts(8), listings_per_hit=8, answers_wanted=4)
    for name, seconds in {"A": 90, "B": 90, "C": 0.1, "D": 0.1}.items():
        paid_work(batch, name, seconds)
    batch.assignments.update(leased_at=F("leased_at") - timedelta(minutes=15))
    assert column(api, "bonus")[:2] == ["0.00", "0.00"]  # nobody is flagged yet
    settle()
    assert column(api, "bonus")[:2] == ["1.90", "1.90"]  # twelve minutes, less the reward
    total = api.get("money/hourly/")["total"]
    assert api.post("money/top-up/", {"confirmed_total": total})["total"] == total


def test_someone_whom_the_batch_stopped_does_not_set_the_typical_time(api, lead, batch):
    hasty = paid_work(batch, "Hasty", 60).annotator
    assert column(api, "bonus") == ["0.00"] * 4
    overrule_standing(batch, hasty, lead, trusted=False)
    assert column(api, "bonus") == ["0.50"] * 4


def test_an_answer_without_a_time_counts_as_long_as_the_timed_ones(api, project, lead):
    batch = make_paid_batch(project, texts(4), listings_per_hit=4)
    for name in ("A", "B"):
        approve_assignment(timed_work(batch, name, 200, 400, 0, None), lead)
    assert column(api, "seconds") == [800, 800]
    assert column(api, "bonus") == ["3.50", "3.50"]  # a time of 0 is no pace: 4 x 300 seconds


def test_a_top_up_on_a_marketplace_pays_its_fees_and_reconciles(api, project, turk):
    batch = on_mturk.publish(project)
    for who in ("A1", "A2"):
        on_mturk.work(turk, who)
    sync(batch)
    set_times(batch, 300)
    for assignment in batch.assignments.all():
        api.post(f"assignments/{assignment.pk}/approve/")
    assert column(api, "bonus") == []  # play money counts only where its batch is named
    plan = api.post("money/top-up/", {"batch": batch.pk, "confirmed_total": "1.20"})
    assert plan["fees"] == "0.20"
    assert sync(batch) == ""
    api.post(f"batches/{batch.pk}/reconcile/")
    settle()
    posting = api.get(f"batches/{batch.pk}/sync/")["posting"]
    assert posting["reconciled_at"]
    assert posting["differences"] == []
    assert api.get("money/costs/")[0]["spent"] == "2.40"
