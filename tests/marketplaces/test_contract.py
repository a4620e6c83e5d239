"""What every marketplace must do. A new one needs only its entry in `crowds.py`."""

from decimal import Decimal

import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.crowd.money import ledger
from annotation_platform.marketplaces.errors import MarketplaceError
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.publishing import estimate
from annotation_platform.marketplaces.reconciling import reconcile
from annotation_platform.marketplaces.registry import MARKETPLACES, marketplace_of
from annotation_platform.marketplaces.stand_ins.faults import Fault
from tests.builders import make_paid_batch, sync
from tests.marketplaces.crowds import AtMturk, AtOwnLink, AtProlific

BONUS = Decimal("0.33")
with_a_remote_account = pytest.mark.parametrize("name", sorted(MARKETPLACES.keys() - {"link"}))


@pytest.fixture(params=MARKETPLACES)
def name(request):
    return request.param


@pytest.fixture
def crowd(name, request):
    return {
        "link": AtOwnLink,
        "mturk": lambda: AtMturk(request.getfixturevalue("turk")),
        "prolific": lambda: AtProlific(request.getfixturevalue("prolific")),
    }[name]()


@pytest.fixture
def batch(project, name, crowd):
    """One listing that wants two answers. It is published, and not yet synced."""
    pay = {"marketplace": name, "mode": crowd.mode}
    return make_paid_batch(project, pay=pay, answers_wanted=2, max_redone_share=1)


def sync_twice(batch):
    """Every step may be repeated."""
    sync(batch)
    assert sync(batch) == ""


def work(crowd, batch, who):
    sync_twice(batch)
    crowd.start(batch, who)()
    sync_twice(batch)
    return batch.assignments.last()


def give_bonus(assignment, lead):
    return place_order(assignment, lead, kind="bonus", key="once", text="Thanks", amount=BONUS)


def books(crowd, batch):
    """The ledger's totals, once they are known to be those of the marketplace."""
    totals = ledger.totals(batch.project, real=batch.is_live)
    reconcile(batch)
    batch.posting.refresh_from_db()
    assert not batch.posting.differences
    if crowd.stand_in:
        assert totals.spent == crowd.stand_in.books()["totals"]["spent"]
    return totals


def test_it_offers_as_much_work_as_there_are_slots(crowd, batch):
    sync_twice(batch)
    assert [bool(crowd.start(batch, who)) for who in ("AANN", "ABOB", "ACY")] == [True, True, False]


def test_work_is_stored_once_and_costs_what_was_estimated(crowd, batch, lead):
    for who in ("AANN", "ABOB"):
        approve_assignment(work(crowd, batch, who), lead)
    move_batch(batch, lead, "closed")
    sync_twice(batch)
    assert [answer.spans[0]["start"] for answer in batch.answers.counted()] == [5, 5]
    totals = books(crowd, batch)
    assert (totals.reserved, totals.spent) == (0, estimate(batch).expected.total)
    assert totals.fees == 2 * marketplace_of(batch).reward_fee()
    assert not batch.posting.outstanding


def test_rejected_work_is_redone_and_unpaid_until_it_is_overturned(crowd, batch, lead):
    rejected, _ = work(crowd, batch, "AANN"), work(crowd, batch, "ABOB")
    reject_assignment(rejected, lead, reason="The dose is not marked.")
    work(crowd, batch, "ACY")
    assert (batch.answers.counted().count(), books(crowd, batch).paid) == (2, 0)
    approve_assignment(rejected, lead)
    sync_twice(batch)
    assert (batch.answers.counted().count(), books(crowd, batch).paid) == (2, batch.reward)


def test_an_overturned_answer_counts_and_its_replacement_is_withdrawn(crowd, batch, lead):
    rejected = reject_assignment(work(crowd, batch, "AANN"), lead, reason="Careless")
    sync_twice(batch)
    approve_assignment(rejected, lead)
    assert sync(batch) == ""
    assert batch.answers.counted().count() == 1
    work(crowd, batch, "ABOB")
    assert (batch.answers.counted().count(), crowd.start(batch, "ACY")) == (2, None)
    assert books(crowd, batch).reserved == batch.reward + batch.fee


@with_a_remote_account
def test_work_is_not_bought_again_until_its_rejection_is_taken(crowd, batch, lead):
    rejected, _ = work(crowd, batch, "AANN"), work(crowd, batch, "ABOB")
    reject_assignment(rejected, lead, reason="Careless")
    crowd.stand_in.faults.seed(0, {Fault.THROTTLE: 1}, [crowd.rejecting])
    assert sync(batch) != ""
    assert (batch.answers.counted().count(), crowd.start(batch, "ACY")) == (1, None)
    crowd.stand_in.advance(days=22)  # by then the marketplace has paid both
    sync_twice(batch)
    assert (batch.answers.counted().count(), crowd.start(batch, "ACY")) == (2, None)
    assert list(batch.assignments.values_list("state", flat=True)) == ["approved", "approved"]
    assert books(crowd, batch).paid == 2 * batch.reward


def test_a_bonus_that_is_ordered_twice_is_paid_once(crowd, batch, lead):
    assignment = approve_assignment(work(crowd, batch, "AANN"), lead)
    for _ in range(2):
        give_bonus(assignment, lead)
        sync_twice(batch)
    totals = books(crowd, batch)
    assert totals.paid == batch.reward + BONUS
    assert totals.fees == batch.fee + marketplace_of(batch).bonus_fee(BONUS)


def test_a_pause_withholds_the_work_until_it_ends(crowd, batch, lead):
    sync_twice(batch)
    for state, is_offered in [("paused", False), ("open", True)]:
        move_batch(batch, lead, state)
        sync_twice(batch)
        assert bool(crowd.start(batch, "AANN")) == is_offered


def test_work_under_way_at_the_close_is_kept_and_paid(crowd, batch, lead):
    sync_twice(batch)
    finish = crowd.start(batch, "AANN")
    move_batch(batch, lead, "closed")
    sync_twice(batch)
    assert crowd.start(batch, "ABOB") is None
    finish()
    sync_twice(batch)
    approve_assignment(batch.answers.get(surplus=True).assignment, lead)
    sync_twice(batch)
    totals = books(crowd, batch)
    assert (totals.reserved, totals.paid) == (0, batch.reward)


@with_a_remote_account
@pytest.mark.parametrize("fault", [Fault.LOSE_REPLY, Fault.THROTTLE])
def test_each_step_happens_once_though_its_call_fails(crowd, batch, lead, fault):
    for call in crowd.calls:
        crowd.stand_in.faults.script(call, fault)
    assignment = approve_assignment(work(crowd, batch, "AANN"), lead)
    give_bonus(assignment, lead)
    sync_twice(batch)
    assert set(crowd.stand_in.faults.injected) == {(call, fault) for call in crowd.calls}
    assert books(crowd, batch).paid == batch.reward + BONUS
    assert [bool(crowd.start(batch, who)) for who in ("ABOB", "ACY")] == [True, False]


@with_a_remote_account
def test_an_outage_is_reported_and_loses_nothing(crowd, batch, lead):
    approve_assignment(work(crowd, batch, "AANN"), lead)
    crowd.stand_in.faults.seed(0, {Fault.FAIL: 1})
    with pytest.raises(MarketplaceError):
        marketplace_of(batch).balance()
    assert sync(batch) != ""
    crowd.stand_in.faults.clear()
    sync_twice(batch)
    assert books(crowd, batch).paid == batch.reward
