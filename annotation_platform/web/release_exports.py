"""Downloading a release."""

from django import forms
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.releases.exports import RELEASE_FORMATS, export_release
from annotation_platform.web.pages import Request, project_page, refusals_in


@project_page(Role.REVIEWER)
def export(request: Request, project: Project, pk: int) -> HttpResponseBase:
    release = get_object_or_404(project.releases, pk=pk)
    with refusals_in(request):
        format_name = request.GET.get("format", "jsonl")
        shots = forms.IntegerField(required=False).clean(request.GET.get("shots"))
        split = request.GET.get("split", "")
        exported = export_release(release, format_name, split=split, shots=shots)
        if exported.losses and "anyway" not in request.GET:
            title = RELEASE_FORMATS[format_name].title
            context = {"release": release, "format_title": title, "losses": exported.losses}
            return render(request, "releases/losses.html", context)
        return StreamingHttpResponse(exported.chunks, headers=exported.headers)
    return redirect("release", project.pk, pk)


urlpatterns = [path("releases/<int:pk>/export/", export, name="release-export")]
