"""Turn what operations raise into responses: 400 for bad input, 409 for a refusal."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.core.exceptions import ValidationError as ModelValidationError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.fingerprints import Outdated
from annotation_platform.spans.errors import InputError


class Conflict(exceptions.APIException):
    status_code = status.HTTP_409_CONFLICT


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    return exception_handler(_as_api_error(error), context)


def _as_api_error(error: Exception) -> Exception:
    if isinstance(error, Outdated):
        return Conflict({"detail": str(error), "fingerprint": error.fingerprint})
    if isinstance(error, Refusal):
        return Conflict(str(error))
    if isinstance(error, InputError):
        return exceptions.ParseError(str(error))
    if isinstance(error, RequestDataTooBig):
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 10**6
        return exceptions.ParseError(f"The body is larger than {most} MB.")
    if isinstance(error, ModelValidationError):
        if hasattr(error, "error_dict"):
            return exceptions.ValidationError(error.message_dict)
        return exceptions.ParseError(" ".join(error.messages))
    return error


@login_not_required
@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    """Answer 404. A redirect to the path with a slash would make clients retry with a GET."""
    hint = "" if request.path.endswith("/") else " Every route ends with a slash."
    return JsonResponse({"detail": f"There is no such route.{hint}"}, status=404)
