from django.urls import include, path

from annotation_platform.web import (
    accounts,
    agreement,
    annotators,
    assignments,
    batches,
    cleaning,
    consensus,
    disputes,
    feedback,
    gold,
    guideline_drafts,
    guidelines,
    imports,
    labels,
    listings,
    members,
    pools,
    projects,
    trust,
    work,
)

_IN_PROJECT = [
    gold,
    trust,
    agreement,
    annotators,
    assignments,
    batches,
    cleaning,
    consensus,
    disputes,
    guideline_drafts,
    guidelines,
    imports,
    labels,
    listings,
    members,
    pools,
]

urlpatterns = [
    *accounts.urlpatterns,
    *projects.urlpatterns,
    *work.urlpatterns,
    *feedback.urlpatterns,
    *(path("projects/<int:project_id>/", include(module.urlpatterns)) for module in _IN_PROJECT),
]
