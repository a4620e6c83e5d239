"""What an annotator sees at a batch's link. No account is needed."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotation_platform.crowd.admission import give_consent, needs_consent, terms_of
from annotation_platform.crowd.feedback import misses_in
from annotation_platform.crowd.hit_content import hit_content
from annotation_platform.crowd.models import Annotator, Answer, Assignment, Batch
from annotation_platform.marketplaces.link import panels, visitors
from annotation_platform.marketplaces.link.options import INVITATION
from annotation_platform.marketplaces.link.payouts import payment_reference
from annotation_platform.marketplaces.registry import marketplace_of
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.projects.rate_limits import address_of
from annotation_platform.projects.tokens import digest, new_token
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.json_lines import parse_object
from annotation_platform.web.guideline_display import guideline_context
from annotation_platform.workflows.submitting import take_submission

COOKIE = "crowdspan_annotator"
_RECENT_ASSIGNMENTS = 50
_TOO_LARGE = f"The answers are larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 10**6} MB."


@login_not_required
@never_cache
def work_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST takes a HIT, so that a chat program's link preview holds no slots."""
    batch = visitors.batch_at_link(token)
    user = request.user if isinstance(request.user, User) else None
    visitor = visitors.Visitor(
        request.COOKIES.get(COOKIE) or new_token(),
        address_of(request),
        user,
        participant=request.GET.get(panels.parameter_of(batch), ""),
        invitation=request.GET.get(INVITATION, ""),
    )
    response = _respond_at_link(request, batch, visitor)
    response.set_cookie(
        COOKIE,
        visitor.secret,
        max_age=timedelta(days=365),
        httponly=True,
        samesite="Lax",
        secure=request.is_secure(),
    )
    return response


def _respond_at_link(request: HttpRequest, batch: Batch, visitor: visitors.Visitor) -> HttpResponse:
    acts = request.method == "POST" and COOKIE in request.COOKIES
    annotator = visitors.known_annotator(batch, visitor)
    if needs_consent(batch.project, annotator):
        wording = digest(terms_of(batch.project))  # so that they agree to what they read
        if acts and request.POST.get("consent") == wording:
            give_consent(visitors.annotator_at_link(batch, visitor))
            return redirect(request.get_full_path())
        return render(request, "work/terms.html", {"batch": batch, "wording": wording})
    context: dict[str, Any] = {"batch": batch}
    if acts:
        try:
            return redirect("work-hit", visitors.claim_at_link(batch, visitor).token)
        except Refusal as refusal:
            context["refusal"] = refusal
    if annotator:
        theirs = batch.assignments.filter(annotator=annotator)
        missed = Answer.objects.filter(assignment=OuterRef("pk"), score__isnull=False).filter(
            Q(score__lt=1) | Q(contest__isnull=False)
        )
        done = theirs.exclude(submitted_at=None).annotate(has_feedback=Exists(missed))
        context["done"] = done.order_by("-id")[:_RECENT_ASSIGNMENTS]
        context["holds_a_hit"] = theirs.filter(state=Assignment.State.LEASED).exists()
        turned_away = "refusal" in context or batch.state != Batch.State.OPEN
        context["completion"] = panels.completion_of(batch, annotator, turned_away=turned_away)
        context["reference"] = payment_reference(annotator.pk)
    return render(request, "work/link.html", context | guideline_context(batch, annotator))


@login_not_required
@csrf_exempt  # the address is the secret; no cookie is involved
@never_cache
def work_hit(request: HttpRequest, token: str) -> HttpResponse:
    assignment = visitors.assignment_at_link(token, to_show=request.method != "POST")
    if request.method == "POST":
        try:
            body = parse_object(request.body.decode(errors="replace"))
            assignment = take_submission(assignment, body.get("answers"))
        except InputError as error:
            return JsonResponse({"detail": str(error)}, status=400)
        except RequestDataTooBig:
            return JsonResponse({"detail": _TOO_LARGE}, status=400)
        if not assignment.batch.is_remote:  # it would wait here for their next visit
            messages.success(request, "Your answers are in. Thank you.")
        if misses_in(assignment):
            return JsonResponse({"next": reverse("work-feedback", args=[token])})
        return JsonResponse({"next": marketplace_of(assignment.batch).exit_url(assignment)})
    if assignment.submitted_at:
        return redirect(marketplace_of(assignment.batch).exit_url(assignment))
    return render_hit(request, assignment.batch, hit_content(assignment), assignment.annotator)


def render_hit(
    request: HttpRequest, batch: Batch, content: dict[str, Any], annotator: Annotator | None
) -> HttpResponse:
    """With no annotator, a preview."""
    hit = {
        "draftKey": f"{batch.token}{request.path}" if annotator else None,
        "submitUrl": request.path,
        "secondsLeft": content["seconds_left"],
        "labels": content["labels"],
        "listings": content["listings"],
    }
    context = {"batch": batch, "hit": hit, "preview": annotator is None}
    context["is_quiz"] = content.get("is_quiz", False)
    return render(request, "work/hit.html", context | guideline_context(batch, annotator))


urlpatterns = [
    path("work/<slug:token>/", work_link, name="work-link"),
    path("hit/<slug:token>/", work_hit, name="work-hit"),
]
