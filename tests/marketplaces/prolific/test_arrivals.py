from urllib.parse import urlencode

import pytest
from django.test import Client

from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.marketplaces.models import ProlificSubmission
from annotation_platform.marketplaces.stand_ins.faults import Fault
from annotation_platform.projects.models import Project
from annotation_platform.projects.tokens import digest
from tests.builders import make_gold, sync
from tests.marketplaces.mturk.steps import money, usd
from tests.marketplaces.prolific.steps import Participant, places, publish, work


@pytest.mark.parametrize("name", ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"])
def test_an_address_that_prolific_does_not_confirm_stores_nothing(project, prolific, name):
    publish(project)
    ann = Participant(prolific, "ann")
    for value in ("", "0" * 24, "{{%" + name + "%}}", "é/\0"):
        assert ann.arrive(**{name: value}).status_code == 403
    assert not ProlificSubmission.objects.exists()
    assert not project.annotators.exists()


def test_one_submission_is_one_hit_and_the_code_comes_last(project, prolific):
    batch, ann = publish(project), Participant(prolific, "ann")
    code = batch.prolific_study.completion_code
    welcome, again = ann.arrive(), ann.arrive()
    assert welcome.context["assignment"] == again.context["assignment"] == batch.assignments.get()
    assert code not in welcome.text + Client().get(f"/hit/{ann.assignment.token}/").text
    way_back = f"{prolific.url}/submissions/complete?cc={code}"
    assert ann.answer() == way_back
    assert Client().get(ann.arrive().url).url == way_back
    assert (batch.assignments.count(), money(batch)) == (1, usd("1.34", "0"))


def test_a_returned_submission_gets_no_work(project, prolific):
    batch, ann = publish(project), Participant(prolific, "ann")
    ann.give_back()
    assert "as returned" in ann.arrive().text
    assert not batch.assignments.exists()


@pytest.mark.parametrize("fault", [Fault.THROTTLE, Fault.FAIL, Fault.LOSE_REPLY])
def test_someone_can_try_again_when_prolific_does_not_answer(project, prolific, fault):
    publish(project)
    ann = Participant(prolific, "ann")
    prolific.faults.script("get_submission", fault)
    reply = ann.arrive()
    assert (reply.status_code, "Try again" in reply.text) == (503, True)
    assert "Start" in ann.arrive().text


def test_terms_come_before_any_work(project, prolific):
    Project.objects.filter(pk=project.pk).update(consent_form="We keep your answers.")
    batch, ann = publish(project), Participant(prolific, "ann")
    assert "return the study" in ann.arrive().text
    Client().post(ann.path, {"consent": digest("Older terms")}, query_params=ann.query)
    assert not batch.assignments.exists()
    agreed = {"consent": digest("We keep your answers.")}
    assert "Start" in Client().post(f"{ann.path}?{urlencode(ann.query)}", agreed, follow=True).text


def test_someone_with_nothing_left_to_do_is_asked_to_return(project, lead, prolific):
    batch = publish(project)
    work(prolific, "ann")
    again = Participant(prolific, "ann")
    assert "Please return this study" in again.arrive().text
    again.give_back()
    move_batch(batch, lead, "closed")
    assert (sync(batch), money(batch)) == ("", usd("0.67", "0"))


def test_a_quiz_is_a_paid_submission_with_a_place_of_its_own(project, prolific):
    make_gold(project, 2)
    batch = publish(project, answers_wanted=1, quiz_questions=2, gold_share=0)
    assert work(prolific, "ann").assignment.hit.is_quiz
    assert (sync(batch), places(prolific)) == ("", ("ACTIVE", 2, 1))
    assert work(prolific, "ann").assignment.answers.counted().count() == 1
    assert money(batch) == usd("1.34", "0")
