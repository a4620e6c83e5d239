"""Starting a run, watching it, and its scores, card and download."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.projects.models import Project, Role
from annotation_platform.training import card, runs
from annotation_platform.training.download import export_model
from annotation_platform.training.models import Run
from annotation_platform.training.queueing import encoder_obstacle
from annotation_platform.web.common.pages import (
    Request,
    answer_poll,
    chosen_row,
    page_of,
    posted,
    project_page,
    refusals_in,
)
from annotation_platform.web.training import charts
from annotation_platform.web.training.form import RunForm, initial_like


def trained_run(project: Project, pk: int) -> Run:
    return get_object_or_404(project.runs.exclude(finished_at=None), pk=pk)


@project_page(Role.REVIEWER)
def table(request: Request, project: Project) -> HttpResponse:
    rows = project.runs.select_related("job", "release").defer("release__card", "checkpoint")
    page = page_of(request, rows)
    context = {
        "page": page,
        "is_live": any(run.is_active for run in page),
        "obstacle": encoder_obstacle(),
    }
    return render(request, "training/table.html" if request.htmx else "training/list.html", context)


@project_page(Role.LEAD)
def new_run(request: Request, project: Project) -> HttpResponse:
    like = chosen_row(project.runs.all(), request.GET.get("like", ""))
    initial = initial_like(like) if like else {"release": request.GET.get("release")}
    form = RunForm(project, initial=initial, **posted(request))
    if form.is_valid():
        with refusals_in(form):
            run = runs.start_run(form.cleaned_data["release"], request.user, **form.arguments())
            return redirect("run", project.pk, run.pk)
    return render(request, "training/new.html", {"form": form, "obstacle": encoder_obstacle()})


@project_page(Role.REVIEWER)
def run_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    run = get_object_or_404(project.runs.select_related("job", "release"), pk=pk)
    context: dict[str, Any] = {"run": run, "charts": charts.training_charts(run)}
    if run.is_active and run.uses_encoder:
        context["obstacle"] = encoder_obstacle()
    if request.htmx:
        return answer_poll(request, "training/live.html", context, is_under_way=run.is_active)
    if run.record:
        splits = [split for split in ("test", "dev") if run.record[split]]
        context |= {
            "scores": [(split, card.score_rows(run.record[split])) for split in splits],
            "headline": (splits[0], run.record[splits[0]]),
            "cautions": card.cautions(run),
            "curve": charts.learning_curve(run),
        }
    return render(request, "training/detail.html", context)


@project_page(Role.REVIEWER)
def model_card(request: Request, project: Project, pk: int) -> HttpResponse:
    run = trained_run(project, pk)
    return render(request, "training/card.html", {"run": run, "card": card.model_card(run)})


@project_page(Role.REVIEWER)
def download(request: Request, project: Project, pk: int) -> HttpResponseBase:
    run = get_object_or_404(project.runs, pk=pk)
    with refusals_in(request):
        export = export_model(run)
        return StreamingHttpResponse(export.chunks, headers=export.headers)
    return redirect("run", project.pk, pk)


@project_page(Role.LEAD)
@require_POST
def resume(request: Request, project: Project, pk: int) -> HttpResponse:
    with refusals_in(request):
        runs.resume_run(get_object_or_404(project.runs, pk=pk), request.user)
    return redirect("run", project.pk, pk)


@project_page(Role.LEAD)
@require_POST
def delete(request: Request, project: Project, pk: int) -> HttpResponse:
    with refusals_in(request):
        runs.delete_run(get_object_or_404(project.runs, pk=pk), request.user)
    return redirect("runs", project.pk)


urlpatterns = [
    path("models/", table, name="runs"),
    path("models/new/", new_run, name="run-new"),
    path("models/<int:pk>/", run_detail, name="run"),
    path("models/<int:pk>/card/", model_card, name="run-card"),
    path("models/<int:pk>/download/", download, name="run-download"),
    path("models/<int:pk>/resume/", resume, name="run-resume"),
    path("models/<int:pk>/delete/", delete, name="run-delete"),
]
