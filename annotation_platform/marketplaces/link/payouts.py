"""Files of what the project owes at its own link. Each payment is in exactly one of them."""

import csv
import io
from decimal import Decimal

from django.db import transaction
from django.db.models import Max, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation_platform.crowd.annotators.identities import annotator_names
from annotation_platform.crowd.models import ZERO, LedgerEntry
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.currencies import with_decimals
from annotation_platform.marketplaces.models import Payout
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User
from annotation_platform.spans.formats.tables.spreadsheet_text import as_text

_Kind = LedgerEntry.Kind
_COLUMNS = ["annotator", "name", "reference", "rewards", "bonuses", "total", "currency"]


def payment_reference(annotator_id: int) -> str:
    """A code shown only to this annotator, with which someone without a name can claim pay."""
    signed = salted_hmac("payment reference", str(annotator_id), algorithm="sha256")
    return f"R{signed.hexdigest()[:10].upper()}"


def owed(project: Project) -> Decimal:
    return payments_due(project).aggregate(sum=Sum("paid"))["sum"] or ZERO


def payments_due(project: Project) -> QuerySet[LedgerEntry]:
    """The payments that are in no payout yet."""
    return _payments(project, _paid_out_to(project))


def payments_not_downloaded(project: Project) -> QuerySet[LedgerEntry]:
    """The payments that are in no payout yet, or in one that nobody has downloaded."""
    unfetched = project.payouts.filter(downloaded_at=None).values_list("after_entry", "last_entry")
    waiting = Q(pk__gt=_paid_out_to(project))
    for after, last in unfetched:
        waiting |= Q(pk__gt=after, pk__lte=last)
    return _payments(project, 0).filter(waiting)


@transaction.atomic
def make_payout(project: Project, actor: User) -> Payout:
    # Under the lock, no entry with a lower id is still to be committed.
    currency = ledger.lock_budget(project.pk).currency
    if ledger.is_frozen():
        raise Refusal(ledger.FROZEN)
    after = _paid_out_to(project)
    due = _payments(project, after).aggregate(last_entry=Max("pk"), total=Sum("paid"))
    if not due["total"]:
        raise Refusal("Every payment that is due is already in a payout file.")
    payout = project.payouts.create(after_entry=after, created_by=actor, **due)
    total = str(with_decimals(payout.total, currency))
    audit.record(project, actor, "payout made", payout=payout.pk, total=total)
    return payout


def download_payout(payout: Payout, actor: User) -> str:
    file = payout_csv(payout)
    if payout.downloaded_at:
        return file
    with transaction.atomic():
        first_time = Payout.objects.filter(pk=payout.pk, downloaded_at=None)
        if first_time.update(downloaded_at=timezone.now()):
            audit.record(payout.project, actor, "payout downloaded", payout=payout.pk)
    return file


def payout_csv(payout: Payout) -> str:
    """The payout as CSV, with one row for each annotator."""
    entries = _payments(payout.project, payout.after_entry).filter(pk__lte=payout.last_entry)
    sums = entries.values_list("assignment__annotator", "currency").annotate(
        rewards=Sum("paid", filter=Q(kind=_Kind.REWARD)), total=Sum("paid")
    )
    names, file = annotator_names(payout.project), io.StringIO()
    file.write("\ufeff")  # without it, Excel garbles the names
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for pk, currency, rewards, total in sums.order_by("assignment__annotator"):
        parts = [rewards or ZERO, total - (rewards or ZERO), total]
        amounts = [with_decimals(part, currency) for part in parts]
        name = ";".join(map(as_text, names[pk].split(";")))  # some spreadsheets split there
        writer.writerow([pk, name, payment_reference(pk), *amounts, currency])
    return file.getvalue()


def _paid_out_to(project: Project) -> int:
    return project.payouts.values_list("last_entry", flat=True).first() or 0


def _payments(project: Project, after: int) -> QuerySet[LedgerEntry]:
    at_link = project.ledger.filter(real=True, batch__marketplace="link")
    return at_link.filter(pk__gt=after, kind__in=[_Kind.REWARD, _Kind.BONUS])
