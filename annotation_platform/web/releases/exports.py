"""Downloading a release."""

from urllib.parse import urlencode

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.releases.exports import export_release
from annotation_platform.web.common.downloads import download
from annotation_platform.web.common.pages import Request, project_page, refusals_in


@project_page(Role.REVIEWER)
def export(request: Request, project: Project, pk: int) -> HttpResponseBase:
    release = get_object_or_404(project.releases, pk=pk)
    with refusals_in(request):
        format_name = request.GET.get("format", "jsonl")
        shots = forms.IntegerField(required=False).clean(request.GET.get("shots"))
        split = request.GET.get("split", "")
        exported = export_release(release, format_name, split=split, shots=shots)
        lossless = urlencode({"format": "jsonl", "split": split, "shots": shots or ""})
        return download(request, exported, lossless_url=f"?{lossless}")
    return redirect("release", project.pk, pk)


urlpatterns = [path("releases/<int:pk>/export/", export, name="release-export")]
