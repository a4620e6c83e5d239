"""Making a verify batch, and reading what its crowd chose."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from annotation_platform.consensus.verified import VALID_FROM, score_entries, stored_verifiers
from annotation_platform.crowd.batches.candidates import Verifying
from annotation_platform.crowd.batches.lifecycle import create_batch
from annotation_platform.crowd.kinds.verify import Verify
from annotation_platform.crowd.models import Batch, Machine
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.batches.crowd_form import CrowdForm
from annotation_platform.web.batches.forms import BatchForm
from annotation_platform.web.batches.selection import SelectionForm
from annotation_platform.web.common.pages import Request, page_of, posted, project_page, refusals_in

_ANSWERS_SUGGESTED = 5  # with no gold, only the other answers show up a spammer
_VERIFIERS_SHOWN = 20


class MachinesForm(forms.Form):
    machines = forms.ModelMultipleChoiceField(
        Machine.objects.none(), widget=forms.CheckboxSelectMultiple, label="Candidates from"
    )
    only_disputed = forms.BooleanField(
        required=False,
        label="Send only what the machines disagree on",
        help_text="What they all marked alike then enters the consensus unchecked.",
    )

    def __init__(self, project: Project, **kwargs: Any) -> None:
        machines = project.machines.filter(batch__revision__gt=0).select_related("job")
        super().__init__(initial={"machines": list(machines)}, **kwargs)
        self.fields["machines"].queryset = machines  # type: ignore[attr-defined]


@project_page(Role.LEAD)
def new_verify_batch(request: Request, project: Project) -> HttpResponse:
    initial = {"answers_wanted": _ANSWERS_SUGGESTED}
    draft = Batch(task="verify", **Verify.turned_off)
    form = BatchForm(project, instance=draft, initial=initial, **posted(request))
    machines = MachinesForm(project, **posted(request))
    selection = SelectionForm(project, request.GET, **posted(request))
    crowd = CrowdForm(project, **posted(request))
    if form.is_valid() and machines.is_valid() and selection.is_valid() and crowd.is_valid():
        with refusals_in(form):
            verify = Verifying(**machines.cleaned_data)
            batch = create_batch(
                project, request.user, selection.selection(), verify=verify, **form.cleaned_data
            )
            return crowd.go_on_with(request, batch)
    context = {"form": form, "machines": machines, "selection": selection, "crowd": crowd}
    return render(request, "batches/verify.html", context)


@project_page(Role.REVIEWER)
def candidates(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    page = page_of(request, batch.entries.select_related("listing"), 20)
    context: dict[str, Any] = {"batch": batch, "page": page, "valid_from": VALID_FROM}
    if batch.task_kind.has_candidates:
        verifiers = stored_verifiers(batch)
        shown = verifiers[:_VERIFIERS_SHOWN]
        annotators = project.annotators.select_related("identity")
        names = annotators.in_bulk([row["annotator"] for row in shown])
        context["verifiers"] = [row | {"name": names.get(row["annotator"])} for row in shown]
        context["verifier_count"] = len(verifiers)
        context["scored"] = score_entries(batch, list(page))
    return render(request, "batches/candidates.html", context)


urlpatterns = [
    path("batches/verify/", new_verify_batch, name="batch-verify"),
    path("batches/<int:pk>/candidates/", candidates, name="batch-candidates"),
]
