"""The methods of aggregation, side by side on the reviewed listings."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.projects.models import Project, Role
from annotation_platform.review.comparison import (
    comparison_state,
    scorable_reviews,
    start_comparison,
)
from annotation_platform.spans.measures.comparison import FOLDS
from annotation_platform.web.common.pages import (
    Request,
    progress_or_refresh,
    project_page,
    refusals_in,
)


@project_page(Role.REVIEWER)
def comparison(request: Request, project: Project, pk: int) -> HttpResponse:
    consensus = get_object_or_404(project.consensuses, pk=pk)
    state = comparison_state(consensus)
    context: dict[str, Any] = {"consensus": consensus, "folds": FOLDS, **vars(state)}
    if request.htmx:
        return progress_or_refresh(request, state.job)
    context["has_reviews"] = scorable_reviews(consensus).exists()
    if state.comparison:
        scoring = "alternatives" if request.GET.get("scoring") == "alternatives" else "exact"
        rows = state.comparison.figures[scoring]
        wanted = request.GET.get("method", consensus.method)
        chosen = next((row for row in rows if row["method"] == wanted), rows[0])
        context |= {"scoring": scoring, "rows": rows, "chosen": chosen}
    return render(request, "consensus/comparison.html", context)


@project_page(Role.LEAD)
@require_POST
def compare(request: Request, project: Project, pk: int) -> HttpResponse:
    consensus = get_object_or_404(project.consensuses, pk=pk)
    with refusals_in(request):
        start_comparison(consensus, request.user)
    return redirect("consensus-comparison", project.pk, pk)


urlpatterns = [
    path("consensus/<int:pk>/comparison/", comparison, name="consensus-comparison"),
    path("consensus/<int:pk>/compare/", compare, name="consensus-compare"),
]
