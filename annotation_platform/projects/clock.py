"""Comparing a stored time with a clock that may since have been set back."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone


def within(field: str, interval: timedelta) -> Q:
    """A filter for rows whose `field` is less than `interval` before or after the present.

    A time further ahead was stored before the clock was set back. Taken for a recent one, it would
    stop periodic work until the clock had caught up.
    """
    now = timezone.now()
    return Q(**{f"{field}__gt": now - interval, f"{field}__lt": now + interval})
