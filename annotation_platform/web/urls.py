from django.urls import include, path

from annotation_platform.web import (
    accounts,
    agreement,
    assignments,
    batches,
    consensus,
    feedback,
    gold,
    imports,
    labels,
    listings,
    members,
    projects,
    trust,
    work,
)

_IN_PROJECT = [
    gold,
    trust,
    agreement,
    assignments,
    batches,
    consensus,
    imports,
    labels,
    listings,
    members,
]

urlpatterns = [
    *accounts.urlpatterns,
    *projects.urlpatterns,
    *work.urlpatterns,
    *feedback.urlpatterns,
    *(path("projects/<int:project_id>/", include(module.urlpatterns)) for module in _IN_PROJECT),
]
