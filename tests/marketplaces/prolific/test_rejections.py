import pytest

from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.spans.errors import InputError
from tests.api.client import in_project
from tests.builders import make_paid_batch, sync
from tests.marketplaces.crowds import AtOwnLink
from tests.marketplaces.mturk.steps import money, usd
from tests.marketplaces.prolific.steps import Participant, places, publish, statuses, study, work


def categories(prolific):
    return [row["rejection_category"] for row in study(prolific)["submissions"]]


def test_a_declined_rejection_is_paid_once_and_its_answers_count(project, lead, prolific, client):
    batch, ann = publish(project, answers_wanted=1), work(prolific, "ann")
    prolific.set_rejection_limit(0)
    reject_assignment(ann.assignment, lead, reason="Careless")
    assert (sync(batch), sync(batch), places(prolific)) == ("", "", ("AWAITING REVIEW", 1, 0))
    assert (ann.assignment.state, batch.answers.counted().count()) == ("submitted", 1)
    [warning] = in_project(project, lead).get(f"batches/{batch.pk}/prolific/")["warnings"]
    assert warning.startswith("Prolific did not take 1 rejection")
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/assignments/{ann.assignment.pk}/")
    assert "reached its rejection limit" in page.text
    assert in_project(project, lead).get(f"batches/{batch.pk}/sync/")["declined"] == [
        ann.assignment.pk
    ]
    assert "rejection limit" in client.get(f"/projects/{project.pk}/batches/{batch.pk}/money/").text
    prolific.advance(days=22)
    assert (sync(batch), ann.assignment.state, money(batch)) == ("", "approved", usd("0", "0.67"))


def test_a_declined_rejection_can_be_made_again(project, lead, prolific):
    batch, ann = publish(project, answers_wanted=1), work(prolific, "ann")
    for limit in (0, 1):
        prolific.set_rejection_limit(limit)
        reject_assignment(ann.assignment, lead, reason="Careless")
        assert sync(batch) == ""
    assert (statuses(prolific), places(prolific)) == (["REJECTED"], ("ACTIVE", 1, 1))
    assert (ann.assignment.rejection_declined, batch.entries.get().free) == ("", 1)


def test_nobody_gets_the_work_of_a_rejection_that_is_on_its_way(project, lead, prolific):
    batch = publish(project)
    reject_assignment(work(prolific, "ann").assignment, lead, reason="Careless")
    work(prolific, "bob")
    assert (batch.answers.counted().count(), batch.entries.get().free) == (1, 0)


def test_a_rejection_that_is_taken_back_on_prolific_is_not_made_again(project, lead, prolific):
    batch, ann = publish(project, answers_wanted=1), work(prolific, "ann")
    reject_assignment(ann.assignment, lead, reason="Careless")
    sync(batch)
    prolific.researcher.move_submission(ann.id, "UNREJECT")
    assert (sync(batch), statuses(prolific), places(prolific)[2]) == ("", ["AWAITING REVIEW"], 0)
    assert (ann.assignment.state, batch.answers.counted().count()) == ("submitted", 1)


def test_an_overturned_answer_counts_when_its_replacement_gives_up(project, lead, prolific):
    batch, ann = publish(project, answers_wanted=1), work(prolific, "ann")
    reject_assignment(ann.assignment, lead, reason="Careless")
    sync(batch)
    bob = Participant(prolific, "bob")
    bob.arrive()
    approve_assignment(ann.assignment, lead)
    bob.give_back()
    assert (sync(batch), places(prolific)[2]) == ("", 0)
    assert batch.answers.counted().get().assignment == ann.assignment


def test_each_way_in_sends_its_category_and_a_reason_alone_works(project, lead, prolific, client):
    batch = publish(project, answers_wanted=5)
    pks = [work(prolific, f"person{number}").assignment.pk for number in range(4)]
    api, pages = in_project(project, lead), f"/projects/{project.pk}/assignments"
    client.force_login(lead)
    form = {"decision": "reject", "reason": "Careless"}
    assert "Clear low effort" in client.get(f"{pages}/{pks[0]}/").text
    client.post(f"{pages}/{pks[0]}/", form | {"category": "too_fast"})
    api.post(f"assignments/{pks[1]}/reject/", {"reason": "Careless", "category": "low_effort"})
    api.post(f"assignments/{pks[2]}/reject/", {"reason": "Careless"})
    bulk = client.post(f"{pages}/?batch={batch.pk}").url
    assert "Failed attention checks" in client.get(bulk).text
    client.post(bulk, form | {"category": "failed_checks"})
    work(prolific, "last")
    bulk = api.create("bulk-decisions/", {"batch": batch.pk})
    api.post(f"bulk-decisions/{bulk['id']}/confirm/", form | {"category": "skipped"})
    sync(batch)
    assert categories(prolific) == ["TOO_QUICKLY", "LOW_EFFORT", "OTHER", "FAILED_CHECK", "NO_DATA"]


def test_only_prolific_is_asked_for_a_category_and_only_a_valid_one(project, lead, client):
    batch = make_paid_batch(project)
    AtOwnLink().start(batch, "ann")()
    assignment = batch.assignments.get()
    client.force_login(lead)
    assert "Prolific" not in client.get(f"/projects/{project.pk}/assignments/{assignment.pk}/").text
    with pytest.raises(InputError, match="must be one of too_fast"):
        reject_assignment(assignment, lead, reason="Wrong", category="low_accuracy")
