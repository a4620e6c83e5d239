"""Approving and rejecting assignments."""

from collections import defaultdict

from django.contrib import messages
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.crowd.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.models import Assignment
from annotation_platform.crowd.submissions import hit_listings
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.aligned import AlignedAnswers, aligned_answers, label_colors
from annotation_platform.web.pages import Request, page_of, project_page, refusals_in


@project_page(Role.REVIEWER)
def assignments(request: Request, project: Project) -> HttpResponse:
    state = request.GET.get("state", Assignment.State.SUBMITTED)
    rows = Assignment.objects.filter(batch__project=project)
    if state in Assignment.State.values:
        rows = rows.filter(state=state)
    batch = None
    if (batch_id := request.GET.get("batch", "")).isdecimal():
        batch = get_object_or_404(project.batches, pk=int(batch_id))
        rows = rows.filter(batch=batch)
    rows = rows.select_related("annotator__identity", "batch")
    page = page_of(request, rows.annotate(seconds=Sum("answers__seconds")).order_by("id"))
    context = {"page": page, "state": state, "batch": batch, "states": Assignment.State.choices}
    return render(request, "assignments/list.html", context)


@project_page(Role.REVIEWER)
def assignment_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    ours = Assignment.objects.filter(batch__project=project)
    assignment = get_object_or_404(ours.select_related("annotator__identity", "batch"), pk=pk)
    if request.method == "POST":
        with refusals_in(request):
            return _decide(request, assignment)
    context = {"assignment": assignment, "listings": _beside_the_others(assignment)}
    return render(request, "assignments/detail.html", context)


def _decide(request: Request, assignment: Assignment) -> HttpResponse:
    if request.POST.get("decision") == "approve":
        decided = approve_assignment(assignment, request.user)
    else:
        decided = reject_assignment(assignment, request.user, reason=request.POST.get("reason", ""))
    messages.success(request, f"{decided} is {decided.state}.")
    batch = assignment.batch
    waiting = batch.assignments.filter(state=Assignment.State.SUBMITTED)
    if following := waiting.filter(pk__gt=assignment.pk).first() or waiting.first():
        return redirect("assignment", batch.project_id, following.pk)
    return redirect("batch", batch.project_id, batch.pk)


def _beside_the_others(assignment: Assignment) -> list[AlignedAnswers]:
    """Each listing of the HIT with the batch's answers to it, this assignment's first."""
    listings = hit_listings(assignment.hit)
    answers = assignment.batch.answers.filter(listing__in=listings)
    by_listing = defaultdict(list)
    for answer in sorted(
        answers.select_related("annotator__identity"),
        key=lambda answer: answer.assignment_id != assignment.pk,
    ):
        by_listing[answer.listing_id].append(answer)
    colors = label_colors(assignment.batch.project)
    return [aligned_answers(listing, by_listing[listing.pk], colors) for listing in listings]


urlpatterns = [
    path("assignments/", assignments, name="assignments"),
    path("assignments/<int:pk>/", assignment_detail, name="assignment"),
]
