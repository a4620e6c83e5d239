import pytest
from django.db.models import QuerySet

from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.db import prepared
from annotation_platform.marketplaces.mturk.pulling import REREAD
from annotation_platform.marketplaces.stand_ins.mturk.documents import write_answers
from tests.builders import make_gold, sync
from tests.marketplaces.mturk.steps import money, publish, usd, work

UNREADABLE = [
    "",
    "<not xml \0 \ud800",
    '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    write_answers({"other": "[]"}),
    *(
        write_answers({"answers": answers})
        for answers in (
            "{",
            "[]",
            "[" * 5000,
            '[{"spans": [{"start": 0, "end": 99, "label": "Drug"}]}]',
            '[{"spans": [{"start": 0, "end": 2, "label": "\\u0000\\ud800"}]}]',
        )
    ),
]


def test_unreadable_work_is_kept_and_payable_and_stops_nothing(project, lead, turk):
    batch = publish(project, answers_wanted=len(UNREADABLE) + 1)
    for number, raw in enumerate(UNREADABLE):
        work(turk, f"A{number}", raw=raw)
    work(turk, "AANN")
    turk.paging.ragged = True
    assert sync(batch) == ""
    *bad, good = batch.assignments.all()
    assert [bool(each.malformed) for each in bad] == [True] * len(UNREADABLE)
    assert [each.receipt.raw_answer for each in bad[2:]] == UNREADABLE[2:]
    assert good.answers.get().spans == [{"start": 5, "end": 9, "label": "Drug"}]
    assert str(good.annotator) == "Simulated AANN"

    approve_assignment(bad[0], lead)
    sync(batch)
    assert money(batch)[1] == turk.books()["totals"]["spent"] == usd("0.70")[0]


def test_decisions_made_on_the_website_arrive(project, turk):
    batch, website = publish(project, answers_wanted=1), turk.client()
    first = work(turk, "AANN")
    website.reject_assignment(AssignmentId=first, RequesterFeedback="No")
    sync(batch)
    assert batch.assignments.get().state == "rejected"

    work(turk, "ABOB")
    turk.advance(days=4)
    sync(batch)
    assert money(batch) == usd("0.60", "0.60")
    website.approve_assignment(AssignmentId=first, OverrideRejection=True)
    sync(batch)
    assert money(batch) == usd(0, "1.20")


def calls_in_a_sync(batch, turk):
    turk.faults.calls.clear()
    assert sync(batch) == ""
    return turk.faults.calls


def test_a_pull_asks_only_about_what_changed(project, turk):
    batch = publish(project, [f"MDMA {n}" for n in range(30)], listings_per_hit=1, answers_wanted=1)
    *_, last = turk.crowd.available("AANN")
    sync(batch)
    work(turk, "AANN", last)
    calls = calls_in_a_sync(batch, turk)
    assert (calls["ListHITs"], calls["GetHIT"], batch.assignments.count()) == (1, 0, 1)

    for hit_id in turk.crowd.available("AANN"):
        work(turk, "AANN", hit_id)
    sync(batch)
    # A list takes two calls: it ends with an empty page.
    assert calls_in_a_sync(batch, turk)["ListAssignmentsForHIT"] == 2 * REREAD
    turk.advance(days=4)
    sync(batch)
    assert money(batch) == usd(0, 18)
    assert calls_in_a_sync(batch, turk) == {}


def test_a_hit_that_mturk_has_lost_holds_up_no_other(project, turk):
    batch = publish(project, ["MDMA", "LSD"], listings_per_hit=1)
    lost, kept = turk.crowd.available("AANN")
    del turk._account.hits[lost]
    work(turk, "AANN", kept)
    assert "does not exist" in sync(batch)
    assert batch.assignments.count() == 1


@pytest.mark.parametrize(("mode", "name"), [("sandbox", "Sandbox AANN"), ("live", "AANN")])
def test_each_mode_has_its_own_people(project, turk, mode, name):
    batch = publish(project, options={"mode": mode})
    work(turk, "AANN")
    sync(batch)
    assert str(batch.assignments.get().annotator) == name


def test_a_pull_takes_its_locks_in_the_order_of_any_submit(project, turk, monkeypatch):
    make_gold(project, 1)
    batch = publish(project, quiz_questions=0)
    work(turk, "AANN")
    locks, lock = [], QuerySet.select_for_update

    def noting(rows, **options):
        locks.append(rows.model.__name__)
        return lock(rows, **options)

    monkeypatch.setattr(QuerySet, "select_for_update", noting)
    monkeypatch.setattr(prepared, "_LONGEST_COLLECTION", -1)  # so that every query is built anew
    assert sync(batch) == ""
    order = ["Annotator", "GoldQuestion", "Standing", "BatchListing", "Budget"]
    assert sorted(order, key=locks.index) == order
