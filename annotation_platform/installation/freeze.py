"""A restored database does not know what was paid since its backup, so at first it pays nothing."""

from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery

from annotation_platform.crowd.models import Batch, Freeze, LedgerEntry
from annotation_platform.marketplaces.models import Order, Posting
from annotation_platform.marketplaces.orders import open_orders
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job, Project, User
from annotation_platform.workflows.syncing import RECONCILE_JOB, request_reconciling

_MAY_HAVE_GONE_OUT = "It was unfinished in the backup, and may have been sent since."
_NO_BOOKS = (
    "A language model's server cannot say what was spent since the backup. Look at its bill, and "
    "lower the project's cap by what the ledger lacks."
)


@dataclass(frozen=True)
class Books:
    """How one batch's ledger compares with its marketplace's books since the restore."""

    batch: Batch
    is_known: bool
    error: str
    differences: list[dict[str, str]]

    @property
    def agree(self) -> bool:
        return self.is_known and not self.error and not self.differences


@dataclass(frozen=True)
class FreezeState:
    since: datetime | None
    books: list[Books]

    @property
    def is_known(self) -> bool:
        return all(each.is_known for each in self.books)

    @property
    def agrees(self) -> bool:
        return all(each.agree for each in self.books)


def freeze_state(user: User) -> FreezeState:
    _require_operator(user)
    if (freeze := Freeze.objects.first()) is None:
        return FreezeState(None, [])
    newest = Job.objects.filter(kind=RECONCILE_JOB, subject_id=OuterRef("batch")).values("pk")[:1]
    postings = list(_postings().annotate(job_id=Subquery(newest)))
    jobs = Job.objects.filter(finished_at__gt=freeze.since).in_bulk([p.job_id for p in postings])
    books = [_books(each, jobs.get(each.job_id)) for each in postings]
    charged = LedgerEntry.objects.filter(batch=OuterRef("pk"))
    models = Batch.objects.filter(Exists(charged), machine__isnull=False).select_related("project")
    return FreezeState(freeze.since, books + [Books(each, True, _NO_BOOKS, []) for each in models])


def reconcile_again(user: User) -> None:
    _require_operator(user)
    start_reconciling(_current_freeze())


@transaction.atomic
def start_reconciling(freeze: Freeze) -> None:
    _stop_old_orders(freeze)
    for posting in _postings():
        request_reconciling(posting.batch)


@transaction.atomic
def lift_freeze(user: User, *, accept_differences: bool = False) -> None:
    state, freeze = freeze_state(user), _current_freeze()
    if not state.is_known:
        raise Refusal("Not every batch has been reconciled since the restore.")
    if not (state.agrees or accept_differences):
        raise Refusal("Some books differ or could not be read. Accept that, or reconcile again.")
    _stop_old_orders(freeze)
    accepted = [each.batch for each in state.books if not each.agree]
    for project in Project.objects.filter(budget__isnull=False):
        own = [batch.pk for batch in accepted if batch.project_id == project.pk]
        audit.record(project, user, "freeze lifted", batches_with_differences=own)
    Freeze.objects.all().delete()


def _stop_old_orders(freeze: Freeze) -> None:
    """Their record of having been sent may be lost, so each waits for a person."""
    old = open_orders().filter(created_at__lt=freeze.since)
    old.filter(assignment__batch__posting__in=_postings()).update(
        state=Order.State.UNKNOWN, error=_MAY_HAVE_GONE_OUT
    )


def _postings() -> QuerySet[Posting]:
    """Those whose real money somebody else moves."""
    live = Posting.objects.filter(batch__mode__in=Batch.REAL_MONEY_MODES).order_by("batch")
    remote = live.filter(batch__marketplace__in=Batch.REMOTE_MARKETPLACES)
    return remote.select_related("batch__project")


def _books(posting: Posting, job: Job | None) -> Books:
    if job is None or job.state == Job.State.CANCELLED:
        return Books(posting.batch, False, "", [])
    return Books(posting.batch, True, job.error, [] if job.error else posting.differences or [])


def _current_freeze() -> Freeze:
    if (freeze := Freeze.objects.first()) is None:
        raise Refusal("Spending is not frozen.")
    return freeze


def _require_operator(user: User) -> None:
    if not user.is_operator:
        raise PermissionDenied("Only the operator lifts the freeze after a restore.")
