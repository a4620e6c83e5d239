from django.urls import include, path

from annotation_platform.web import (
    accounts,
    agreement,
    annotators,
    assignments,
    batches,
    consensus,
    feedback,
    gold,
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
    consensus,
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
