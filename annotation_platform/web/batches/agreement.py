"""A batch's agreement, in short and in detail."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from annotation_platform.consensus import agreement
from annotation_platform.consensus.models import AgreementReport
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.annotators.identities import annotator_names
from annotation_platform.crowd.models import Batch
from annotation_platform.projects.jobs import jobs_on
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.common.pages import Request, page_of, project_page

LEVELS = {"character": "Character-wise", "token": "Token-wise", "span": "Span-wise"}
_DISPUTES_SHOWN = 10


def agreement_summary(batch: Batch) -> dict[str, Any]:
    report = AgreementReport.objects.filter(batch=batch).defer("pairs").first()
    disputed = report.disputed[:_DISPUTES_SHOWN] if report else []
    listings = Listing.objects.in_bulk([int(row["document"]) for row in disputed])
    return {
        "report": report,
        "measured_revision": report.revision if report else 0,
        "agreement_job": jobs_on(agreement.JOB, batch.pk).first(),
        "levels": LEVELS,
        "disputed": [row | {"listing": listings[int(row["document"])]} for row in disputed],
    }


@project_page(Role.REVIEWER)
def agreement_detail(request: Request, project: Project, pk: int) -> HttpResponse:
    batch = get_object_or_404(project.batches, pk=pk)
    report = AgreementReport.objects.filter(batch=batch).first()
    by_pair = request.GET.get("by") == "pair"
    names = annotator_names(project)
    if report is None:
        rows = []
    elif by_pair:
        rows = report.pairs
    else:
        rows = [row | {"annotators": [key]} for key, row in report.figures["annotators"].items()]
        rows.sort(key=lambda row: -row["documents"])
    page = page_of(request, rows)
    named = [row | {"names": [names[int(key)] for key in row["annotators"]]} for row in page]
    context = {"batch": batch, "page": page, "rows": named, "by_pair": by_pair, "levels": LEVELS}
    context["most_pairs"] = agreement.MOST_PAIRS
    return render(request, "batches/agreement.html", context)


urlpatterns = [path("batches/<int:pk>/agreement/", agreement_detail, name="batch-agreement")]
