import pytest

from annotation_platform.crowd.models import Batch
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.errors import Refusal
from annotation_platform.review.history import adopt_reference, history
from annotation_platform.review.reviews import save_review
from annotation_platform.workflows.revisions.following import map_labels
from tests.api.client import in_project
from tests.builders import make_batch, make_listings, spans_of, work
from tests.guidelines.test_revisions import rename
from tests.review.rows import marks, review


def test_differences_and_restoring(client, project, lead):
    [listing] = make_listings(project, ["MDMA, LSD"])
    first, second = review(listing, "MDMA"), review(listing, "LSD")
    api = in_project(project, lead)
    changes = api.get(f"reviews/{second.pk}/changes/")
    assert changes == {"added": second.spans, "removed": first.spans}
    api.expect(409, "POST", f"reviews/{first.pk}/restore/", {"replaces": first.pk})
    client.force_login(lead)
    url = f"/projects/{project.pk}/review/history/{listing.pk}/"
    page = client.post(url, {"restore": first.pk, "replaces": second.pk}, follow=True)
    assert "Restored, as a new review" in page.text
    assert marks(listing) == [("MDMA", "Drug")]
    assert [step.review.source for step in history(listing)] == ["restored", *["built-in"] * 2]


def test_reviews_follow_a_label_map_and_its_correction(project, lead):
    publish_draft(project, lead, reason="First")
    mapped, untouched = make_listings(project, ["MDMA", "1 g"])
    spans = spans_of("MDMA", "MDMA")
    proposed = [spans[0] | {"confidence": 0.5}]
    first = save_review(mapped, lead, spans=spans, replaces=None, proposed=proposed)
    review(untouched, "1 g", label="Dose")
    rename(project, lead, "Drug", "Substance")
    map_labels(project, lead, {"Drug": None})
    assert marks(mapped) == []
    for _ in range(2):
        map_labels(project, lead, {"Drug": "Substance"})
    assert marks(mapped) == [("MDMA", "Substance")]
    assert mapped.reviews.get(current=True).proposed == [proposed[0] | {"label": "Substance"}]
    assert list(mapped.reviews.get(current=True).changes) == ["Substance"]
    assert (mapped.reviews.count(), untouched.reviews.count()) == (3, 1)
    emptied = review(mapped)
    in_project(project, lead).post(f"reviews/{first.pk}/restore/", {"replaces": emptied.pk})
    assert marks(mapped) == [("MDMA", "Substance")]


def test_a_reference_is_adopted_where_there_is_no_review(project, lead):
    batch = make_batch(project)
    work(batch)
    with pytest.raises(Refusal, match="Only an imported batch"):
        adopt_reference(batch, lead)
    Batch.objects.update(state=Batch.State.IMPORTED)
    reviewed, fresh = project.listings.all()
    review(reviewed)
    api = in_project(project, lead)
    assert api.post("reviews/adopt/", {"batch": batch.pk}) == {"adopted": 1, "already_reviewed": 1}
    assert (marks(reviewed), marks(fresh)) == ([], [("LSD", "Drug")])
    assert api.post("reviews/adopt/", {"batch": batch.pk})["adopted"] == 0
