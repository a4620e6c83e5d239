import random
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError
from django.db.models import Sum
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.crowd.work.admission import NoWork
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.publishing import estimate, publish_batch, set_pay
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from annotation_platform.workflows.background import sweep
from tests.builders import (
    make_annotator,
    make_batch,
    make_gold,
    make_member,
    make_paid_batch,
    sync,
    work,
)
from tests.work.test_slots_hold import act_at_random, in_threads

HALF = Decimal("0.50")


def books(project):
    totals = ledger.totals(project)
    assert project.ledger.last().committed == totals.reserved + totals.spent
    for batch in project.batches.all():
        for subject, held in (
            batch.ledger.order_by().values_list("subject").annotate(Sum("reserved"))
        ):
            assert ledger.reserved_for(batch, subject) == held
    return str(totals.reserved), str(totals.spent)


def priced_draft(project, lead, texts=("Pure MDMA",), **settings):
    draft = make_batch(project, texts, state="draft", **settings)
    return set_pay(draft, lead, marketplace="link", reward=HALF)


def test_publishing_reserves_approving_pays_and_closing_frees_the_rest(project, lead):
    batch = make_paid_batch(project)
    assignment = work(batch)
    assert books(project) == ("1.50", "0.00")
    for _ in range(2):
        approve_assignment(assignment, lead)
    assert books(project) == ("1.00", "0.50")
    sync(move_batch(batch, lead, "closed"))
    assert books(project) == ("0.00", "0.50")


def test_a_paid_draft_opens_only_at_the_cost_that_was_confirmed(project, lead):
    set_budget(project, lead, cap=Decimal(9))
    draft = priced_draft(project, lead)
    with pytest.raises(Refusal, match="Confirm its cost"):
        move_batch(draft, lead, "open")
    with pytest.raises(Refusal, match=r"is 1\.50 USD, not 1\.00 USD"):
        publish_batch(draft, lead, confirmed_total=Decimal(1))
    assert not project.ledger.exists()


def test_the_estimate_counts_gold_quiz_adaptive_overlap_and_redone_work(project, lead):
    make_gold(project, 7)
    texts = [f"text {n}" for n in range(40)]
    priced = estimate(priced_draft(project, lead, texts, answers_wanted=2, max_answers=5))
    assert (priced.work, priced.quiz_takers, priced.quiz_assignments) == (20, 14, 2)
    assert priced.expected.total == (20 + 14 * 2) * HALF
    assert priced.most_work == 20 + 40 * 3 + 6 + 14
    assert priced.worst_case.total == (priced.most_work + 28 * 2) * HALF


def test_a_rejection_holds_its_money_while_it_can_be_overturned(project, lead, time_machine):
    batch = make_paid_batch(project, cap="0.50", answers_wanted=1)
    rejected = reject_assignment(work(batch), lead, reason="Nothing marked")
    with pytest.raises(NoWork, match="cannot pay"):
        work(batch)
    time_machine.move_to(timezone.now() + timedelta(days=31))
    sweep()
    with pytest.raises(Refusal, match="30 days"):
        approve_assignment(rejected, lead)
    approve_assignment(work(batch), lead)
    assert books(project) == ("0.00", "0.50")


def test_a_bonus_is_paid_once_and_within_the_budget(project, lead):
    batch = make_paid_batch(project, cap="2.00", answers_wanted=1)
    assignment, bonus = work(batch), {"kind": "bonus", "text": "Thank you", "amount": Decimal(1)}
    for _ in range(2):
        place_order(assignment, lead, key="first", **bonus)
        sync(batch)
    with pytest.raises(ledger.OverBudget):
        place_order(assignment, lead, key="second", **bonus)
    assert books(project) == ("0.50", "1.00")
    assert assignment.orders.get().state == "done"


def test_the_ledger_is_append_only_and_exact(project, lead):
    batch = make_paid_batch(project)
    entry = project.ledger.get()
    for change in (entry.save, entry.delete, project.ledger.all().delete):
        with pytest.raises(TypeError, match="append-only"):
            change()
    with pytest.raises(InputError, match="too many decimals"):
        set_budget(project, lead, cap=Decimal("10.005"))
    with pytest.raises(ValidationError):
        ledger.reserve(batch, "too fine", Decimal("0.0000001"))
    for number in range(30):
        ledger.reserve(batch, f"test {number}", Decimal("0.10"))
    assert books(project) == ("3.00", "0.00")


def test_only_the_operator_widens_a_budget_on_their_accounts(project):
    make_paid_batch(project, cap="10")
    other = make_member(project, "lead")
    with pytest.raises(Refusal, match="Only the operator"):
        set_budget(project, other, cap=Decimal(11))
    with pytest.raises(Refusal, match=r"1\.50 USD is spent or reserved"):
        set_budget(project, other, cap=Decimal(1))
    assert set_budget(project, other, cap=Decimal(5)).cap == 5


@pytest.mark.django_db(transaction=True)
def test_the_cap_holds_when_batches_are_published_at_once(project, lead):
    set_budget(project, lead, cap=Decimal(4))

    def publish(draft):
        with suppress(ledger.OverBudget):
            publish_batch(draft, lead, confirmed_total=3 * HALF)

    in_threads(publish, [priced_draft(project, lead) for _ in range(6)])
    assert project.batches.filter(state="open").count() == 2
    assert books(project) == ("3.00", "0.00")


@pytest.mark.django_db(transaction=True)
def test_the_books_add_up_whatever_a_crowd_does_at_once(project):
    random.seed(0)
    make_gold(project, 4)
    rules = {"listings_per_hit": 3, "quiz_questions": 1, "max_redone_share": 1}
    batch = make_paid_batch(project, [f"text {n}" for n in range(9)], cap="12", **rules)
    annotators = [make_annotator(project) for _ in range(8)]
    in_threads(lambda seed: act_at_random(batch, annotators, seed, 30), range(6))
    assert max(entry.committed for entry in project.ledger.all()) <= 12
    assert books(project)[1] == str(HALF * batch.assignments.filter(state="approved").count())
