from csp.decorators import csp_update
from django.urls import include, path, re_path, register_converter
from django.urls.converters import IntConverter
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from annotation_platform.api.annotators import pools, trust
from annotation_platform.api.annotators import routes as annotators
from annotation_platform.api.approval import assignments
from annotation_platform.api.batches import agreement, answers, verifying
from annotation_platform.api.batches import routes as batches
from annotation_platform.api.common.errors import no_such_route
from annotation_platform.api.consensus import comparison
from annotation_platform.api.consensus import routes as consensus
from annotation_platform.api.corpus import cleaning, imports, listings
from annotation_platform.api.gold import contests as gold_contests
from annotation_platform.api.gold import routes as gold
from annotation_platform.api.guidelines import disputes, labels, revisions
from annotation_platform.api.guidelines import routes as guidelines
from annotation_platform.api.installation import freeze
from annotation_platform.api.machines import pre_annotation
from annotation_platform.api.machines import routes as machines
from annotation_platform.api.marketplaces import mturk, own_link, prolific, rehearsal
from annotation_platform.api.money import budgets, hourly_pay, payments, publishing
from annotation_platform.api.projects import audit_log as audit
from annotation_platform.api.projects import jobs, members
from annotation_platform.api.projects import routes as projects
from annotation_platform.api.releases import exports as release_exports
from annotation_platform.api.releases import listings as release_listings
from annotation_platform.api.releases import routes as releases
from annotation_platform.api.review import audits as review_audits
from annotation_platform.api.review import consistency, label_studio, reviews
from annotation_platform.api.review import effort as review_effort
from annotation_platform.api.review import queue as review_queue
from annotation_platform.api.training import corpora as training_corpora
from annotation_platform.api.training import runs
from annotation_platform.api.training import uses as run_uses
from annotation_platform.api.work import routes as work


class RowId(IntConverter):
    regex = "[0-9]{1,18}"  # a longer number overflows the database's integers


register_converter(RowId, "row_id")

_IN_PROJECT = [
    ("agreement", "batches", agreement.AgreementViewSet),
    ("annotator", "annotators", annotators.AnnotatorViewSet),
    ("answer", "answers", answers.AnswerViewSet),
    ("assignment", "assignments", assignments.AssignmentViewSet),
    ("audit", "audit-log", audit.AuditLogViewSet),
    ("batch", "batches", batches.BatchViewSet),
    ("publishing", "batches", publishing.PublishingViewSet),
    ("sync", "batches", payments.SyncViewSet),
    ("payment", "assignments", payments.PaymentViewSet),
    ("order", "orders", payments.OrderViewSet),
    ("money", "money", budgets.BudgetViewSet),
    ("hourly-pay", "money", hourly_pay.HourlyPayViewSet),
    ("ledger", "ledger", budgets.LedgerViewSet),
    ("payout", "payouts", own_link.PayoutViewSet),
    ("work-invitation", "work-invitations", own_link.WorkInvitationViewSet),
    ("bulk-decision", "bulk-decisions", assignments.BulkDecisionViewSet),
    ("cleaning", "cleanings", cleaning.CleaningViewSet),
    ("comparison", "consensus", comparison.ComparisonViewSet),
    ("consensus", "consensus", consensus.ConsensusViewSet),
    ("gold", "gold", gold.GoldViewSet),
    ("gold-contest", "contests", gold_contests.ContestViewSet),
    ("dispute", "batches", disputes.DisputeViewSet),
    ("guideline", "guidelines", guidelines.GuidelineViewSet),
    ("draft", "guidelines", guidelines.GuidelineDraftViewSet),
    ("revision", "guidelines", revisions.RevisionViewSet),
    ("import", "imports", imports.ImportViewSet),
    ("invitation", "invitations", members.InvitationViewSet),
    ("job", "jobs", jobs.JobViewSet),
    ("label", "labels", labels.LabelViewSet),
    ("listing", "listings", listings.ListingViewSet),
    ("machine", "machines", machines.MachineViewSet),
    ("verifying", "batches", verifying.VerifyingViewSet),
    ("pre-annotation", "batches", pre_annotation.PreAnnotationViewSet),
    ("member", "members", members.MemberViewSet),
    ("review", "reviews", reviews.ReviewViewSet),
    ("review-queue", "review-queue", review_queue.ReviewQueueViewSet),
    ("consistency", "consistency", consistency.ConsistencyViewSet),
    ("bulk-fix", "bulk-fixes", consistency.BulkFixViewSet),
    ("trust", "batches", trust.TrustViewSet),
    ("studio", "label-studio", label_studio.StudioViewSet),
    ("studio-task", "label-studio-tasks", label_studio.StudioTaskViewSet),
    ("review-audit", "audits", review_audits.AuditViewSet),
    ("effort", "reviews", review_effort.EffortViewSet),
    ("expert", "annotators", review_effort.ExpertScoreViewSet),
    ("rehearsal", "batches", rehearsal.RehearsalViewSet),
    ("mturk", "batches", mturk.MturkViewSet),
    ("prolific", "batches", prolific.ProlificViewSet),
    ("pool", "pools", pools.PoolViewSet),
    ("release", "releases", releases.ReleaseViewSet),
    ("release-file", "releases", release_exports.ReleaseExportViewSet),
    ("release-listing", "release-listings", release_listings.ReleaseListingViewSet),
    ("run", "runs", runs.RunViewSet),
    ("run-use", "runs", run_uses.RunUseViewSet),
    ("prediction", "predictions", run_uses.PredictionViewSet),
    ("corpus", "corpora", training_corpora.CorpusViewSet),
    ("work-link", "work-links", batches.WorkLinkViewSet),
]

_router = SimpleRouter(use_regex_path=False)
_router.register("projects", projects.ProjectsViewSet, "projects")
_router.register("projects", projects.ProjectViewSet, "project")
_router.register("spending", budgets.SpendingViewSet, "spending")
_router.register("freeze", freeze.FreezeViewSet, "freeze")
for _name, _prefix, _views in _IN_PROJECT:
    _router.register(f"projects/<row_id:project_id>/{_prefix}", _views, _name)

_WITHOUT_ACCOUNT = [
    ("get", "work", "terms"),
    ("post", "work", "claim"),
    ("post", "assignments", "submit"),
    ("post", "assignments", "contest"),
]
_v1 = [
    *(  # routes are tried in order, and a crowd calls these the most
        path(f"{prefix}/<slug:token>/{name}/", work.WorkViewSet.as_view({method: name}), name=name)
        for method, prefix, name in _WITHOUT_ACCOUNT
    ),
    *_router.urls,
]

_docs = SpectacularSwaggerSplitView.as_view(url_name="api-schema")
_with_inline_styles = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})

urlpatterns = [
    path("v1/", include((_v1, "api"))),
    re_path(r"^v1/", no_such_route),
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs/", _with_inline_styles(_docs), name="api-docs"),
]
