import pytest
from django.test import Client
from django.urls import reverse

from annotation_platform.crowd.models import Answer
from annotation_platform.projects.lifecycle import update_project
from tests.builders import make_batch, make_member


@pytest.fixture
def link(project):
    return reverse("work-link", args=[make_batch(project, ["Pure MDMA"]).token])


def start(client, link):
    client.get(link)
    return client.post(link)


def test_looking_takes_no_slot_and_a_draft_has_no_link(client, project, link):
    assert client.get(link).status_code == 200
    assert not project.annotators.exists()
    draft = make_batch(project, state="draft")
    assert client.get(reverse("work-link", args=[draft.token])).status_code == 404


def test_a_browser_is_one_annotator_and_a_double_submit_counts_once(client, link):
    hit = start(client, link).url
    for _ in range(2):
        reply = client.post(hit, {"answers": [{"spans": []}]}, content_type="application/json")
        assert reply.json() == {"next": link}
    assert Answer.objects.count() == 1
    assert b"no work left" in client.post(link).content


def test_a_member_is_one_annotator_on_any_device(project, link):
    user, hits = make_member(project, "annotator"), set()
    for client in (Client(), Client()):
        client.force_login(user)
        hits.add(start(client, link).url)
    assert len(hits) == 1
    assert str(project.annotators.get()) == user.name


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 100_000, b'{"answers": [null]}'])
def test_a_garbled_submit_is_explained(client, link, body):
    reply = client.post(start(client, link).url, body, content_type="application/json")
    assert reply.status_code == 400
    assert reply.json()["detail"]


def test_logging_in_does_not_make_a_second_annotator(client, project, link):
    hit = start(client, link).url
    client.force_login(make_member(project, "annotator"))
    assert start(client, link).url == hit


def test_no_text_is_shown_before_consent_to_the_present_wording(client, project, lead):
    batch = make_batch(project, ["Pure MDMA"], instructions="Mark cocaine")
    link = reverse("work-link", args=[batch.token])
    update_project(project, lead, content_warning="Drugs are named")
    page = start(client, link)
    assert b"Drugs are named" in page.content
    assert b"cocaine" not in page.content
    assert not batch.assignments.exists()
    client.post(link, {"consent": page.context["wording"]})
    assert client.post(link).url.startswith("/hit/")
    update_project(project, lead, consent_form="A new form")
    assert b"A new form" in client.post(link, {"consent": page.context["wording"]}).content
