import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape
from playwright.sync_api import expect

from annotation_platform.crowd.models import Answer
from annotation_platform.projects.lifecycle import update_project
from annotation_platform.projects.members import accept_invitation, invite
from annotation_platform.workflows.dismissal import remove_member
from tests.api.client import Api
from tests.builders import make_batch, make_gold, make_member, work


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


def test_a_changed_second_submit_is_refused_on_the_page_and_in_the_api(client, link):
    hit = start(client, link).url
    client.post(hit, {"answers": [{"spans": []}]}, "application/json")
    client.get(link)  # takes the thanks for the first
    changed = {"answers": [{"spans": [{"start": 5, "end": 9, "label": "Drug"}]}]}
    reply = client.post(hit, changed, "application/json")
    assert (reply.status_code, reply.json()["next"]) == (409, link)
    assert "Your answers are in" not in client.get(link).text
    Api().expect(409, "POST", f"assignments/{hit.split('/')[2]}/submit/", changed)
    assert Answer.objects.get().spans == []


def test_the_link_leads_back_to_the_draft_of_an_expired_hit(page, project):
    batch = make_batch(project, ["MDMA", "LSD", "THC"], listings_per_hit=1, answers_wanted=1)
    link = reverse("work-link", args=[batch.token])
    for _ in range(2):
        page.goto(link)
        page.get_by_role("button", name="Start").click()
        page.get_by_label("No entities").set_checked(batch.assignments.count() == 1)
        batch.assignments.update(expires_at=timezone.now())
        work(batch)  # someone else takes its place
    page.goto(link)
    page.get_by_role("link", name="Finish and submit it").click()  # only the one with marks
    expect(page.get_by_label("No entities")).to_be_checked()
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Your answers are in")).to_be_visible()


def test_a_removed_member_gets_no_work_and_no_gold(client, project, lead):
    make_gold(project, 1)
    batch, user = make_batch(project), make_member(project, "annotator")
    link = reverse("work-link", args=[batch.token])
    client.force_login(user)
    quiz = start(client, link).url
    feedback = client.post(quiz, {"answers": [{"spans": []}]}, "application/json").json()["next"]
    assert "Expected" in client.get(feedback).text
    held = start(client, link).url

    remove_member(user.memberships.get(), lead)
    assert [client.get(url).status_code for url in (feedback, held)] == [404, 404]
    assert "no longer a member" in start(client, link).text
    Api(user).expect(409, "POST", f"/api/v1{link}claim/", {"secret": "s" * 16})
    assert [row.state for row in batch.assignments.all()] == ["submitted", "expired"]

    accept_invitation(invite(project, lead, role="annotator")[1], user)
    assert start(client, link).status_code == 302


def test_whoever_is_stopped_is_told_with_their_submit(client, project):
    make_gold(project, 7)
    batch = make_batch(project, gives_feedback=False)
    link = reverse("work-link", args=[batch.token])
    hit, empty = start(client, link).url, {"answers": [{"spans": []}] * 7}
    told = client.post(hit, empty, "application/json").json()["next"]
    reason = Api().post(f"assignments/{hit.split('/')[2]}/submit/", empty)["stopped"]
    assert "no more work for you" in reason
    assert all(escape(reason) in client.get(url).text for url in (told, link))
    assert "Next HIT" not in client.get(link).text
