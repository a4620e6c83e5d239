"""What an annotator sees at a batch's link. No account is needed."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotation_platform.crowd.hit_content import hit_content
from annotation_platform.crowd.models import Assignment, Batch
from annotation_platform.crowd.submissions import submit_assignment
from annotation_platform.marketplaces import link
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.projects.tokens import new_token
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.json_lines import parse_object

COOKIE = "crowdspan_annotator"


@login_not_required
@never_cache
def work_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST takes a HIT, so that a chat program's link preview holds no slots."""
    batch = link.batch_at_link(token)
    user = request.user if isinstance(request.user, User) else None
    visitor = link.Visitor(request.COOKIES.get(COOKIE) or new_token(), user)
    context: dict[str, Any] = {"batch": batch}
    if request.method == "POST" and COOKIE in request.COOKIES:
        try:
            return redirect("work-hit", link.claim_at_link(batch, visitor).token)
        except Refusal as refusal:
            context["refusal"] = refusal
    if annotator := link.known_annotator(batch, visitor):
        theirs = batch.assignments.filter(annotator=annotator)
        context["done"] = theirs.exclude(submitted_at=None).order_by("-id")
        context["holds_a_hit"] = theirs.filter(state=Assignment.State.LEASED).exists()
    response = render(request, "work/link.html", context)
    response.set_cookie(
        COOKIE,
        visitor.secret,
        max_age=timedelta(days=365),
        httponly=True,
        samesite="Lax",
        secure=request.is_secure(),
    )
    return response


@login_not_required
@csrf_exempt  # the address is the secret; no cookie is involved
@never_cache
def work_hit(request: HttpRequest, token: str) -> HttpResponse:
    assignment = link.assignment_at_link(token)
    next_url = reverse("work-link", args=[assignment.batch.token])
    if request.method == "POST":
        try:
            body = parse_object(request.body.decode(errors="replace"))
            submit_assignment(assignment, body.get("answers"))
        except InputError as error:
            return JsonResponse({"detail": str(error)}, status=400)
        messages.success(request, "Your answers are in. Thank you.")
        return JsonResponse({"next": next_url})
    if assignment.submitted_at:
        return redirect(next_url)
    return render_hit(request, assignment.batch, hit_content(assignment))


def render_hit(
    request: HttpRequest, batch: Batch, content: dict[str, Any], *, preview: bool = False
) -> HttpResponse:
    hit = {
        "draftKey": f"{batch.token}{request.path}",
        "submitUrl": request.path,
        "secondsLeft": content["seconds_left"],
        "labels": content["labels"],
        "listings": content["listings"],
    }
    return render(request, "work/hit.html", {"batch": batch, "hit": hit, "preview": preview})


urlpatterns = [
    path("work/<slug:token>/", work_link, name="work-link"),
    path("hit/<slug:token>/", work_hit, name="work-hit"),
]
