"""For a container's health check or a monitor: the site reaches its database, and can save."""

import time
from functools import lru_cache

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.urls import path

from annotation_platform.db import faults

_SECONDS_BETWEEN_WRITES = 30


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    if faults.full_folders():
        return HttpResponse("The disk is full.", "text/plain", 503)
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return HttpResponse("The database is out of reach.", "text/plain", 503)
    if _postgresql_is_full(period=time.monotonic() // _SECONDS_BETWEEN_WRITES):
        return HttpResponse("The database's disk is full.", "text/plain", 503)
    return HttpResponse("OK", "text/plain")


@lru_cache(maxsize=1)
def _postgresql_is_full(period: float) -> bool:
    """Asked once in each period: the probe writes, and anyone can call this page."""
    return faults.postgresql_is_full()


urlpatterns = [path("health/", health, name="health")]
