import pytest
from django.utils import timezone

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.crowd.money.ledger import OverBudget
from annotation_platform.marketplaces.models import Posting
from annotation_platform.marketplaces.reconciling import reconcile
from annotation_platform.marketplaces.stand_ins.faults import Fault
from annotation_platform.projects.models import Project
from tests.api.client import in_project
from tests.builders import sync
from tests.marketplaces.mturk.steps import money, usd
from tests.marketplaces.prolific.steps import Participant, places, publish, statuses, study, work


def test_a_study_from_publishing_to_the_books(project, lead, prolific):
    batch = publish(project)
    assert (places(prolific), study(prolific)["reward"]) == (("ACTIVE", 2, 2), 50)
    assert money(batch) == usd("1.34", "0")
    for name in ("ann", "bob"):
        approve_assignment(work(prolific, name).assignment, lead)
    move_batch(batch, lead, "closed")
    assert (sync(batch), sync(batch)) == ("", "")
    reconcile(batch)
    assert money(batch) == usd("0", "1.34") == (0, prolific.books()["totals"]["spent"])
    assert Posting.objects.values_list("differences", "outstanding").get() == ([], False)
    codes = {row["code"] for row in study(prolific)["submissions"]}
    assert codes == {batch.prolific_study.completion_code}


@pytest.mark.parametrize("fault", [Fault.LOSE_REPLY, Fault.FAIL, Fault.THROTTLE])
@pytest.mark.parametrize("call", ["create_study", "transition_study"])
def test_a_study_is_created_once(project, prolific, call, fault):
    batch = publish(project, offer=False)
    prolific.faults.script(call, fault)
    assert sync(batch) != ""
    assert sync(batch) == ""
    assert (places(prolific), money(batch)) == (("ACTIVE", 2, 2), usd("1.34", "0"))


def test_a_study_waits_for_funds(project, prolific):
    batch = publish(project, offer=False)
    prolific.set_funds("1")
    assert "funds" in sync(batch)
    prolific.set_funds("2")
    assert (sync(batch), places(prolific)) == ("", ("ACTIVE", 2, 2))


def test_pause_resume_and_stop(project, lead, prolific):
    batch = publish(project)
    for state, status in [("paused", "PAUSED"), ("open", "ACTIVE"), ("closed", "COMPLETED")]:
        move_batch(batch, lead, state)
        assert (sync(batch), study(prolific)["status"]) == ("", status)
    assert money(batch) == usd("0", "0")


def test_work_in_hand_at_a_stop_is_kept_and_paid(project, lead, prolific):
    batch, ann = publish(project), Participant(prolific, "ann")
    ann.arrive()
    move_batch(batch, lead, "closed")
    sync(batch)
    assert Posting.objects.get().outstanding
    ann.answer()
    ann.complete()
    prolific.advance(days=22)
    sync(batch)
    assert (ann.assignment.answers.get().surplus, money(batch)) == (True, usd("0", "0.67"))


def test_a_dispute_adds_a_place(project, prolific):
    batch = publish(project, max_answers=3)
    work(prolific, "ann")
    work(prolific, "bob", marking=["Pure"])
    assert (sync(batch), places(prolific)) == ("", ("ACTIVE", 3, 1))


def test_redone_work_stops_at_the_budget(project, lead, prolific):
    batch = publish(project, cap="1.50")
    work(prolific, "ann")
    reject_assignment(work(prolific, "bob").assignment, lead, reason="Careless")
    assert "the budget has 0.16" in sync(batch)
    assert (places(prolific)[2], money(batch)) == (0, usd("1.34", "0"))
    set_budget(project, lead, cap=usd("3")[0])
    assert sync(batch) == ""
    assert (places(prolific)[2], money(batch)) == (1, usd("2.01", "0"))


@pytest.mark.parametrize("how", ["rejected", "returned", "timed out"])
def test_a_place_that_prolific_reopens_does_not_pass_the_cap(project, lead, prolific, how):
    batch, ann = publish(project, cap="1.34"), Participant(prolific, "ann")
    ann.arrive()
    if how == "rejected":
        ann.answer()
        reject_assignment(ann.assignment, lead, reason="Careless")
        prolific.faults.script("transition_study", Fault.FAIL)  # so the study is not paused in time
        sync(batch)
    else:
        ann.give_back() if how == "returned" else prolific.advance(hours=1)
    work(prolific, "bob")
    Participant(prolific, "cy").complete()
    prolific.advance(days=22)
    sync(batch)
    assert money(batch) == usd("0", "1.34") == (0, prolific.books()["totals"]["spent"])
    if how == "rejected":
        with pytest.raises(OverBudget):
            approve_assignment(ann.assignment, lead)


def test_timed_out_work_whose_place_was_taken_is_paid_once_it_fits(project, lead, prolific):
    batch, ann = publish(project, answers_wanted=1, cap="0.67"), Participant(prolific, "ann")
    ann.arrive()
    ann.answer()
    prolific.advance(hours=1)
    Participant(prolific, "bob").complete()
    approve_assignment(ann.assignment, lead)
    assert "the budget has 0.00" in sync(batch)
    assert (statuses(prolific)[0], money(batch)) == ("TIMED-OUT", usd("0.67", "0"))
    set_budget(project, lead, cap=usd("2")[0])
    assert (sync(batch), money(batch)) == ("", usd("0.67", "0.67"))


@pytest.mark.parametrize(("ours", "theirs"), [(1, 12), (45, 45), (7 * 24 * 60, 1439)])
def test_the_time_allowed_is_one_that_prolific_takes(project, prolific, ours, theirs):
    publish(project, minutes_allowed=ours)
    assert study(prolific)["maximum_allowed_time"] == theirs
    assert f"within {min(ours, theirs)} minute" in Participant(prolific, "ann").arrive().text


@pytest.mark.parametrize(
    ("wording", "chosen", "sent"),
    [
        ("", "", None),
        ("Drugs", "", ["explicit"]),
        ("Drugs", "sensitive", ["sensitive"]),
        ("", "explicit", ["explicit"]),
    ],
)
def test_the_lead_says_how_strong_the_content_is(project, prolific, wording, chosen, sent):
    Project.objects.update(content_warning=wording)
    publish(project, options={"content_warning": chosen})
    assert study(prolific).get("content_warnings") == sent
    assert study(prolific).get("content_warning_details", "") == wording


def test_underpaying_is_read_and_shown(project, lead, prolific, client):
    batch, api = publish(project), in_project(project, lead)
    before = api.get(f"batches/{batch.pk}/prolific/")
    assert (before["hourly_reward"], before["is_underpaying"]) == ("10.00", False)
    ann = Participant(prolific, "ann")
    prolific.advance(minutes=30)
    ann.complete()
    sync(batch)
    after = api.get(f"batches/{batch.pk}/prolific/")
    assert (after["hourly_reward"], after["is_underpaying"]) == ("1.00", True)
    client.force_login(lead)
    assert "this study underpays" in client.get(f"/projects/{project.pk}/batches/{batch.pk}/").text


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT"])
def test_a_place_that_was_left_goes_to_someone_else(project, prolific, status):
    batch, ann = publish(project, answers_wanted=1), Participant(prolific, "ann")
    ann.arrive()
    ann.give_back() if status == "RETURNED" else prolific.advance(hours=1)
    assert (sync(batch), statuses(prolific)) == ("", [status])
    assert (ann.assignment.state, places(prolific)) == ("expired", ("ACTIVE", 1, 1))
    assert work(prolific, "bob").assignment.answers.counted().count() == 1


def test_every_page_of_submissions_is_read(project, prolific):
    batch, prolific.api.largest_page = publish(project, answers_wanted=5), 2
    for number in range(5):
        work(prolific, f"person{number}")
    prolific.advance(days=22)
    assert (sync(batch), money(batch)) == ("", usd("0", "3.35"))


@pytest.mark.parametrize("arrives", [True, False])
def test_completing_without_answers_pauses_the_batch(project, prolific, arrives):
    batch = publish(project, answers_wanted=3, listings_per_hit=1, max_redone_share=0.3)
    for name in ("ann", "bob"):
        person = Participant(prolific, name)
        if arrives:
            person.arrive()
        person.complete()
    batch.assignments.update(expires_at=timezone.now())
    assert (sync(batch), places(prolific)[0]) == ("", "PAUSED")
    batch.refresh_from_db()
    assert "2 answers had to be redone" in batch.pause_reason
