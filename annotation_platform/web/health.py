"""For a container's health check or a monitor: the site answers, and so does its database."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.urls import path


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return HttpResponse("The database is out of reach.", "text/plain", 503)
    return HttpResponse("OK", "text/plain")


urlpatterns = [path("health/", health, name="health")]
