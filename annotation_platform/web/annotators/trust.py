"""Choosing a minimum accuracy, and seeing whom a batch has stopped."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.crowd.annotators.trust import try_minimum
from annotation_platform.crowd.batches.lifecycle import changeable_fields, update_batch
from annotation_platform.projects.models import Project, Role
from annotation_platform.spans.annotators.accuracy import STRICT_MIN_ACCURACY
from annotation_platform.web.common.pages import (
    Request,
    page_of,
    project_page,
    refusals_in,
    seen_in,
)


class MinimumForm(forms.Form):
    minimum = forms.FloatField(min_value=0, max_value=1)


@project_page(Role.REVIEWER)
def trust(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    form = MinimumForm(request.GET)
    trial = try_minimum(
        project, form.cleaned_data["minimum"] if form.is_valid() else batch.min_accuracy
    )
    context = {
        "batch": batch,
        "trial": trial,
        "strict": STRICT_MIN_ACCURACY,
        "excluded": sum(verdict.excluded for verdict in trial.verdicts),
        "page": page_of(request, trial.verdicts),
        "stopped": batch.standings.filter(trusted=False).select_related(
            "annotator__identity", "decided_by"
        ),
        "standings": {row.annotator_id: row for row in batch.standings.all()},
        "can_change": "min_accuracy" in changeable_fields(batch),
    }
    return render(request, "annotators/trust.html", context)


@project_page(Role.LEAD)
@require_POST
def set_minimum(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    form = MinimumForm(request.POST)
    if form.is_valid():
        with refusals_in(request):
            update_batch(
                batch,
                request.user,
                min_accuracy=form.cleaned_data["minimum"],
                seen=seen_in(request),
            )
    return redirect("batch-trust", project.pk, pk)


urlpatterns = [
    path("batches/<int:pk>/trust/", trust, name="batch-trust"),
    path("batches/<int:pk>/trust/minimum/", set_minimum, name="batch-minimum"),
]
