"""A rehearsal's page: send a simulated crowd, or try the work oneself."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.crowd.models import Batch
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.common.pages import (
    Request,
    progress_or_refresh,
    project_page,
    refusals_in,
)
from annotation_platform.workflows.rehearsal import running


@project_page(Role.LEAD)
def rehearsal_page(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    if request.method == "POST":
        with refusals_in(request):
            running.send_simulated_crowd(batch, request.user)
        return redirect("batch-rehearsal", project.pk, batch.pk)
    job = running.latest_crowd(batch)
    if request.htmx:
        return progress_or_refresh(request, job)
    is_on = batch.is_simulated and batch.state == Batch.State.OPEN
    own_page = running.site_of(batch).page_for(request.user) if is_on else ""
    context = {"batch": batch, "job": job, "own_page": own_page}
    return render(request, "marketplaces/rehearsal.html", context)


urlpatterns = [path("batches/<int:pk>/rehearsal/", rehearsal_page, name="batch-rehearsal")]
