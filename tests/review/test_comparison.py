import pytest
from django.urls import reverse

from annotation_platform.consensus.aggregation import delete_consensus
from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.review.comparison import comparison_state, start_comparison
from annotation_platform.review.models import MethodComparison
from annotation_platform.spans.aggregation import METHODS
from tests.api.client import in_project
from tests.builders import make_listings, run_jobs, spans_of
from tests.review.rows import make_queue, review


@pytest.fixture
def listings(project):
    return make_queue(project, [f"Pure MDMA, LSD and hash, lot {number}" for number in range(4)])


def test_the_api_compares_on_reviews_and_says_when_it_is_behind(project, lead, listings):
    api, route = in_project(project, lead), f"consensus/{project.consensuses.get().pk}"
    api.expect(409, "POST", f"{route}/compare/")
    text = listings[0].text
    widened = spans_of(text, "Pure MDMA")[0] | {"alternatives": spans_of(text, "MDMA")}
    review(listings[0], spans=[widened, *spans_of(text, "LSD", "hash")])
    review(make_listings(project, ["Nobody answered on MDMA"])[0], "MDMA")
    assert api.post(f"{route}/compare/")["job"]["state"] == "queued"
    run_jobs()

    state = api.get(f"{route}/comparison/")
    figures = state["comparison"]
    assert (state["is_current"], figures["listings"], figures["spans"]) == (True, 1, 3)
    exact, lenient = (
        {row["method"]: row for row in figures[scoring]} for scoring in ("exact", "alternatives")
    )
    assert exact.keys() == METHODS.keys()
    assert [exact["majority"][count] for count in ("tp", "partial", "fn")] == [1, 1, 2]
    assert (lenient["majority"]["tp"], lenient["union"]["f1"]) == (2, 1)
    review(listings[0], "MDMA")
    assert not api.get(f"{route}/comparison/")["is_current"]


def test_gold_is_not_scored(project, lead, listings):
    for listing in listings[:2]:
        review(listing, "MDMA")
    create_gold(listings[0], lead, spans=spans_of(listings[0].text, "MDMA"))
    start_comparison(project.consensuses.get(), lead)
    run_jobs()
    assert comparison_state(project.consensuses.get()).comparison.figures["documents"] == 1


def test_a_consensus_may_go_while_its_job_waits(project, lead, listings):
    review(listings[0], "MDMA")
    job = start_comparison(project.consensuses.get(), lead)
    delete_consensus(project.consensuses.get(), lead)
    run_jobs()
    job.refresh_from_db()
    assert (job.state, MethodComparison.objects.count()) == ("done", 0)


def test_the_page_from_no_review_to_figures(client, project, lead, listings):
    client.force_login(lead)
    ids = [project.pk, project.consensuses.get().pk]
    page, start = reverse("consensus-comparison", args=ids), reverse("consensus-compare", args=ids)
    assert "Review some" in client.get(page).text
    review(listings[0], "MDMA", "LSD", "hash")
    assert "Waiting for a background worker" in client.post(start, follow=True).text
    run_jobs()
    assert client.get(page, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "majority by threshold" in client.get(page).text
    chosen = client.get(page, {"method": "union", "scoring": "alternatives"})
    assert (chosen.context["chosen"]["f1"], "union by label" in chosen.text) == (1, True)
