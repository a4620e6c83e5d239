from datetime import timedelta

from annotation_platform.marketplaces.mturk.runs import run_of
from tests.api.client import in_project
from tests.builders import make_batch, sync
from tests.marketplaces.mturk.steps import publish, work


def test_the_form_states_the_closing_date(project, lead, client):
    draft = make_batch(project, state="draft")
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/batches/{draft.pk}/pay/?marketplace=mturk")
    assert "30 September 2026" in page.text


def test_page_and_api_show_the_hits_and_no_link_for_annotators(project, lead, turk, client):
    batch = publish(project)
    work(turk, "AANN")
    sync(batch)
    status = in_project(project, lead).get(f"batches/{batch.pk}/mturk/")
    assert (status["hits"], status["open_places"], status["quiz_places_left"]) == (1, 1, None)
    [warning] = status["warnings"]
    assert "under 98%" in warning
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/batches/{batch.pk}/").text
    assert "1 assignment still to come" in page
    assert "under 98%" in page
    assert batch.token not in page


def test_page_and_api_extend_a_batch(project, lead, turk, client):
    batch, api = publish(project), in_project(project, lead)
    before = run_of(batch).ends_at
    client.force_login(lead)
    for hours in ("2", "-1", "soon"):
        client.post(f"/projects/{project.pk}/batches/{batch.pk}/mturk/extend/", {"hours": hours})
    api.expect(200, "POST", f"batches/{batch.pk}/mturk/extend/", {"hours": 3})
    api.expect(400, "POST", f"batches/{batch.pk}/mturk/extend/", {})
    assert run_of(batch).ends_at - before == timedelta(hours=5)
