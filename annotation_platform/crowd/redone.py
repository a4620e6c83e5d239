"""Stopping a batch that keeps paying for work that it does not use."""

from django.db.models import Q

from annotation_platform.crowd.models import Batch, HitListing
from annotation_platform.projects import audit


def redone_answers(batch: Batch) -> int:
    """Those that left their slot to someone else, and those that never came in readable."""
    unused = Q(rejected=True) | Q(untrusted=True) | Q(repeat=True)
    malformed = batch.assignments.exclude(malformed="")
    unread = HitListing.objects.filter(hit__assignments__in=malformed, gold=None)
    # On Prolific, someone can claim the reward without ever having opened a HIT.
    unopened = malformed.filter(hit__entries=None).count() * batch.listings_per_hit
    return batch.answers.filter(unused, gold=None).count() + unread.count() + unopened


def pause_if_too_much_is_redone(batch: Batch) -> None:
    """Call it last in a transaction that withdrew answers."""
    still_open = Batch.objects.filter(pk=batch.pk, state=Batch.State.OPEN)
    if (accepted := still_open.values_list("redone_accepted", flat=True).first()) is None:
        return
    redone, wanted = redone_answers(batch) - accepted, batch.entries.count() * batch.answers_wanted
    # One annotator's single HIT says nothing about a batch, however small the batch is.
    if redone > max(batch.max_redone_share * wanted, batch.listings_per_hit):
        reason = f"{redone:,} answers had to be redone, in a batch that wants {wanted:,}."
        if still_open.update(state=Batch.State.PAUSED, pause_reason=reason):
            audit.record(batch.project, None, "batch paused", batch=batch.pk, reason=reason)
