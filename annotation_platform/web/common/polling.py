"""What a page that polls gets once it may no longer see what it asks for."""

from django.http import HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from annotation_platform.web.common.pages import Request


class PollingMiddleware(MiddlewareMixin):
    """htmx would follow a redirect and put the login form into the page, or poll on unseen."""

    def process_response(self, request: Request, response: HttpResponse) -> HttpResponse:
        if request.htmx and response.status_code in (302, 403, 404):
            return HttpResponseClientRefresh()
        return response
