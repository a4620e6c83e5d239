"""A project's labels."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.crowd.gold.questions import label_names
from annotation_platform.guidelines.versions import newest_version
from annotation_platform.projects.labels import import_labels, remove_label, update_label
from annotation_platform.projects.models import Project, Role
from annotation_platform.projects.uploads import encoding_field
from annotation_platform.spans.formats.tables.table import listed
from annotation_platform.web.common.forms import text_area
from annotation_platform.web.common.pages import Request, posted, project_page, refusals_in, seen_in
from annotation_platform.workflows.revisions.following import unmapped_labels


class LabelListForm(forms.Form):
    text = forms.CharField(
        required=False,
        label="Labels",
        widget=text_area(5),
        help_text="What annotators will mark, one a line, such as “Drug: a substance on sale”. "
        "Descriptions are optional. You can also paste two columns from a spreadsheet.",
    )
    file = forms.FileField(
        required=False,
        max_length=255,
        help_text="A table (.csv, .tsv, .xlsx or .json) with the columns name and description.",
    )
    encoding = encoding_field()


@project_page(Role.LEAD)
def labels(request: Request, project: Project) -> HttpResponse:
    form = LabelListForm(**posted(request))
    if form.is_valid():
        with refusals_in(form):
            result = import_labels(project, request.user, **form.cleaned_data)
            for outcome, names in (
                ("Added", result.added),
                ("Given a description", result.described),
                ("Already here, and left unchanged", result.unchanged),
            ):
                if names:
                    messages.success(request, f"{outcome}: {listed(names)}.")
            # Without a fragment of its own, the browser would keep the form's and hide the message.
            return redirect(f"{request.path}#top")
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
