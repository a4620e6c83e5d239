"""A HIT's open places. Each holds a slot of its listings, and the money for one assignment."""

from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd.models import Hit
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.work import leases, slots
from annotation_platform.db.locks import locked
from annotation_platform.marketplaces.models import MturkHit


def reserve_places(row: MturkHit, places: int) -> None:
    ledger.reserve(row.hit.batch, ledger.subject_of(row.hit), places * row.cost)


def hold_places(row: MturkHit, places: int) -> None:
    """Hold places, and their money, on a HIT. The caller's transaction has locked the row."""
    slots.lock_slots(row.hit)
    reserve_places(row, places)
    leases.set_places(row.hit, places)


@transaction.atomic
def release_places(row: MturkHit) -> None:
    """Free the places that nobody can take or submit, unless the HIT changed since it was read."""
    fresh = locked(row)
    is_same = (fresh.places, fresh.ends_at) == (row.places, row.ends_at)
    if is_same and fresh.places_confirmed and fresh.end_confirmed and fresh.hit.open_places:
        hold_places(fresh, 0)
        MturkHit.objects.filter(pk=row.pk).update(released_at=timezone.now())


@transaction.atomic
def discard_if_unsent(row: MturkHit) -> None:
    row = locked(row)
    if row.sent_at is None:
        hold_places(row, 0)
        Hit.objects.filter(pk=row.hit_id).delete()
