"""Where a project's work in Label Studio stands."""

from typing import Any

from django.db.models import Count

from annotation_platform.projects.jobs import jobs_on
from annotation_platform.projects.models import Job, Project
from annotation_platform.review.label_studio.client import server_address
from annotation_platform.review.label_studio.files import READ_JOB
from annotation_platform.review.label_studio.sending import project_tasks, studio_lane
from annotation_platform.review.models import StudioProject, StudioTask, StudioUpload


def overview(project: Project) -> dict[str, Any]:
    studio, tasks = StudioProject.objects.filter(project=project).first(), project_tasks(project)
    counts = dict(tasks.order_by().values_list("state").annotate(Count("pk")))
    upload = StudioUpload.objects.filter(studio__project=project).first()
    return {
        "server": server_address(),
        "link": project_link(studio),
        "pulled_at": studio and studio.pulled_at,
        "counts": {state: counts.get(state, 0) for state in StudioTask.State.values},
        "in_file": tasks.filter(by_file=True, state=StudioTask.State.WAITING).count(),
        "job": latest_job(project),
        "upload": upload,
        "upload_job": upload and jobs_on(READ_JOB, upload.pk).first(),
    }


def latest_job(project: Project) -> Job | None:
    return project.jobs.filter(lane=studio_lane(project)).first()


def project_link(studio: StudioProject | None) -> str:
    if studio and studio.remote_id and studio.server == server_address():
        return f"{studio.server}/projects/{studio.remote_id}/data"
    return ""
