"""Two people load the same thing, one saves, and then the other does."""

import re
from decimal import Decimal

import pytest

from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.crowd.batches.lifecycle import update_batch
from annotation_platform.crowd.gold.changes import correct_gold
from annotation_platform.crowd.models import LedgerEntry
from annotation_platform.guidelines import drafts
from annotation_platform.guidelines.versions import current_draft, newest_version
from annotation_platform.projects.models import Role
from tests.api.client import in_project
from tests.builders import make_batch, make_gold, make_member, make_paid_batch, work

EDITS = {
    "project": ("", "description", "Theirs", "Mine"),
    "label": ("labels/{label}/", "description", "Theirs", "Mine"),
    "member": ("members/{member}/", "role", "lead", "annotator"),
    "draft": ("guidelines/draft/", "short_text", "Theirs", "Mine"),
    "gold": ("gold/{gold}/", "explanation", "Theirs", "Mine"),
    "batch": ("batches/{batch}/", "minutes_allowed", 10, 20),
}


@pytest.fixture
def site(client, lead):
    client.force_login(lead)
    return client


def seen_on(page):
    return re.search(r'name="seen" value="(\w+)"', page.text)[1]


@pytest.mark.parametrize("kind", EDITS)
def test_the_api_compares_the_fingerprint_that_a_write_names(project, lead, kind):
    path, field, theirs, mine = EDITS[kind]
    path = path.format(
        label=project.labels.first().pk,
        member=make_member(project, Role.REVIEWER).memberships.get().pk,
        gold=make_gold(project, 1)[0].pk,
        batch=make_batch(project).pk,
    )
    api = in_project(project, lead)
    stale = f"{path}?seen={api.get(path)['fingerprint']}"
    saved = api.expect(200, "PATCH", stale, {field: theirs})
    assert saved["fingerprint"] == api.get(path)["fingerprint"]
    api.expect(200, "PATCH", stale, {field: theirs})  # a retry after a lost reply
    refused = api.expect(409, "PATCH", stale, {field: mine})
    assert refused["fingerprint"] == saved["fingerprint"]
    assert api.get(path)[field] == theirs
    assert api.expect(200, "PATCH", path, {field: mine})[field] == mine


def test_a_route_that_compares_no_fingerprint_refuses_one(project, lead):
    api = in_project(project, lead)
    assert "seen" in api.expect(400, "POST", "labels/?seen=abc", {"name": "Price"})


def test_a_draft_shows_both_texts_and_is_replaced_only_by_a_second_save(site, project, lead):
    url = f"/projects/{project.pk}/guideline/draft/"
    seen = seen_on(site.get(url))
    drafts.edit_draft(project, lead, short_text="Mark <all> drugs")
    page = site.post(url, {"seen": seen, "short_text": "Mark doses"})
    assert current_draft(project).short_text == "Mark <all> drugs"
    assert page.text.count("Stored now:") == 1
    assert "Mark &lt;all&gt; drugs" in page.text
    assert "Mark doses</textarea>" in page.text
    site.post(url, {"seen": seen, "discard": ""})
    assert current_draft(project).short_text == "Mark <all> drugs"
    site.post(url, {"seen": seen_on(page), "short_text": "Mark doses"})
    assert current_draft(project).short_text == "Mark doses"


def test_only_the_text_that_was_previewed_is_published(site, project, lead):
    url = f"/projects/{project.pk}/guideline/draft/publish/"
    drafts.edit_draft(project, lead, short_text="Previewed")
    seen = seen_on(site.get(url))
    drafts.edit_draft(project, lead, short_text="Half a thought")
    page = site.post(url, {"seen": seen, "reason": "First"})
    assert newest_version(project) is None
    assert "Half a thought" in page.text
    site.post(url, {"seen": seen_on(page), "reason": "First"})
    assert newest_version(project).short_text == "Half a thought"


def test_an_example_is_not_overwritten(site, project, lead):
    example = drafts.add_example(project, lead, {"text": "Pure MDMA", "spans": []})
    url = f"/projects/{project.pk}/guideline/draft/example/?id={example['id']}"
    seen = seen_on(site.get(url))
    marked = {"text": "Pure MDMA", "spans": [{"start": 5, "end": 9, "label": "Drug"}]}
    drafts.change_example(project, lead, example["id"], marked)
    assert "“MDMA” Drug" in site.post(url, {"seen": seen, "text": "Pure LSD"}).text
    site.post(url, {"seen": seen, "remove": ""})
    assert current_draft(project).examples[0]["spans"] == marked["spans"]


def test_gold_is_not_overwritten_confirmed_or_deleted_unseen(site, project, lead):
    [question] = make_gold(project, 1)
    url = f"/projects/{project.pk}/gold/{question.pk}/"
    seen = seen_on(site.get(url + "edit/"))
    assert seen == seen_on(site.get(url))
    theirs = correct_gold(question, lead, spans=[{"start": 0, "end": 4, "label": "Dose"}]).spans
    page = site.post(url + "edit/", {"seen": seen, "spans": "[]", "no_entity": "on"})
    assert "“Gold” Dose" in page.text
    for action in ("confirm", "delete"):
        page = site.post(url + "change/", {"seen": seen, "action": action}, follow=True)
        assert "changed after you loaded it" in page.text
    question.refresh_from_db()
    assert question.spans == theirs


def test_a_draft_batch_is_not_opened_under_rules_that_nobody_saw(site, project, lead):
    batch = make_batch(project, state="draft")
    url = f"/projects/{project.pk}/batches/{batch.pk}/"
    seen = seen_on(site.get(url))
    update_batch(batch, lead, answers_wanted=9)
    site.post(url + "state/", {"seen": seen, "state": "open"})
    batch.refresh_from_db()
    assert batch.state == "draft"


def test_approving_on_an_old_page_does_not_overturn_a_rejection(site, project, lead):
    assignment = work(make_paid_batch(project))
    url = f"/projects/{project.pk}/assignments/{assignment.pk}/"
    seen = seen_on(site.get(url))
    reject_assignment(assignment, make_member(project, Role.REVIEWER), reason="Nothing is right")
    page = site.post(url, {"seen": seen, "decision": "approve"}, follow=True)
    assert "Nothing is right" in page.text
    assert "changed after you loaded it" in page.text
    in_project(project, lead).expect(
        409, "POST", f"assignments/{assignment.pk}/approve/?seen={seen}"
    )
    rewards = LedgerEntry.objects.filter(kind="reward")
    assert not rewards
    site.post(url, {"seen": seen_on(page), "decision": "approve"})
    assert [entry.paid for entry in rewards.all()] == [Decimal("0.50")]


def test_deciding_one_after_another_stays_in_the_batch(site, project):
    first, second = make_batch(project), make_batch(project)
    work(second)
    ours = [work(first), work(first)]
    url = f"/projects/{project.pk}/assignments/"
    assert site.post(f"{url}{ours[0].pk}/", {"decision": "approve"}).url == f"{url}{ours[1].pk}/"
    assert site.post(f"{url}{ours[1].pk}/", {"decision": "approve"}).url == url


@pytest.mark.parametrize("url", ["/projects/{}/members/", "/account/"])
def test_a_new_secret_is_shown_once_and_a_reload_makes_no_other(site, project, url):
    url = url.format(project.pk)
    assert site.post(url, {"role": "reviewer"}).url == url
    assert "not shown again" in site.get(url).text
    assert "not shown again" not in site.get(url).text


def test_a_page_that_polls_loads_again_after_a_logout_or_a_removal(site, project):
    url, htmx = (
        f"/projects/{project.pk}/batches/{make_batch(project).pk}/?state=open",
        {"HX-Request": "true"},
    )
    assert "HX-Refresh" not in site.get(url, headers=htmx)
    project.members.all().delete()
    assert site.get(url, headers=htmx)["HX-Refresh"] == "true"
    site.logout()
    assert site.get(url, headers=htmx)["HX-Refresh"] == "true"
    assert site.get(url).url.startswith("/login/")
