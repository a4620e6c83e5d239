"""A project's background work, and whether anything is there to do it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.projects.jobs import cancel_job, retry_job, with_successors
from annotation_platform.projects.models import Job, Project, Role
from annotation_platform.web.common.pages import Request, page_of, project_page, refusals_in


@project_page(Role.LEAD)
def jobs(request: Request, project: Project) -> HttpResponse:
    rows = with_successors(project.jobs.all())
    if (state := request.GET.get("state", "")) in Job.State.values:
        rows = rows.filter(state=state)
    context = {"page": page_of(request, rows), "state": state, "states": Job.State.choices}
    return render(request, "projects/jobs/list.html", context)


@project_page(Role.LEAD)
@require_POST
def cancel(request: Request, project: Project, pk: int) -> HttpResponse:
    cancel_job(get_object_or_404(project.jobs, pk=pk))
    return HttpResponse("Stopping…") if request.htmx else redirect("jobs", project.pk)


@project_page(Role.LEAD)
@require_POST
def retry(request: Request, project: Project, pk: int) -> HttpResponse:
    with refusals_in(request):
        retry_job(get_object_or_404(project.jobs, pk=pk), request.user)
        messages.success(request, "The job is queued again.")
    return redirect("jobs", project.pk)


urlpatterns = [
    path("jobs/", jobs, name="jobs"),
    path("jobs/<int:pk>/cancel/", cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", retry, name="job-retry"),
]
