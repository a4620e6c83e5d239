"""Making batches and watching them."""

from django import forms
from django.db.models import Sum
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from annotation_platform.crowd.batches import create_batch, delete_draft, move_batch
from annotation_platform.crowd.hit_content import preview_content
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.progress import batch_progress
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.agreement import agreement_summary
from annotation_platform.web.forms import text_area
from annotation_platform.web.pages import (
    Request,
    page_of,
    posted,
    project_page,
    public_url,
    refusals_in,
)
from annotation_platform.web.selection import SelectionForm
from annotation_platform.web.work import render_hit


class BatchForm(forms.ModelForm):
    class Meta:
        model = Batch
        fields = [
            "name",
            "instructions",
            "answers_wanted",
            "listings_per_hit",
            "minutes_allowed",
            "max_hits_per_annotator",
        ]
        widgets = {"instructions": text_area(6)}


@project_page(Role.REVIEWER)
def batches(request: Request, project: Project) -> HttpResponse:
    rows = project.batches.select_related("agreement").defer(
        "agreement__pairs", "agreement__disputed"
    )
    rows = rows.annotate(wanted=Sum("entries__wanted"), answered=Sum("entries__answered"))
    return render(request, "batches/list.html", {"page": page_of(request, rows.order_by("-id"))})


@project_page(Role.LEAD)
def new_batch(request: Request, project: Project) -> HttpResponse:
    last = project.batches.exclude(state=Batch.State.IMPORTED).first()
    initial = forms.model_to_dict(last, BatchForm.Meta.fields, ["name"]) if last else {}
    form = BatchForm(**posted(request), initial=initial)
    selection = SelectionForm(project, request.GET, **posted(request))
    if form.is_valid() and selection.is_valid():
        with refusals_in(form):
            batch = create_batch(project, request.user, selection.selection(), **form.cleaned_data)
            return redirect("batch", project.pk, batch.pk)
    return render(request, "batches/new.html", {"form": form, "selection": selection})


@project_page(Role.REVIEWER)
def batch_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    progress = batch_progress(batch)
    context = {"batch": batch, "progress": progress, **agreement_summary(batch)}
    # The page polls with what it shows, and is left alone while that is still true.
    context["shown"] = f"{batch.revision}-{progress.leased}-{context['measured_revision']}-" + (
        "-".join(map(str, progress.assignments.values()))
    )
    if request.htmx:
        unchanged = request.GET.get("shown") == context["shown"]
        return (
            HttpResponse(status=204) if unchanged else render(request, "batches/live.html", context)
        )
    context["link"] = public_url(request, "work-link", token=batch.token)
    return render(request, "batches/detail.html", context)


@project_page(Role.LEAD)
@require_POST
def change_state(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    with refusals_in(request):
        if "delete" in request.POST:
            delete_draft(batch, request.user)
            return redirect("batches", project.pk)
        move_batch(batch, request.user, request.POST.get("state", ""))
    return redirect("batch", project.pk, pk)


@csrf_exempt  # a POST stores nothing
@project_page(Role.REVIEWER)
def preview(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    if request.method == "POST":
        return JsonResponse({"detail": "This is a preview, so nothing is stored."}, status=409)
    return render_hit(request, batch, preview_content(batch), preview=True)


urlpatterns = [
    path("batches/", batches, name="batches"),
    path("batches/new/", new_batch, name="batch-new"),
    path("batches/<int:pk>/", batch_detail, name="batch"),
    path("batches/<int:pk>/state/", change_state, name="batch-state"),
    path("batches/<int:pk>/preview/", preview, name="batch-preview"),
]
