import pytest
from django.test import Client
from django.urls import reverse

from annotation_platform.crowd.batches import move_batch
from annotation_platform.projects.lifecycle import update_project
from tests.api.client import Api
from tests.builders import make_member, make_paid_batch
from tests.money.steps import texts

BACK = "https://panel.example.org/done?survey_code={participant}"


def at_link(project, listings=3, **options):
    batch = make_paid_batch(project, texts(listings), pay={"options": options}, listings_per_hit=1)
    return batch, reverse("work-link", args=[batch.token])


def start(browser, link):
    browser.get(link)
    return browser.post(link)


def do_a_hit(browser, link):
    """Returns where the page goes next."""
    answers = {"answers": [{"spans": []}]}
    return browser.post(start(browser, link).url, answers, "application/json").json()["next"]


def test_a_panels_id_is_one_annotator_in_any_browser(client, project):
    _, link = at_link(project, participant_parameter="id")
    hit = start(client, f"{link}?id=P1").url
    assert start(Client(), f"{link}?id=P1&other=1").url == hit
    assert start(client, f"{link}?id=P2").url != hit
    assert sorted(map(str, project.annotators.all())) == ["P1", "P2"]


@pytest.mark.parametrize("given", ["", "%SURVEY_CODE%", "{{id}}", "%00", "x" * 101])
def test_without_a_usable_id_there_is_no_work(client, project, given):
    _, link = at_link(project, 1, participant_parameter="id")
    assert "lacks your participant id" in start(client, f"{link}?id={given}").text
    assert not project.annotators.exists()


def test_the_id_outlasts_the_consent_form_and_each_hit(client, project, lead):
    _, link = at_link(project, participant_parameter="id", completion_url=BACK, hits_to_complete=2)
    update_project(project, lead, consent_form="Do you agree?")
    arrival = f"{link}?id=a%26b"
    assert client.post(arrival, {"consent": client.get(arrival).context["wording"]}).url == arrival
    assert do_a_hit(client, arrival) == arrival
    assert do_a_hit(client, arrival) == BACK.format(participant="a%26b")


def test_the_code_is_shown_only_to_someone_who_has_finished(client, project):
    _, link = at_link(project, completion_code="C0DE-7", hits_to_complete=2)
    assert "C0DE-7" not in client.get(start(client, link).url).text
    assert "C0DE-7" not in client.get(do_a_hit(client, link)).text
    assert "C0DE-7" in client.get(do_a_hit(client, link)).text
    assert "C0DE-7" not in Client().get(link).text


def test_whoever_runs_out_of_work_has_finished_if_they_did_some(client, project, lead):
    batch, link = at_link(project, 1, completion_code="C0DE-7", hits_to_complete=2)
    do_a_hit(client, link)
    assert "C0DE-7" in client.post(link).text
    idle = Client()
    start(idle, link)
    move_batch(batch, lead, "closed")
    assert "C0DE-7" not in idle.get(link).text


@pytest.fixture
def invited(api, project):
    batch, link = at_link(project, invitation_only=True)
    body = {"batch": batch.pk, "names": ["a@example.org"], "count": 1}
    return link, api.create("work-invitations/invite/", body)


def test_an_invitation_admits_one_person(client, project, invited):
    link, (named, spare) = invited
    Client().get(named["link"])  # a mail program's preview
    assert do_a_hit(client, named["link"]) == link
    assert start(client, link).status_code == 302
    for tried in (link, named["link"], f"{link}?invitation=%00"):
        assert "needs an invitation" in start(Client(), tried).text
    assert [str(each) for each in project.annotators.all()] == ["a@example.org"]

    start(client, spare["link"])
    assert start(Client(), spare["link"]).status_code == 302


def test_a_revoked_invitation_gives_no_more_work(api, client, invited):
    link, (invitation, _) = invited
    do_a_hit(client, invitation["link"])
    api.expect(204, "DELETE", f"work-invitations/{invitation['id']}/")
    assert "needs an invitation" in start(client, link).text
    assert len(api.rows("assignments/?state=submitted")) == 1


def test_members_need_no_invitation_and_programs_do(client, project, invited):
    link, (invitation, _) = invited
    client.force_login(make_member(project, "annotator"))
    assert start(client, link).status_code == 302
    claim, secret = f"/api/v1{link}claim/", {"secret": "s" * 16}
    Api().expect(409, "POST", claim, secret)
    assert Api().post(claim, secret | {"invitation": invitation["token"]})["listings"]
