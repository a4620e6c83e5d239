"""Erasing an annotator's identity, or the whole project."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.web.common.pages import Request, page_of, posted, project_page, refusals_in
from annotation_platform.workflows.erasure import identities, projects
from annotation_platform.workflows.erasure.obligations import unsettled_pay


class NameForm(forms.Form):
    name = forms.CharField(
        label="Type the project's name", widget=forms.TextInput({"autocomplete": "off"})
    )


@project_page(Role.LEAD)
def erase_identity(request: Request, project: Project, pk: int) -> HttpResponse:
    annotator = get_object_or_404(project.annotators, pk=pk)
    if request.method == "POST":
        with refusals_in(request):
            annotator, releases = identities.erase_identity(annotator, request.user)
            messages.success(request, f"Erased. Their work stays, as that of {annotator}.")
            if releases:
                names = ", ".join(f"“{release}”" for release in releases)
                messages.warning(request, f"These frozen releases still hold the name: {names}.")
        return redirect("annotator", project.pk, pk)
    context = {
        "annotator": annotator,
        "is_erasable": identities.is_erasable(annotator),
        "releases": identities.releases_naming(annotator),
        "steps": unsettled_pay(project, annotator.assignments.all()),
    }
    return render(request, "projects/erasure/identity.html", context)


@project_page(Role.LEAD)
def erase_project(request: Request, project: Project) -> HttpResponse:
    form = NameForm(**posted(request))
    if form.is_valid():
        with refusals_in(form):
            projects.erase_project(project, request.user, **form.cleaned_data)
            messages.success(request, f"{project} is shut, and its data are being deleted.")
            return redirect("projects")
    context = {"form": form, "steps": projects.steps_before_erasing(project)}
    return render(request, "projects/erasure/project.html", context)


def erasures(request: Request) -> HttpResponse:
    page = page_of(request, projects.erasures_seen_by(request.user))
    return render(request, "projects/erasure/list.html", {"page": page})


urlpatterns = [
    path("annotators/<int:pk>/erase/", erase_identity, name="annotator-erase"),
    path("erase/", erase_project, name="project-erase"),
]
operator_urlpatterns = [path("erasures/", erasures, name="erasures")]
