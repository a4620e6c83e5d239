"""A study that is paused or stopped on Prolific stays so."""

from importlib import import_module

import pytest
from django.apps import apps

from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.marketplaces.models import ProlificStudy
from annotation_platform.marketplaces.stand_ins.faults import Fault
from tests.builders import sync
from tests.marketplaces.prolific.steps import Participant, places, publish, study, work


def state(batch):
    assert sync(batch) == ""
    batch.refresh_from_db()
    return batch.state


@pytest.mark.parametrize(
    ("action", "status", "word", "places_after"),
    [("PAUSE", "PAUSED", "paused", 2), ("STOP", "COMPLETED", "stopped", 3)],
)
def test_a_halt_stays_until_a_lead_resumes(
    project, lead, prolific, client, action, status, word, places_after
):
    batch, ann = publish(project), Participant(prolific, "ann")
    ann.arrive()
    prolific.researcher.move_study(study(prolific)["id"], action)
    assert [state(batch), state(batch), places(prolific)] == ["paused", "paused", (status, 2, 0)]
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/batches/{batch.pk}/").text
    assert f"study was {word} on Prolific" in page
    assert "minimum accuracy before" not in page
    ann.answer()
    assert batch.answers.counted().count() == 1
    move_batch(batch, lead, "open")
    assert [state(batch), state(batch)] == ["open", "open"]
    assert places(prolific)[:2] == ("ACTIVE", places_after)


def test_a_study_that_is_started_again_on_prolific_resumes_its_batch(project, prolific):
    batch = publish(project)
    for action, expected in [("PAUSE", "paused"), ("START", "open")]:
        prolific.researcher.move_study(study(prolific)["id"], action)
        assert [state(batch), state(batch)] == [expected, expected]
    assert (places(prolific), batch.pause_reason) == (("ACTIVE", 2, 2), "")


def test_a_start_on_prolific_does_not_end_a_leads_pause(project, lead, prolific):
    batch = publish(project)
    sync(move_batch(batch, lead, "paused"))
    prolific.researcher.move_study(study(prolific)["id"], "START")
    assert (state(batch), places(prolific)[0]) == ("paused", "PAUSED")


def test_prolifics_own_pause_after_a_return_stays(project, prolific):
    batch = publish(project, answers_wanted=1)
    ann = work(prolific, "ann")
    assert state(batch) == "open"
    ann.give_back()
    assert [state(batch), state(batch), places(prolific)] == ["paused", "paused", ("PAUSED", 1, 0)]


def test_a_stop_of_a_study_that_we_had_paused_is_noticed(project, lead, prolific):
    batch = publish(project)
    sync(move_batch(batch, lead, "paused"))
    prolific.researcher.move_study(study(prolific)["id"], "STOP")
    move_batch(batch, lead, "open")
    assert (state(batch), places(prolific)) == ("paused", ("COMPLETED", 2, 0))


def test_our_own_pause_is_known_for_ours_though_its_reply_was_lost(project, lead, prolific):
    batch = publish(project)
    prolific.faults.script("transition_study", Fault.LOSE_REPLY)
    assert sync(move_batch(batch, lead, "paused")) != ""
    move_batch(batch, lead, "open")
    assert (state(batch), places(prolific)) == ("open", ("ACTIVE", 2, 2))


@pytest.mark.parametrize(("paused_by", "expected"), [("us", "open"), ("them", "paused")])
def test_a_pause_from_before_an_upgrade_keeps_its_author(
    project, lead, prolific, paused_by, expected
):
    batch = publish(project)
    if paused_by == "us":
        sync(move_batch(batch, lead, "paused"))
        move_batch(batch, lead, "open")
    else:
        prolific.researcher.move_study(study(prolific)["id"], "PAUSE")
    ProlificStudy.objects.update(status="")  # the release stored none
    migration = import_module("annotation_platform.marketplaces.migrations.0004_studies_at_rest")
    migration.note_our_own_pauses(apps, None)
    assert state(batch) == expected


def test_a_study_that_ended_because_it_was_full_is_woken_for_more(project, lead, prolific):
    batch = publish(project, max_answers=3)
    for person in (work(prolific, "ann"), work(prolific, "bob", marking=["Pure"])):
        prolific.researcher.move_submission(person.id, "APPROVE")
    assert places(prolific)[0] == "COMPLETED"
    assert (state(batch), places(prolific)) == ("open", ("ACTIVE", 3, 1))


def test_a_closed_batch_is_watched_until_its_study_cannot_wake(project, lead, prolific):
    batch = publish(project)
    approve_assignment(work(prolific, "ann").assignment, lead)
    bob = work(prolific, "bob")
    sync(move_batch(batch, lead, "closed"))
    bob.give_back()
    assert (state(batch), places(prolific)[0]) == ("closed", "COMPLETED")
