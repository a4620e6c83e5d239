"""The reply, on pages and in the API, to a busy database, a full disk or a race with a delete."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.urls import NoReverseMatch, ResolverMatch

from annotation_platform.crowd.models import Assignment, Batch, Erasure
from annotation_platform.db import faults
from annotation_platform.db.sqlite3.turns import serving_a_request
from annotation_platform.projects.models import Project

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 2
# What code raises when one query names a row that the next query does not find.
_SIGNS_OF_A_MISSING_ROW = (
    AttributeError,
    LookupError,
    NoReverseMatch,
    StopIteration,
    TypeError,
    ValueError,
)


class FaultsMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with serving_a_request():
            return self._get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        if fault := faults.fault_behind(error):
            return _reply(request, fault, error)
        route = request.resolver_match
        if route is None or not isinstance(error, _SIGNS_OF_A_MISSING_ROW):
            return None
        if _project_is_erased(route):
            return _reply(request, faults.GONE, error)
        if request.method != "GET":
            return None
        # Reading again is harmless, and tells a race from a bug: only a bug fails twice.
        logger.warning("%s is read a second time", route.view_name, exc_info=error)
        response: HttpResponseBase = route.func(request, *route.args, **route.kwargs)
        return response


def _project_is_erased(route: ResolverMatch) -> bool:
    projects = Project.objects.exclude(pk__in=Erasure.objects.values("project_number"))
    if "project_id" in route.kwargs:
        return not projects.filter(pk=route.kwargs["project_id"]).exists()
    is_annotators_link = "token" in route.kwargs and route.view_name.startswith(("api:", "work-"))
    return is_annotators_link and not (
        Batch.objects.filter(token=route.kwargs["token"], project__in=projects).exists()
        or Assignment.objects.filter(
            token=route.kwargs["token"], batch__project__in=projects
        ).exists()
    )


def _reply(request: HttpRequest, fault: faults.Fault, error: Exception) -> HttpResponse:
    is_race = fault in (faults.GONE, faults.CHANGED)
    if is_race:  # A bug can look like a race, so the operator sees where it was noticed.
        logger.error("%s: %s", fault.title, error, exc_info=error)
    else:
        logger.warning("%s: %s", fault.title, error)
    response: HttpResponse
    if request.path.startswith("/api/") or request.content_type == "application/json":
        response = JsonResponse({"detail": fault.text}, status=fault.status)
    else:  # rendered without the request, or the page would ask the database who is logged in
        context = {"fault": fault, "can_resend": request.method == "POST" and not is_race}
        response = HttpResponse(render_to_string("fault.html", context), status=fault.status)
    if fault == faults.BUSY:
        response["Retry-After"] = _RETRY_SECONDS
    return response
