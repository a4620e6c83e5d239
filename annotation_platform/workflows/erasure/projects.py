"""Erasing a project. It is shut at once, and a job deletes its rows and files."""

from contextlib import suppress

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation_platform.corpus import changes
from annotation_platform.corpus.models import UnfinishedChange
from annotation_platform.crowd.models import Assignment, Batch, Erasure
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import budget_of
from annotation_platform.db.locks import locked
from annotation_platform.db.steps import Steps, deleting
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Job, Project, User
from annotation_platform.spans.errors import InputError
from annotation_platform.training import storage
from annotation_platform.workflows.erasure.obligations import open_batches, unsettled_pay

JOB = "erase the project"


def steps_before_erasing(project: Project) -> list[str]:
    running = project.jobs.filter(state=Job.State.RUNNING).exclude(kind=JOB)
    return [
        *open_batches(project),
        *unsettled_pay(project, Assignment.objects.filter(batch__project=project)),
        *(f"Wait for the job “{job.kind}”, or cancel it." for job in running),
    ]


@transaction.atomic
def erase_project(project: Project, actor: User, *, name: str) -> None:
    """Erase a project for good. `name` is its name, typed again as a confirmation."""
    project = locked(project)
    if name.strip() != project.name.strip():
        raise InputError("This is not the project's name.")
    if steps := steps_before_erasing(project):
        raise Refusal(" ".join(["The project cannot be erased yet.", *steps]))
    project.members.all().delete()
    project.invitations.all().delete()
    project.jobs.filter(state=Job.State.QUEUED).delete()
    project.unfinished_changes.all().delete()
    project.batches.filter(state=Batch.State.OPEN).update(state=Batch.State.CLOSED)
    totals = ledger.totals(project)
    spent = {"paid": totals.paid, "fees": totals.fees, "currency": budget_of(project).currency}
    Erasure.objects.get_or_create(project_number=project.pk, defaults={"actor": actor, **spent})
    jobs.enqueue(project, JOB, project.pk)


def delete_project(project_id: int, progress: Progress) -> None:
    """Delete an erased project's files, then its rows, which make an interrupted job run again."""
    project = Project.objects.get(pk=project_id)
    # Something may have begun while the project was being shut. Half its books would mislead.
    if not changes.unfinished(JOB, project_id) and (steps := steps_before_erasing(project)):
        raise Refusal(" ".join(steps))
    for kind in _kinds_of_files():
        storage.delete_stored(storage.stored_names(f"{kind}/{project_id}"))
    storage.clear_scratch(f"project-{project_id}-*")
    changes.carry_out(project, JOB, project_id, _deleting_rows(project_id))


def resume_erasures() -> None:
    """Retry failed erasures, since such a project has no member left who could."""
    unfinished = Erasure.objects.filter(finished_at=None).values("project_number")
    for project in Project.objects.filter(pk__in=unfinished):
        jobs.enqueue_when_rested(project, JOB, project.pk)


def erasures_seen_by(user: User) -> QuerySet[Erasure]:
    if not user.is_operator:
        raise PermissionDenied("Only the operator sees which projects were erased.")
    return Erasure.objects.select_related("actor")


def _deleting_rows(project_id: int) -> Steps:
    """With the ledger, which is append-only but for this. The job's own rows go last."""
    yield from deleting(Project.objects.filter(pk=project_id), sparing=[Job, UnfinishedChange])
    Erasure.objects.filter(project_number=project_id).update(finished_at=timezone.now())


def _kinds_of_files() -> list[str]:
    """The storage's top folders. Every stored file lies below KIND/PROJECT/."""
    with suppress(FileNotFoundError):
        return default_storage.listdir("")[0]
    return []
