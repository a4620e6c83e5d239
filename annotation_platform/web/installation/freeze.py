"""The operator's page after a restore."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation_platform.installation.freeze import freeze_state, lift_freeze, reconcile_again
from annotation_platform.web.common.pages import Request, refusals_in


def freeze(request: Request) -> HttpResponse:
    if request.method != "POST":
        return render(request, "installation/freeze.html", {"freeze": freeze_state(request.user)})
    with refusals_in(request):
        if "lift" in request.POST:
            lift_freeze(request.user, accept_differences="accept_differences" in request.POST)
            messages.success(request, "The freeze is lifted.")
        else:
            reconcile_again(request.user)
    return redirect("freeze")


urlpatterns = [path("spending/freeze/", freeze, name="freeze")]
