"""The cap and a batch's spending limit, and what people are told when one is reached."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from annotation_platform.costs.quotes import quote
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.models import Batch, Debt, Freeze
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.crowd.money.rewards import release_lapsed_rewards
from annotation_platform.crowd.work.admission import NoWork
from annotation_platform.crowd.work.leases import claim_hit, expire_leases
from annotation_platform.marketplaces.estimates import estimate
from annotation_platform.marketplaces.mturk.runs import extend_run
from annotation_platform.marketplaces.orders import cancel_order, place_order
from annotation_platform.marketplaces.publishing import publish_batch
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator, make_gold, make_paid_batch, sync, work
from tests.marketplaces.mturk import steps as mturk
from tests.marketplaces.prolific import steps as on_prolific
from tests.marketplaces.test_rehearsals import priced, publish
from tests.money.steps import logged, texts


def most_committed(project):
    return max(project.ledger.values_list("committed", flat=True))


@pytest.fixture
def at_its_limit(project, lead):
    """Its worst case is three HITs, and three were rejected."""
    batch = make_paid_batch(project, answers_wanted=1)
    for _ in range(3):
        reject_assignment(work(batch), lead, reason="Nothing marked")
    return batch


@pytest.fixture
def late_work(project, time_machine):
    """It comes two days late, when someone else has been given its slot and the only money."""
    batch = make_paid_batch(project, cap="0.50", answers_wanted=1)
    late = claim_hit(batch, make_annotator(project))
    for step in (expire_leases, release_lapsed_rewards):
        time_machine.move_to(timezone.now() + timedelta(hours=25))
        step()
    work(batch)
    return take_submission(late, answers_marking(late))


def test_a_batch_at_its_limit_says_so_until_a_lead_raises_it(api, project, at_its_limit):
    path = f"batches/{at_its_limit.pk}/"
    with pytest.raises(NoWork, match="used up the money"):
        work(at_its_limit)
    state = api.get(path + "limit/")
    assert (state["limit"], state["used"]) == ("1.50", "1.50")
    assert "spending limit of 1.50 USD" in state["stalls"][0]
    assert api.get(path + "sync/")["warnings"] == state["stalls"]

    api.expect(409, "POST", path + "limit/", {"limit": "1"})
    api.expect(400, "POST", path + "limit/", {"limit": "2.001"})
    for _ in range(2):
        assert api.post(path + "limit/", {"limit": "2"}) == state | {"limit": "2.00", "stalls": []}
    assert [entry["limit"] for entry in logged(project, "spending limit raised")] == ["2.00 USD"]
    assert work(at_its_limit).answers.counted().count() == 1


def test_bonuses_come_on_top_of_the_limit(lead, at_its_limit):
    assignment, bonus = at_its_limit.assignments.first(), {"kind": "bonus", "text": "Thanks"}
    place_order(assignment, lead, key="paid", amount=Decimal(5), **bonus)
    cancel_order(place_order(assignment, lead, key="not", amount=Decimal(1), **bonus), lead)
    sync(at_its_limit)
    assert ledger.totals(at_its_limit.project).spent == 5
    assert ledger.limit_used(at_its_limit) == Decimal("1.50")


def test_a_batch_that_was_published_without_a_limit_goes_on(api, at_its_limit):
    Batch.objects.update(spending_limit=None)
    work(at_its_limit)
    path = f"batches/{at_its_limit.pk}/limit/"
    assert api.get(path) == {"limit": None, "used": None, "stalls": []}
    api.expect(409, "POST", path, {"limit": "9"})


def test_a_link_that_the_cap_has_stalled_says_so_everywhere(api, client, project, lead):
    batch = make_paid_batch(project, cap="0.50", answers_wanted=1)
    done, path = work(batch), f"batches/{batch.pk}/"
    assert api.get(path + "sync/")["warnings"] == []  # it is full, and needs no more
    reject_assignment(done, lead, reason="Nothing marked")
    [warning] = api.get(path + "sync/")["warnings"]
    assert "has stalled" in warning
    assert "the budget has 0.00 USD left" in warning
    assert "spending limit" not in warning

    client.get(link := f"/work/{batch.token}/")
    assert "used up the money" in client.post(link).text
    client.force_login(lead)
    for page in (path, path + "money/", "money/"):
        assert warning in client.get(f"/projects/{project.pk}/{page}").text


def test_whoever_a_freeze_turns_away_is_not_told_that_the_money_is_gone(project):
    batch = make_paid_batch(project)
    Freeze.objects.create()
    with pytest.raises(NoWork, match="check their books"):
        work(batch)


def test_very_late_work_is_kept_and_paid_once_there_is_money(api, project, lead, late_work):
    assert late_work.answers.count() == 1
    assert (
        "no money for 1 late assignment"
        in api.get(f"batches/{late_work.batch_id}/sync/")["warnings"][0]
    )
    with pytest.raises(ledger.OverBudget, match="had lapsed"):
        approve_assignment(late_work, lead)
    assert most_committed(project) == Decimal("0.50")

    set_budget(project, lead, cap=Decimal(1))
    assert (Debt.objects.count(), ledger.totals(project).available) == (0, 0)
    approve_assignment(late_work, lead)
    assert ledger.totals(project).spent == Decimal("0.50")


def test_late_work_gets_freed_money_before_anything_new(project, lead, late_work):
    batch, other = late_work.batch, late_work.batch.assignments.last()
    reject_assignment(other, lead, reason="Nothing marked")
    ledger.reserve(batch, ledger.subject_of(other), Decimal(0))
    with pytest.raises(ledger.OverBudget):
        place_order(other, lead, kind="bonus", key="k", text="Thanks", amount=Decimal("0.01"))
    release_lapsed_rewards()
    assert ledger.reserved_for(batch, ledger.subject_of(late_work)) == Decimal("0.50")


def test_a_place_on_prolific_and_its_assignment_never_pass_the_cap_together(project, prolific):
    batch = on_prolific.publish(project, cap="1.34")
    for name in ("ann", "bob"):
        on_prolific.work(prolific, name)
    assert batch.answers.counted().count() == 2
    assert most_committed(project) == ledger.totals(project, real=False).reserved == Decimal("1.34")
    assert not Debt.objects.exists()


def test_very_late_work_on_prolific_is_not_approved_past_the_cap(
    project, lead, prolific, time_machine
):
    batch = on_prolific.publish(project, cap="0.67", answers_wanted=1)
    (late := on_prolific.Participant(prolific, "ann")).arrive()
    for step in (expire_leases, release_lapsed_rewards):
        time_machine.move_to(timezone.now() + timedelta(hours=25))
        step()
    sync(batch)
    on_prolific.work(prolific, "bob")
    late.answer()
    with pytest.raises(ledger.OverBudget, match="had lapsed"):
        approve_assignment(late.assignment, lead)
    assert most_committed(project) == Decimal("0.67")


@pytest.mark.parametrize("listings", [1, 60])
def test_on_mturk_a_budget_that_just_covers_the_quote_publishes_every_hit(
    project, lead, turk, listings
):
    make_gold(project, 9)
    draft = priced(project, texts=texts(listings), mode="live")
    total = estimate(draft).expected.total
    set_budget(project, lead, cap=total, may_use_accounts=True)
    batch = publish_batch(draft, lead, confirmed_total=total)
    assert sync(batch) == ""
    assert mturk.places(turk)[0] == (9, 9)  # the quiz
    assert all(entry.leased == 3 for entry in batch.entries.all())


def test_more_places_in_the_quiz_raise_the_limit_by_their_cost(project, lead, turk):
    make_gold(project, 7)
    batch = mturk.publish(project, offer=False)
    extend_run(batch, lead, hours=5, quiz_takers=10)
    assert Batch.objects.get().spending_limit == batch.spending_limit + 10 * Decimal("1.20")


def test_a_cap_of_nothing_holds_a_rehearsal_and_no_budget_does_not(project, lead, turk):
    assert [publish(project).state for _ in range(2)] == ["open", "open"]
    assert "no budget" in quote(priced(project, "link", mode="live")).problems[0]
    set_budget(project, lead, cap=Decimal(0))
    assert "the budget has 0.00 USD left" in quote(priced(project)).problems[0]
    with pytest.raises(ledger.OverBudget):
        publish(project)
