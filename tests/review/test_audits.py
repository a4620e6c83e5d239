import pytest
from django.urls import reverse

from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.projects.errors import Refusal
from annotation_platform.review.audit_results import audit_result
from annotation_platform.review.audits import draw_audit, enlarge_audit
from annotation_platform.workflows.revisions.following import map_labels
from tests.api.client import in_project
from tests.builders import settle, work
from tests.guidelines.test_revisions import rename
from tests.review.rows import make_audit, make_queue, review


@pytest.fixture
def audit(project):
    return make_audit(project, listings=40)


def sample(audit):
    return [entry.listing for entry in audit.sample.all()]


def review_sample(audit, *words):
    for listing in sample(audit):
        review(listing, *words)


def test_there_is_no_estimate_until_the_whole_draw_is_reviewed(audit):
    *most, last = sample(audit)
    for listing in most:
        review(listing, "MDMA", "LSD")
    assert (audit_result(audit).estimate, audit_result(audit).verdict) == (None, "waiting")
    review(last, "MDMA", "LSD")
    result = audit_result(audit)
    assert (result.estimate.f1, result.remaining) == (pytest.approx(2 / 3), 30)


@pytest.mark.parametrize(
    ("marked", "target", "verdict"),
    [("MDMA", 0.4, "stop"), ("MDMA", 0.99, "undecided"), ("LSD", 0.9, "go-on")],
)
def test_the_verdict_follows_the_ends_of_the_interval(audit, marked, target, verdict):
    review_sample(audit, marked)
    audit.target = target
    assert audit_result(audit).verdict == verdict


def test_a_seed_repeats_its_draw_and_reviewed_listings_are_not_drawn(project, lead, audit):
    assert sample(draw_audit(project, lead, size=10, seed=0)) == sample(audit)
    assert sample(draw_audit(project, lead, size=10, seed=1)) != sample(audit)
    review_sample(audit, "MDMA")
    assert not set(sample(draw_audit(project, lead, size=29, seed=0))) & set(sample(audit))
    with pytest.raises(Refusal, match="Only 30 are left"):
        draw_audit(project, lead, size=30)


def test_with_too_few_listings_the_advice_is_to_review_them(project, lead):
    make_queue(project, ["MDMA or LSD"])
    with pytest.raises(Refusal, match="too few to audit"):
        draw_audit(project, lead)


def test_an_enlarged_audit_keeps_its_estimate_until_the_new_listings_are_done(lead, audit):
    review_sample(audit, "MDMA")
    first = audit_result(audit).estimate
    enlarge_audit(audit, lead, size=10)
    review(sample(audit)[-1], "LSD")
    assert audit_result(audit).estimate == first
    review_sample(audit, "MDMA")
    assert audit_result(audit).estimate.low > first.low


def test_a_changed_consensus_cannot_be_drawn_from_again(project, lead, audit):
    reject_assignment(project.batches.get().assignments.get(), lead, reason="Careless")
    work(project.batches.get(), marking=["LSD"])
    settle()
    with pytest.raises(Refusal, match="has changed"):
        enlarge_audit(audit, lead, size=5)
    review_sample(audit, "MDMA")
    assert audit_result(audit).estimate.f1 == 1


def test_a_label_map_in_the_middle_of_an_audit_is_no_error(project, lead, audit):
    early, *late = sample(audit)
    review(early, "MDMA")
    rename(project, lead, "Drug", "Substance")
    map_labels(project, lead, {"Drug": "Substance"})
    for listing in late:
        review(listing, "MDMA", label="Substance")
    assert audit_result(audit).estimate.f1 == 1


def test_an_audit_is_reviewed_from_its_own_queue(client, project, lead, audit):
    api = in_project(project, lead)
    for listing in sample(audit):
        served = api.post("review-queue/next/", {"queue": {"audit": audit.pk}})
        assert repr(listing.text) in str(served)
        review(listing, "MDMA", "LSD")
    assert api.get(f"audits/{audit.pk}/result/")["estimate"]["f1"] == pytest.approx(2 / 3)
    client.force_login(lead)
    assert "0.67" in client.get(reverse("audit", args=[project.pk, audit.pk])).text
