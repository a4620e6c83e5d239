from decimal import Decimal

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import TestCase
from django.urls import reverse

from annotation_platform.consensus import bulk_decisions
from annotation_platform.consensus.bulk_decisions import confirm_decision, count_waiting
from annotation_platform.crowd.annotators.identities import annotator_for
from annotation_platform.crowd.approval.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.batches.answer_import import start_answer_import
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.crowd.models import Erasure, Identity
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.crowd.work.submissions import submit_malformed
from annotation_platform.marketplaces.link.invitations import invite_annotators
from annotation_platform.marketplaces.link.payouts import download_payout, make_payout
from annotation_platform.marketplaces.orders import place_order
from annotation_platform.marketplaces.reconciling import reconcile
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job, Project
from annotation_platform.projects.stored_files import names_below
from annotation_platform.releases.building import create_release
from annotation_platform.review.reviews import save_review
from annotation_platform.workflows.erasure.identities import erase_identity
from annotation_platform.workflows.erasure.projects import erase_project, steps_before_erasing
from annotation_platform.workflows.submitting import take_submission
from tests import builders
from tests.api.client import in_project
from tests.builders import lead_of, make_annotator, make_paid_batch, settle, sync
from tests.marketplaces.crowds import AtMturk, AtProlific
from tests.web.world import make_world

pytestmark = pytest.mark.django_db

PERSON = "A1PERSON"


def all_rows():
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label: list(model._base_manager.values_list()) for model in models}


def tables_naming(text):
    return {table for table, rows in all_rows().items() if text in str(rows)}


def refusal_of(annotator, lead):
    with pytest.raises(Refusal) as refusal:
        erase_identity(annotator, lead)
    return str(refusal.value)


def test_an_identity_goes_once_its_pay_is_settled_and_the_work_stays(project, lead):
    batch, person = make_paid_batch(project), make_annotator(project, PERSON)
    held = claim_hit(batch, person)
    assert "paid HITs that are held" in refusal_of(person, lead)
    [answer] = builders.answers_marking(held, "MDMA")
    done = take_submission(held, [answer | {"comment": f"I am {PERSON}"}])
    assert "Approve or reject" in refusal_of(person, lead)
    approve_assignment(reject_assignment(done, lead, reason=f"Careless, {PERSON}"), lead)
    place_order(done, lead, kind="bonus", key="k", text=f"Thanks, {PERSON}", amount=Decimal(1))
    assert "bonuses" in refusal_of(person, lead)
    sync(batch)
    assert "payout file" in refusal_of(person, lead)
    payout = make_payout(project, lead)
    assert "download every file" in refusal_of(person, lead)
    assert PERSON in download_payout(payout, lead)
    builders.work(batch, make_annotator(project, "Someone else"))

    reply = in_project(project, lead).post(f"annotators/{person.pk}/erase/")

    assert reply["name"] == f"Annotator {person.pk}"
    assert tables_naming(PERSON) == set()
    assert tables_naming("Someone else") == {"crowd.Identity"}
    assert person.answers.get().spans == answer["spans"]
    assert ledger.totals(project).paid == Decimal("1.50")
    entry = project.audit_log.first()
    assert (entry.actor, entry.action, entry.detail) == (
        lead,
        "identity erased",
        {"annotator": person.pk},
    )


@pytest.mark.parametrize(
    ("name", "stand_in", "crowd"),
    [("mturk", "turk", AtMturk), ("prolific", "prolific", AtProlific)],
)
def test_a_marketplace_does_not_bring_an_identity_back(
    project, lead, request, name, stand_in, crowd
):
    crowd = crowd(request.getfixturevalue(stand_in))
    batch = make_paid_batch(project, pay={"marketplace": name, "mode": crowd.mode})
    sync(batch)
    crowd.start(batch, PERSON)()
    sync(batch)
    done = approve_assignment(batch.assignments.get(), lead)
    sync(batch)

    erase_identity(done.annotator, lead)

    assert sync(batch) == ""
    reconcile(batch)
    assert not Identity.objects.exists()
    assert tables_naming(PERSON) == set()


def test_a_bulk_rejection_and_an_unreadable_answer_keep_no_name(project, lead, monkeypatch):
    monkeypatch.setattr(bulk_decisions, "MOST_WITHOUT_JOB", 0)
    person = make_annotator(project, PERSON)
    submit_malformed(claim_hit(builders.make_batch(project), person), f"no label {PERSON}")
    bulk = count_waiting(project, annotator=person)
    confirm_decision(bulk, lead, decision="reject", reason=f"Careless, {PERSON}")
    assert "in bulk" in refusal_of(person, lead)
    settle()
    erase_identity(person, lead)
    assert tables_naming(PERSON) == set()
    assert person.assignments.get().malformed


@pytest.mark.parametrize(
    ("stem", "annotator"), [("a", PERSON), (PERSON, ""), (f"{PERSON}_final", PERSON)]
)
@pytest.mark.parametrize(
    ("format_name", "content"),
    [
        ("conll", b"# The report names the file for this comment.\nLSD B-Drug\n"),
        ("huggingface", b'{"tokens": ["LSD"], "ner_tags": ["B-Drug"]}\nnot JSON'),
    ],
    ids=["conll", "huggingface"],
)
def test_an_imported_identity_goes_from_the_page(
    client, project, lead, stem, annotator, format_name, content
):
    broken = ContentFile(f"{{ {PERSON}".encode(), name=f"{PERSON}.json")
    unfinished = start_answer_import(project, lead, [broken], format_name="label-studio")
    file = ContentFile(content, name=f"{stem}.txt")
    start_answer_import(project, lead, [file], format_name=format_name, annotator=annotator)
    settle()
    create_gold(project.listings.get(), lead, spans=[])
    client.force_login(lead)
    with TestCase.captureOnCommitCallbacks(execute=True):
        client.post(reverse("annotator-erase", args=[project.pk, project.annotators.get().pk]))
    assert tables_naming(PERSON) == set()
    assert not default_storage.exists(unfinished.file.name)


def test_erasing_names_the_releases_that_hold_the_name(project, lead):
    person = make_annotator(project, PERSON)
    batch = builders.make_batch(project, [f"MDMA, says {PERSON}"])
    builders.work(batch, person)
    save_review(project.listings.get(), lead, spans=[], replaces=None)
    release = create_release(project, lead, name="v1")
    settle()
    reply = in_project(project, lead).post(f"annotators/{person.pk}/erase/")
    assert reply["releases_naming_them"] == [release.pk]


def test_an_erased_annotator_can_be_paid_no_more(project, lead):
    batch, person = make_paid_batch(project), make_annotator(project, PERSON)
    done = reject_assignment(builders.work(batch, person), lead, reason="No")
    erase_identity(person, lead)
    with pytest.raises(Refusal, match="was erased"):
        approve_assignment(done, lead)
    with pytest.raises(Refusal, match="was erased"):
        place_order(done, lead, kind="bonus", key="k", text="Thanks", amount=Decimal(1))
    assert not batch.assignments.filter(token=done.token).exists()
    assert ledger.totals(project).paid == 0


def test_a_simulated_annotator_stays_known_as_one(project, lead):
    assert "No person" in refusal_of(annotator_for(project, "simulated", "1"), lead)


def test_a_project_goes_whole_and_takes_nothing_else(client, project, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    builders.work(builders.make_batch(project))
    kept = default_storage.save(f"imports/{project.pk}/kept", ContentFile(b"x"))
    settle()
    before, files_before = all_rows(), set(names_below(default_storage))
    doomed = make_world()["project"]
    lead = lead_of(doomed)
    stored = default_storage.save(f"models/{doomed.pk}/1/weights", ContentFile(b"x"))
    left_by_kills = [tmp_path / f"scratch/project-{p.pk}-run-1.x" for p in (project, doomed)]
    for folder in left_by_kills:
        folder.mkdir(parents=True)
    for batch in doomed.batches.exclude(published_at=None):
        move_batch(batch, lead, "closed")
    make_payout(doomed, lead)
    for payout in doomed.payouts.all():
        download_payout(payout, lead)
    client.force_login(lead)
    page = reverse("project-erase", args=[doomed.pk])
    assert b"not the project" in client.post(page, {"name": "Another"}).content

    assert client.post(page, {"name": doomed.name}).url == reverse("projects")
    assert client.get(page).status_code == 404
    settle()

    grown = {table for table, rows in all_rows().items() if len(rows) != len(before[table])}
    assert grown - {"projects.Job"} == {"crowd.Erasure", "projects.User", "sessions.Session"}
    assert (default_storage.exists(kept), default_storage.exists(stored)) == (True, False)
    assert [name for name in names_below(default_storage) if name not in files_before] == []
    assert [folder.exists() for folder in left_by_kills] == [True, False]


def test_a_project_waits_for_its_marketplace_and_leaves_what_it_spent(client, project, lead, turk):
    batch = make_paid_batch(project, pay={"marketplace": "mturk", "mode": "live"})
    sync(batch)
    AtMturk(turk).start(batch, PERSON)()
    api, body = in_project(project, lead), {"name": project.name}
    assert "Close the paid batch" in api.expect(409, "POST", "erase/", body)["detail"]
    move_batch(batch, lead, "closed")
    assert steps_before_erasing(project) == ["Wait until “Pilot” has ended at its marketplace."]
    sync(batch)
    approve_assignment(batch.assignments.get(), lead)
    assert "Wait until every decision has reached its marketplace." in steps_before_erasing(project)
    sync(batch)
    sync(batch)

    api.expect(204, "POST", "erase/", body)
    settle()

    assert not Project.objects.exists()
    note = Erasure.objects.get(project_number=project.pk, actor=lead, finished_at__isnull=False)
    assert note.paid + note.fees == turk.books()["totals"]["spent"] == Decimal("0.60")
    client.force_login(lead)
    assert b"0.50 USD" in client.get(reverse("erasures")).content


def test_an_erasure_that_failed_is_tried_again(project, lead, time_machine):
    erase_project(project, lead, name=project.name)
    project.jobs.update(state=Job.State.FAILED, finished_at=project.created_at)
    time_machine.move_to(project.created_at.timestamp() + 3600)
    settle()
    assert not Project.objects.exists()


def test_an_unused_invitation_loses_the_name_too(project, lead):
    batch = make_paid_batch(project, pay={"options": {"invitation_only": True}})
    invite_annotators(batch, lead, names=["Ada Leaf", "Bo"])
    erase_identity(annotator_for(project, "link", "browser", name="Ada Leaf"), lead)
    assert (tables_naming("Ada Leaf"), batch.invitations.get().name) == (set(), "Bo")
