"""Browsing and searching listings."""

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from annotation_platform.corpus.search import search_listings
from annotation_platform.crowd.models import Answer
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.aligned import aligned_answers, label_colors
from annotation_platform.web.pages import Request, page_of, project_page, refusals_in


@project_page(Role.REVIEWER)
def listings(request: Request, project: Project) -> HttpResponse:
    query, found = request.GET.get("q", ""), project.listings.none()
    with refusals_in(request):
        found = search_listings(project.listings.all(), query)
    answers = Answer.objects.counted().filter(listing=OuterRef("pk")).order_by().values("listing")
    rows = found.defer("text", "metadata").annotate(
        opening=Left("text", 200), answered=Subquery(answers.annotate(n=Count("pk")).values("n"))
    )
    return render(request, "listings/list.html", {"page": page_of(request, rows), "query": query})


@project_page(Role.REVIEWER)
def listing_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    listing = get_object_or_404(project.listings.select_related("source"), pk=pk)
    answers = list(listing.answers.select_related("annotator__identity", "batch"))
    aligned = aligned_answers(listing, answers, label_colors(project))
    return render(request, "listings/detail.html", {"listing": listing, "aligned": aligned})


urlpatterns = [
    path("listings/", listings, name="listings"),
    path("listings/<int:pk>/", listing_detail, name="listing"),
]
