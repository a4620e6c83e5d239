"""A project's labels."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.crowd.gold.questions import label_names
from annotation_platform.guidelines.versions import newest_version
from annotation_platform.projects.labels import add_label, remove_label, update_label
from annotation_platform.projects.models import Label, Project, Role
from annotation_platform.web.common.pages import Request, posted, project_page, refusals_in, seen_in
from annotation_platform.workflows.revisions.following import unmapped_labels


class LabelForm(forms.ModelForm):
    class Meta:
        model = Label
        fields = ["name", "description", "key"]
        help_texts = {"key": "A digit or a letter. Leave it empty for the first free one."}


@project_page(Role.LEAD)
def labels(request: Request, project: Project) -> HttpResponse:
    form = LabelForm(**posted(request))
    if form.is_valid():
        with refusals_in(form):
            add_label(project, request.user, **form.cleaned_data)
            return redirect("labels", project.pk)
    newest = newest_version(project)
    context = {
        "form": form,
        "labels": project.labels.all(),
        "unmapped": sorted(unmapped_labels(project)),
        "can_map": newest and set(newest.label_names) == label_names(project),
    }
    return render(request, "guidelines/labels.html", context)


@project_page(Role.LEAD)
@require_POST
def change_label(request: Request, project: Project, pk: int) -> HttpResponse:
    label = get_object_or_404(project.labels, pk=pk)
    with refusals_in(request):
        if "remove" in request.POST:
            remove_label(label, request.user)
        else:
            description, key = request.POST.get("description", ""), request.POST.get("key", "")
            update_label(
                label, request.user, description=description, key=key, seen=seen_in(request)
            )
    return redirect("labels", project.pk)


urlpatterns = [
    path("labels/", labels, name="labels"),
    path("labels/<int:pk>/", change_label, name="label-change"),
]
