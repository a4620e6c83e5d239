"""Stored figures, the approval queue, bulk decisions and pools."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotation_platform.consensus import bulk_decisions
from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.consensus.annotators import figures_are_current
from annotation_platform.consensus.bulk_decisions import confirm_decision, count_waiting
from annotation_platform.crowd.annotators.pools import create_pool
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.approval.queue import (
    approval_queue,
    draw_for_spot_check,
    waiting_assignments,
)
from annotation_platform.crowd.models import Answer, Assignment, Batch, Hit
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.crowd.work.submissions import submit_assignment
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from tests.api.client import in_project
from tests.builders import (
    answers_marking,
    make_annotator,
    make_batch,
    make_listings,
    make_project,
    run_jobs,
    settle,
    work,
)

TEXTS = [f"Listing {n}: pure MDMA and strong LSD, sent in a plain envelope" for n in range(6)]


@pytest.fixture
def api(project, lead):
    return in_project(project, lead)


@pytest.fixture
def batch(project):
    return make_batch(project, TEXTS, listings_per_hit=6, answers_wanted=9)


def timed(batch, marking, *, browser, server):
    assignment = claim_hit(batch, make_annotator(batch.project))
    leased_at = timezone.now() - timedelta(seconds=server)
    Assignment.objects.filter(pk=assignment.pk).update(leased_at=leased_at)
    answers = [each | {"seconds": browser} for each in answers_marking(assignment, *marking)]
    return submit_assignment(assignment, answers)


def figures(api, assignment):
    return api.get(f"annotators/{assignment.annotator_id}/")["figures"]


def test_figures_and_flags_follow_the_answers(api, client, project, lead, batch):
    honest = timed(batch, ["MDMA", "LSD"], browser=20, server=200)
    untimed = timed(batch, ["MDMA"], browser=None, server=120)
    liar = timed(batch, [], browser=20, server=1)
    assert figures(api, honest) is None
    reject_assignment(liar, lead, reason="Nothing marked")
    assert not figures_are_current(project)
    settle()
    assert figures_are_current(project)
    found = figures(api, honest)
    assert (found["agreement"], found["trusted_agreement"]) == (pytest.approx(8 / 11), None)
    assert (found["median_seconds"], found["empty_share"], found["flags"]) == (20, 0, [])
    assert figures(api, untimed)["median_seconds"] == pytest.approx(20, abs=2)
    flags = figures(api, liar)["flags"]
    assert [(flag["sign"], flag["count"]) for flag in flags] == [("empty", 6), ("speed", 6)]

    api.post(f"annotators/{untimed.annotator_id}/vouch/", {"vouched_for": True})
    run_jobs()
    assert figures(api, honest)["trusted_agreement"] == pytest.approx(8 / 11)
    client.force_login(lead)
    page = client.get(reverse("annotator", args=[project.pk, liar.annotator_id]))
    assert "nothing in 6 of the 6 listings" in page.text
    listed = client.get(reverse("annotators", args=[project.pk]), {"sort": "empty_share"})
    assert [each.pk for each in listed.context["page"]][-1] == liar.annotator_id


def test_grades_weigh_the_stored_consensus(api, project, lead, batch):
    right, *wrong = work(batch, marking=["LSD"]), *(work(batch, marking=["plain"]) for _ in "ab")
    for listing in make_listings(project, [f"Gold {n}" for n in range(30)]):
        gold = GoldQuestion.objects.create(project=project, listing=listing, spans=[])
        for each in (right, *wrong):
            graded = {"gold": gold, "score": float(each == right), "spans": []}
            Answer.objects.create(batch=batch, listing=listing, annotator=each.annotator, **graded)
    consensus = create_consensus(project, lead, batches=[batch])
    settle()
    assert [span["start"] for span in consensus.results.first().spans] == [TEXTS[0].index("LSD")]
    found = figures(api, right)
    assert (found["gold_accuracy"], found["gold_count"]) == (1, 30)
    assert figures(api, wrong[0])["trusted_agreement"] == 0


def test_a_lead_overrules_a_standing(client, project, lead, batch):
    annotator = work(batch).annotator
    client.force_login(lead)
    url = reverse("annotator-standing", args=[project.pk, annotator.pk])
    for verdict, counted in ("distrust", 0), ("nonsense", 0), ("gold", 6):
        client.post(url, {"batch": batch.pk, "verdict": verdict})
        assert annotator.answers.counted().count() == counted


def test_the_queue_samples_newcomers_and_the_flagged_most(project, batch):
    hit, now = Hit.objects.create(batch=batch, open_places=0), timezone.now()
    fields = {"batch": batch, "hit": hit, "state": "submitted", "expires_at": now}
    veteran, flagged, newcomer = (make_annotator(project) for _ in range(3))
    rows = []
    for annotator in [veteran] * 200 + [flagged] * 200 + [newcomer] * 3:
        row = Assignment(annotator=annotator, submitted_at=now, **fields)
        row.spot_check_draw = draw_for_spot_check(row)
        row.save()
        rows.append(row)
    author = {row.pk: row.annotator for row in rows}
    queue = approval_queue(waiting_assignments(project), {flagged.pk})
    authors = [author[pk] for pk in queue]
    assert 3 < authors.count(veteran) < 55 < 60 < authors.count(flagged) < 145
    assert authors[authors.count(flagged) :][:6] == [veteran, newcomer] * 3
    Assignment.objects.filter(pk__in=queue[:-1]).update(state="approved")
    assert approval_queue(waiting_assignments(project), {flagged.pk}) == queue[-1:]


def test_a_decision_opens_the_next_of_the_queue(api, client, project, lead):
    batch, early = make_batch(project, listings_per_hit=1), make_annotator(project)
    first, second, newcomers = work(batch, early), work(batch, early), work(batch)
    order = [first.pk, newcomers.pk, second.pk]
    assert [row["id"] for row in api.rows("assignments/queue/")] == order
    client.force_login(lead)
    url = reverse("assignment", args=[project.pk, first.pk])
    following = client.post(url, {"decision": "approve"}).url
    assert following == reverse("assignment", args=[project.pk, newcomers.pk])


@pytest.mark.parametrize("most_without_job", [1, 20])
def test_only_what_was_counted_and_still_waits_is_decided(
    monkeypatch, project, lead, batch, most_without_job
):
    monkeypatch.setattr(bulk_decisions, "MOST_WITHOUT_JOB", most_without_job)
    meanwhile, _, _ = work(batch), work(batch), work(batch)
    bulk = count_waiting(project, batch=batch)
    work(batch)
    reject_assignment(meanwhile, lead, reason="Careless")
    bulk = confirm_decision(bulk, lead, decision="approve")
    assert (bulk.job is not None) == (most_without_job == 1)
    run_jobs()
    bulk_decisions.carry_out(bulk.pk, lambda share: None)  # as after a worker's death
    bulk.refresh_from_db()
    states = list(batch.assignments.values_list("state", flat=True))
    assert states == ["rejected", "approved", "approved", "submitted"]
    assert (bulk.count, bulk.decided) == (3, 2)
    with pytest.raises(Refusal, match="already confirmed"):
        confirm_decision(bulk, lead, decision="reject", reason="On second thoughts")


def test_rejecting_one_annotators_work_needs_a_reason(api, project, lead, batch):
    bad, good = work(batch), work(batch)
    bulk = api.create("bulk-decisions/", {"annotator": bad.annotator_id})
    url = f"bulk-decisions/{bulk['id']}/confirm/"
    api.expect(400, "POST", url, {"decision": "reject"})
    assert api.post(url, {"decision": "reject", "reason": "Random"})["decided"] == 1
    decided = list(batch.assignments.values_list("state", "reason", "decided_by"))
    assert decided == [("rejected", "Random", lead.pk), ("submitted", "", None)]
    approve_assignment(good, lead)
    api.expect(409, "POST", "bulk-decisions/", {"batch": batch.pk})
    with pytest.raises(InputError):
        count_waiting(project)


def test_pools(api, client, project, lead, batch):
    one, other = make_annotator(project).pk, make_annotator(project).pk
    pool = create_pool(project, lead, name=" Good ")
    api.expect(409, "POST", "pools/", {"name": "good"})
    foreign = make_annotator(make_project()).pk
    api.expect(400, "POST", f"pools/{pool.pk}/add/", {"annotators": [foreign]})
    client.force_login(lead)
    for ticked in [foreign], [one, other]:
        form = {"pool": pool.pk, "annotator": ticked, "add": ""}
        client.post(reverse("pools-members", args=[project.pk]), form)
    assert api.post(f"pools/{pool.pk}/remove/", {"annotators": [one]})["annotators"] == [other]
    assert [row["id"] for row in api.rows(f"annotators/?pool={pool.pk}")] == [other]
    Batch.objects.update(barred_pool=pool)
    api.expect(409, "DELETE", f"pools/{pool.pk}/")
    Batch.objects.update(barred_pool=None)
    api.expect(204, "DELETE", f"pools/{pool.pk}/")
