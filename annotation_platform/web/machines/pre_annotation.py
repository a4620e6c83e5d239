"""Choosing the machine whose spans a batch's annotators start from."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.crowd.batches.pre_annotations import pre_annotation_problem
from annotation_platform.crowd.gold.supply import gold_warning, usable_gold
from annotation_platform.crowd.models import Batch, Machine
from annotation_platform.machines.language_model.kind import LANGUAGE_MODEL
from annotation_platform.machines.pre_annotating import pre_annotate
from annotation_platform.machines.running import unseen_gold
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.common.pages import (
    Request,
    posted,
    progress_or_refresh,
    project_page,
    refusals_in,
)


class PreAnnotationForm(forms.Form):
    machine = forms.ModelChoiceField(
        Machine.objects.none(),
        required=False,
        label="Annotators start from",
        empty_label="Unmarked text",
    )

    def __init__(self, batch: Batch, **kwargs: Any) -> None:
        super().__init__(initial={"machine": batch.pre_annotator_id}, **kwargs)
        self.fields["machine"].queryset = batch.project.machines.all()  # type: ignore[attr-defined]


@project_page(Role.LEAD)
def pre_annotation(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    machine = batch.pre_annotator
    job = machine.job if machine else None
    if request.htmx:
        return progress_or_refresh(request, job)
    form = PreAnnotationForm(batch, **posted(request))
    if form.is_valid():
        with refusals_in(form):
            pre_annotate(batch, request.user, form.cleaned_data["machine"])
            return redirect("batch-pre-annotation", project.pk, pk)
    context: dict[str, Any] = {"batch": batch, "form": form, "machine": machine, "job": job}
    context["language_models"] = project.machines.filter(kind=LANGUAGE_MODEL.name)
    if machine:
        context["problem"] = pre_annotation_problem(batch)
        context["usable_gold"] = usable_gold(batch).count()
        context["all_gold"] = project.gold_questions.filter(active=True).count()
        context["gold_warning"] = gold_warning(batch)
        context["unseen_gold"] = unseen_gold(machine).count()
    return render(request, "machines/pre_annotation.html", context)


urlpatterns = [
    path("batches/<int:pk>/pre-annotation/", pre_annotation, name="batch-pre-annotation"),
]
