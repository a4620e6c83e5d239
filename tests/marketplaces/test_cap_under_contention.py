"""SQLite lets in one writer at a time. On PostgreSQL, only the budget's lock keeps these true."""

import threading
import time
from decimal import Decimal
from functools import partial

import pytest

from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.publishing import estimate, publish_batch, set_pay
from annotation_platform.projects.errors import Refusal
from tests.builders import lead_of, make_batch, make_paid_batch, sync, work
from tests.work.test_slots_hold import in_threads

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _slow_entries(monkeypatch):
    """Holds open the moment between checking the cap and writing the entry."""
    append = ledger._append

    def after_a_while(*arguments, **fields):
        time.sleep(0.02)
        append(*arguments, **fields)

    monkeypatch.setattr(ledger, "_append", after_a_while)


def at_once(*actions):
    """Whether each went through."""
    start = threading.Barrier(len(actions))

    def attempt(action):
        start.wait()
        try:
            action()
        except Refusal:
            return False
        return True

    return in_threads(attempt, actions)


def publishing(project, marketplace="link"):
    """It costs 1.50 at our own link, and 1.80 on MTurk."""
    lead, draft = lead_of(project), make_batch(project, ["Pure MDMA"], state="draft")
    draft = set_pay(draft, lead, marketplace=marketplace, mode="live", reward=Decimal("0.50"))
    return partial(publish_batch, draft, lead, confirmed_total=estimate(draft).expected.total)


def committed(project):
    totals = ledger.totals(project)
    assert project.ledger.last().committed == totals.reserved + totals.spent <= totals.cap
    return totals.reserved + totals.spent


def test_only_batches_that_fit_reach_the_marketplace(project, lead, turk):
    set_budget(project, lead, cap=Decimal(4), may_use_accounts=True)
    assert sum(at_once(*(publishing(project, "mturk") for _ in range(6)))) == 2
    at_once(*(partial(sync, batch) for batch in project.batches.filter(state="open")))
    assert committed(project) == turk.books()["totals"]["on_hold"] == Decimal("3.60")


def test_a_draft_that_is_published_from_several_tabs_is_reserved_once(project, lead):
    set_budget(project, lead, cap=Decimal(100))
    assert sum(at_once(*[publishing(project)] * 4)) == 1
    assert committed(project) == Decimal("1.50")


def test_a_batch_a_bonus_and_a_lower_cap_cannot_share_the_same_money(project, lead):
    assignment = work(make_paid_batch(project, cap="3"))
    bonus = {"kind": "bonus", "key": "once", "text": "Thanks", "amount": Decimal("1.50")}
    outcomes = at_once(
        publishing(project),
        partial(place_order, assignment, lead, **bonus),
        partial(set_budget, project, lead, cap=Decimal("1.50")),
    )
    assert sum(outcomes) == 1
    assert committed(project) == ledger.totals(project).cap
