"""Large changes to a project, which are all or nothing though SQLite writes them in steps.

Whatever can refuse a change comes before its first commit. From then on it is finished, however
often its worker fails or dies, and nothing can be built on the listings until it is.
"""

from collections.abc import Mapping
from typing import Any

from annotation_platform.corpus.models import UnfinishedChange
from annotation_platform.db.steps import Steps, write_in_steps
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.job_runner import Progress
from annotation_platform.projects.models import Project

_SHARE_BEFORE_WRITING = 0.9


def corpus_lane(project: Project) -> str:
    """The lane in which jobs change a project's listings one at a time, each seeing the last."""
    return f"corpus {project.pk}"


def carry_out(
    project: Project,
    kind: str,
    subject_id: int,
    steps: Steps,
    progress: Progress = lambda share: None,
    notes: Mapping[str, Any] | None = None,
) -> None:
    """Run a change's steps. If that is cut off, a job of this `kind` goes on from the `notes`."""
    change = UnfinishedChange.objects.filter(project=project, kind=kind, subject_id=subject_id)
    has_begun, is_whole = change.exists(), False

    def all_steps() -> Steps:
        nonlocal is_whole
        yield from steps
        is_whole = True

    def check_in() -> None:
        nonlocal has_begun
        if has_begun:  # it is too late to cancel
            jobs.jobs_on(kind, subject_id).filter(finished_at=None).update(cancel_requested=False)
        progress(_SHARE_BEFORE_WRITING)  # an attempt that was cancelled or replaced stops here
        if is_whole:
            change.delete()
        elif not has_begun:
            change.create(project=project, kind=kind, subject_id=subject_id, notes=notes or {})
        has_begun = True

    write_in_steps(all_steps(), check_in)


def unfinished(kind: str, subject_id: int) -> UnfinishedChange | None:
    return UnfinishedChange.objects.filter(kind=kind, subject_id=subject_id).first()


def require_no_change(project: Project) -> None:
    if change := UnfinishedChange.objects.filter(project=project).first():
        raise Refusal(
            f"The job “{change.kind}” is changing the listings. Try again when it has ended."
        )


def resume_changes() -> None:
    for change in UnfinishedChange.objects.select_related("project"):
        if (job := jobs.jobs_on(change.kind, change.subject_id).first()) is None:
            lane = corpus_lane(change.project)
            jobs.enqueue(change.project, change.kind, change.subject_id, lane=lane)
        elif not job.is_active:
            jobs.requeue_when_rested(job)
