"""Paying at our own link: invitations and payout files."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation_platform.crowd.money.budgets import budget_of
from annotation_platform.marketplaces.link import invitations, payouts
from annotation_platform.projects.models import Project, Role
from annotation_platform.web.common.forms import text_area
from annotation_platform.web.common.pages import (
    Request,
    chosen_row,
    page_of,
    posted,
    project_page,
    public_url,
    refusals_in,
)


class InviteForm(forms.Form):
    names = forms.CharField(
        required=False,
        widget=text_area(3),
        help_text="One a line. A name or an e-mail address goes into the payout file.",
    )
    count = forms.IntegerField(label="More, without a name", required=False, min_value=0)


@project_page(Role.LEAD)
def batch_invitations(request: Request, project: Project, pk: int) -> HttpResponse:
    batch, form = get_object_or_404(project.batches, pk=pk), InviteForm(**posted(request))
    if revoked := chosen_row(batch.invitations.all(), request.POST.get("revoke", "")):
        invitations.revoke_invitation(revoked, request.user)
        return redirect(request.get_full_path())
    if form.is_valid():
        with refusals_in(form):
            names, count = form.cleaned_data["names"].splitlines(), form.cleaned_data["count"]
            invitations.invite_annotators(batch, request.user, names=names, count=count or 0)
            return redirect("batch-invitations", project.pk, pk)
    rows = batch.invitations.select_related("annotator__identity").order_by("-id")
    context = {"batch": batch, "form": form, "page": page_of(request, rows)}
    context["link"] = public_url(request, "work-link", token=batch.token)
    return render(request, "marketplaces/invitations.html", context)


@project_page(Role.LEAD)
def payout_list(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        with refusals_in(request):
            payouts.make_payout(project, request.user)
        return redirect("payouts", project.pk)
    context = {
        "owed": payouts.owed(project),
        "currency": budget_of(project).currency,
        "page": page_of(request, project.payouts.select_related("created_by")),
    }
    return render(request, "marketplaces/payouts.html", context)


@project_page(Role.LEAD)
def payout_file(request: Request, project: Project, pk: int) -> HttpResponse:
    payout = get_object_or_404(project.payouts, pk=pk)
    response = HttpResponse(
        payouts.download_payout(payout, request.user), content_type="text/csv; charset=utf-8"
    )
    response["Content-Disposition"] = f'attachment; filename="payout-{payout.pk}.csv"'
    return response


urlpatterns = [
    path("batches/<int:pk>/invitations/", batch_invitations, name="batch-invitations"),
    path("money/payouts/", payout_list, name="payouts"),
    path("money/payouts/<int:pk>/", payout_file, name="payout-file"),
]
