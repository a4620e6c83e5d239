from django.urls import include, path

from annotation_platform.web import (
    accounts,
    agreement,
    assignments,
    batches,
    consensus,
    imports,
    labels,
    listings,
    members,
    projects,
    work,
)

_IN_PROJECT = [agreement, assignments, batches, consensus, imports, labels, listings, members]

urlpatterns = [
    *accounts.urlpatterns,
    *projects.urlpatterns,
    *work.urlpatterns,
    *(path("projects/<int:project_id>/", include(module.urlpatterns)) for module in _IN_PROJECT),
]
