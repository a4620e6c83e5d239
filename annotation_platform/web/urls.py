from django.urls import include, path

from annotation_platform.web.annotators import pages as annotators
from annotation_platform.web.annotators import pools, trust
from annotation_platform.web.approval import assignments
from annotation_platform.web.batches import agreement, verifying
from annotation_platform.web.batches import pages as batches
from annotation_platform.web.consensus import comparison
from annotation_platform.web.consensus import pages as consensus
from annotation_platform.web.corpus import cleaning, imports, listings
from annotation_platform.web.gold import pages as gold
from annotation_platform.web.guidelines import disputes, labels
from annotation_platform.web.guidelines import drafts as guideline_drafts
from annotation_platform.web.guidelines import pages as guidelines
from annotation_platform.web.installation import freeze, health
from annotation_platform.web.machines import pages as machines
from annotation_platform.web.machines import pre_annotation
from annotation_platform.web.marketplaces import mturk, own_link, prolific, rehearsal
from annotation_platform.web.money import budgets, hourly_pay, payments, publishing
from annotation_platform.web.projects import accounts, erasure, jobs, members, password_resets
from annotation_platform.web.projects import pages as projects
from annotation_platform.web.releases import exports as release_exports
from annotation_platform.web.releases import listings as release_listings
from annotation_platform.web.releases import pages as releases
from annotation_platform.web.review import audits as review_audits
from annotation_platform.web.review import consistency, label_studio
from annotation_platform.web.review import effort as review_effort
from annotation_platform.web.review import pages as review
from annotation_platform.web.training import corpora as training_corpora
from annotation_platform.web.training import runs
from annotation_platform.web.training import uses as run_uses
from annotation_platform.web.work import feedback
from annotation_platform.web.work import pages as work

_IN_PROJECT = [
    comparison,
    rehearsal,
    runs,
    run_uses,
    training_corpora,
    releases,
    release_exports,
    release_listings,
    review_audits,
    review_effort,
    consistency,
    label_studio,
    review,
    gold,
    trust,
    agreement,
    annotators,
    assignments,
    batches,
    cleaning,
    consensus,
    disputes,
    erasure,
    guideline_drafts,
    guidelines,
    imports,
    jobs,
    labels,
    listings,
    machines,
    verifying,
    members,
    budgets,
    hourly_pay,
    own_link,
    payments,
    publishing,
    pools,
    pre_annotation,
]

urlpatterns = [
    *accounts.urlpatterns,
    *password_resets.urlpatterns,
    *freeze.urlpatterns,
    *health.urlpatterns,
    *projects.urlpatterns,
    *budgets.operator_urlpatterns,
    *erasure.operator_urlpatterns,
    *work.urlpatterns,
    *mturk.urlpatterns,
    *prolific.urlpatterns,
    *feedback.urlpatterns,
    *(path("projects/<int:project_id>/", include(module.urlpatterns)) for module in _IN_PROJECT),
]
