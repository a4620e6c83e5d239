"""How much the experts changed."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.review.effort import effort_report
from annotation_platform.web.common.pages import Request, project_page


@project_page(Role.REVIEWER)
def effort(request: Request, project: Project) -> HttpResponse:
    report = effort_report(project)
    tables = {"Batch": report.batches, "Label": report.labels, "Guideline": report.guidelines}
    return render(request, "review/effort.html", {"report": report, "tables": tables.items()})


urlpatterns = [path("review/effort/", effort, name="review-effort")]
