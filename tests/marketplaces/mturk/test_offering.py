from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch, update_batch
from annotation_platform.marketplaces.models import MturkHit, MturkRun, Posting
from annotation_platform.marketplaces.mturk.runs import extend_run
from annotation_platform.marketplaces.mturk.status import status_of
from annotation_platform.marketplaces.publishing import estimate
from annotation_platform.marketplaces.stand_ins.faults import Fault
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from tests.builders import make_gold, sync
from tests.marketplaces.mturk.steps import (
    fields_for,
    hits,
    money,
    places,
    publish,
    remote_hit,
    usd,
    work,
)

CREATE, ADD = "CreateHITWithHITType", "CreateAdditionalAssignmentsForHIT"


def test_hits_with_hidden_gold_cost_what_was_confirmed(project, turk):
    make_gold(project, 3)
    batch = publish(project, [f"MDMA {n}" for n in range(8)], quiz_questions=0)
    assert places(turk) == [(2, 2), (2, 2)]
    assert [hit.entries.exclude(gold=None).count() for hit in batch.hits.all()] == [1, 1]
    assert money(batch)[0] == turk.books()["totals"]["on_hold"] == estimate(batch).expected.total


def test_the_fee_is_that_of_each_hit(project, turk):
    batch = publish(project, answers_wanted=10, options={"masters": True})
    work(turk, turk.crowd.add("AANN", masters=True))
    sync(batch)
    assert batch.assignments.get().fee == hits(turk)[0]["fee"] == Decimal("0.23")


@pytest.mark.parametrize("fault", [Fault.LOSE_REPLY, Fault.FAIL, Fault.THROTTLE])
@pytest.mark.parametrize("hours", [0, 25])
def test_a_hit_is_created_once(project, turk, fault, hours):
    batch = publish(project, offer=False)
    turk.faults.script(CREATE, fault, fault, fault)
    assert sync(batch)
    turk.advance(hours=hours)
    MturkHit.objects.update(sent_at=F("sent_at") - timedelta(hours=hours))
    assert sync(batch) == ""
    assert [hit["id"] for hit in hits(turk)] == [MturkHit.objects.get().remote_id]
    assert places(turk) == [(2, 2)]


@pytest.mark.parametrize("fault", [Fault.LOSE_REPLY, Fault.FAIL, Fault.THROTTLE])
def test_a_cancel_reaches_a_hit_that_may_not_exist(project, lead, turk, fault):
    batch = publish(project, offer=False)
    turk.faults.script(CREATE, fault, fault, fault)
    assert sync(batch)
    move_batch(batch, lead, "closed")
    assert sync(batch) == ""
    assert turk.crowd.available("AANN") == []
    assert money(batch) == usd(0, 0)


def test_rejected_work_is_redone_in_the_same_hit_once(project, lead, turk):
    batch = publish(project)
    work(turk, "AANN")
    sync(batch)
    reject_assignment(batch.assignments.get(), lead, reason="Careless")
    turk.faults.script(ADD, *[Fault.LOSE_REPLY] * 3)
    assert sync(batch)
    assert sync(batch) == ""
    assert places(turk) == [(3, 2)]
    assert money(batch) == usd("1.80", 0)  # the rejection can be overturned


def test_a_hit_of_nine_is_followed_by_a_new_one(project, turk):
    batch = publish(project, answers_wanted=9)
    work(turk, "AANN", raw="?")
    assert sync(batch) == ""
    assert places(turk) == [(9, 8), (1, 1)]


def test_only_a_disputed_listing_gets_another_answer(project, turk):
    batch = publish(project, ["Pure MDMA", "Some LSD"], max_answers=3)
    work(turk, "AANN")
    work(turk, "ABOB", marking=["MDMA", "Some"])
    sync(batch)
    assert places(turk) == [(2, 0), (1, 1)]
    assert batch.hits.last().entries.get().listing.text == "Some LSD"

    work(turk, "AANN")  # a second sighting: paid for, but not counted
    sync(batch)
    assert places(turk) == [(2, 0), (2, 1)]
    work(turk, "ACAT")
    sync(batch)
    assert list(batch.entries.values_list("answered", flat=True)) == [2, 3]
    assert turk.crowd.available("ADAN") == []


def test_work_that_cannot_be_read_pauses_the_batch(project, turk):
    batch = publish(project, listings_per_hit=1, max_redone_share=0.3)
    for who in ("AANN", "ABOB"):
        work(turk, who, raw="?")
        sync(batch)
    batch.refresh_from_db()
    assert (batch.state, places(turk)) == ("paused", [(3, 0)])


def test_repeats_pause_the_batch(project, turk):
    texts = ["Pure MDMA", "Some LSD", "More LSD"]
    batch = publish(project, texts, listings_per_hit=3, max_answers=3, max_redone_share=0.3)
    work(turk, "AANN")
    work(turk, "ABOB", marking=["MDMA"])
    for who in ("AANN", "ABOB"):
        sync(batch)
        work(turk, who)
    sync(batch)
    batch.refresh_from_db()
    assert (batch.state, turk.crowd.available("ACAT")) == ("paused", [])


def test_a_pause_keeps_the_places_and_their_money(project, lead, turk):
    batch = publish(project)
    move_batch(batch, lead, "paused")
    sync(batch)
    assert (places(turk), money(batch)) == ([(2, 0)], usd("1.20", 0))
    move_batch(batch, lead, "open")
    sync(batch)
    assert (places(turk), money(batch)) == ([(2, 2)], usd("1.20", 0))


def test_a_cancel_waits_for_work_in_hand(project, lead, turk):
    batch = publish(project)
    [hit_id] = turk.crowd.available("AANN")
    held = turk.crowd.accept("AANN", hit_id)
    move_batch(batch, lead, "closed")
    sync(batch)
    assert (turk.crowd.available("ABOB"), money(batch)) == ([], usd("1.20", 0))

    turk.crowd.submit("AANN", held, fields_for(turk, hit_id))
    sync(batch)
    assert (batch.entries.get().leased, money(batch)) == (0, usd("0.60", 0))
    assert Posting.objects.get().outstanding
    turk.advance(days=4)
    sync(batch)
    assert money(batch) == usd(0, "0.60")
    assert not Posting.objects.get().outstanding


@pytest.mark.parametrize("by_our_clock_too", [False, True])
def test_an_expired_hit_frees_its_money_and_comes_back(project, lead, turk, by_our_clock_too):
    batch = publish(project, options={"lifetime_hours": 1})
    work(turk, "AANN")
    turk.advance(hours=2)
    if by_our_clock_too:
        MturkRun.objects.update(ends_at=timezone.now())
    for _ in range(2):
        assert sync(batch) == ""
    assert (places(turk), money(batch)) == ([(2, 0)], usd("0.60", 0))
    assert "Add hours" in status_of(batch).warnings[0]

    extend_run(batch, lead, hours=24)
    assert sync(batch) == ""
    assert (places(turk), money(batch)) == ([(2, 1)], usd("1.20", 0))


def test_extending_has_limits(project, lead, turk):
    batch = publish(project, offer=False)
    for hours in (0, -1, 365 * 24):
        with pytest.raises(InputError):
            extend_run(batch, lead, hours=hours)
    with pytest.raises(Refusal, match="closed"):
        extend_run(move_batch(batch, lead, "closed"), lead, hours=1)


def test_redone_work_stops_at_the_budget(project, turk):
    batch = publish(project, cap="1.20")
    work(turk, "AANN", raw="?")
    assert "the budget has 0.00 USD left" in sync(batch)
    assert places(turk) == [(2, 1)]
    assert max(batch.ledger.values_list("committed", flat=True)) == Decimal("1.20")


def test_a_changed_rule_reaches_open_hits(project, lead, turk):
    batch = publish(project)
    update_batch(batch, lead, minutes_allowed=10)
    sync(batch)
    hit_type = turk._account.hit_types[remote_hit(turk, hits(turk)[0]["id"]).type_id]
    assert hit_type["AssignmentDurationInSeconds"] == 600
