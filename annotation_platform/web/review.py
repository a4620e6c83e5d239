"""The review's home, and the page on which experts work."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.review.queue import queue_figures
from annotation_platform.web.pages import Request, project_page


@project_page(Role.REVIEWER)
def home(request: Request, project: Project) -> HttpResponse:
    return render(request, "review/base.html", queue_figures(project))


urlpatterns = [
    path("review/", home, name="review"),
    path("review/work/", home, name="review-work"),
]
