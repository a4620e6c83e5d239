"""Phrases that the reviews treat in more than one way, and fixing them in bulk."""

from collections import Counter

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.projects.models import Project, Role
from annotation_platform.review.bulk_fixes import Choice, fix_in_bulk, undo_fix
from annotation_platform.review.consistency import Place, mixed_phrases, places_of
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text
from annotation_platform.web.common.aligned import label_colors
from annotation_platform.web.common.pages import Request, page_of, project_page, refusals_in
from annotation_platform.web.review.pages import row_id

_PLACES_A_PAGE = 200
_LATEST_FIXES = 10


@project_page(Role.REVIEWER)
def consistency(request: Request, project: Project) -> HttpResponse:
    phrase = request.GET.get("phrase", "").strip()
    if request.method == "POST":
        with refusals_in(request):
            _undo(request, project) if "undo" in request.POST else _fix(request, project, phrase)
        return redirect(request.get_full_path())
    fixes = project.bulk_fixes.select_related("made_by").defer("steps")
    context = {
        "colors": label_colors(project),
        "fixes": fixes[:_LATEST_FIXES],
        "has_older_fixes": fixes[_LATEST_FIXES:].exists(),
    }
    if "fixes" in request.GET:
        return render(request, "review/all_fixes.html", {"page": page_of(request, fixes)})
    if not phrase:
        phrases, is_current = mixed_phrases(project)
        found = {"page": page_of(request, phrases), "is_current": is_current}
        return render(request, "review/phrases.html", context | found)
    places: list[Place] = []
    with refusals_in(request):
        places = places_of(project, phrase)
    counts = Counter(place.label for place in places)
    places.sort(key=lambda place: (counts[place.label], place.label))  # the exceptions first
    found = {
        "phrase": phrase,
        "page": page_of(request, places, _PLACES_A_PAGE),
        "counts": dict(counts),
        "usual": next((label for label, _ in counts.most_common() if label), ""),
    }
    return render(request, "review/places.html", context | found)


def _fix(request: Request, project: Project, phrase: str) -> None:
    try:
        places = [Choice(*map(int, place.split())) for place in request.POST.getlist("place")]
    except (TypeError, ValueError):
        raise InputError("the chosen places could not be read") from None
    label = "" if "unmark" in request.POST else request.POST.get("label", "")
    label = check_text(label, "the label", 500)
    fix = fix_in_bulk(project, request.user, phrase=phrase, label=label, places=places)
    left = f" Edited meanwhile, and so left alone: {fix.outdated}." if fix.outdated else ""
    messages.success(request, f"Places changed: {fix.changed}.{left}")


def _undo(request: Request, project: Project) -> None:
    fix = get_object_or_404(project.bulk_fixes, pk=row_id(request.POST["undo"]))
    kept = undo_fix(fix, request.user).kept
    left = f" Places edited since, and so left alone: {kept}." if kept else ""
    messages.success(request, f"Undone.{left}")


urlpatterns = [path("review/consistency/", consistency, name="review-consistency")]
