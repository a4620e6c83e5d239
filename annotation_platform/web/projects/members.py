"""Members and invitations."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation_platform.projects import members
from annotation_platform.projects.models import Invitation, Project, Role
from annotation_platform.web.common.pages import (
    Request,
    posted,
    project_page,
    public_url,
    refusals_in,
    seen_in,
    show_once,
    shown_once,
)
from annotation_platform.workflows.dismissal import remove_member


class InvitationForm(forms.ModelForm):
    class Meta:
        model = Invitation
        fields = ["role", "note"]


@project_page(Role.LEAD)
def member_list(request: Request, project: Project) -> HttpResponse:
    form = InvitationForm(**posted(request), initial={"role": Role.REVIEWER})
    if form.is_valid():
        _, token = members.invite(project, request.user, **form.cleaned_data)
        show_once(request, public_url(request, "invitation", token=token))
        return redirect("members", project.pk)
    context = {
        "form": form,
        "link": shown_once(request),
        "members": project.members.select_related("user"),
        "invitations": project.invitations.all(),
        "roles": Role.choices,
    }
    return render(request, "projects/members.html", context)


@project_page(Role.LEAD)
@require_POST
def change_member(request: Request, project: Project, pk: int) -> HttpResponse:
    member = get_object_or_404(project.members, pk=pk)
    with refusals_in(request):
        if "remove" in request.POST:
            remove_member(member, request.user)
        else:
            members.change_role(
                member, request.user, role=request.POST.get("role", ""), seen=seen_in(request)
            )
        if member.user == request.user:
            return redirect("projects")
    return redirect("members", project.pk)


@project_page(Role.LEAD)
@require_POST
def withdraw(request: Request, project: Project, pk: int) -> HttpResponse:
    members.withdraw_invitation(get_object_or_404(project.invitations, pk=pk), request.user)
    return redirect("members", project.pk)


urlpatterns = [
    path("members/", member_list, name="members"),
    path("members/<int:pk>/", change_member, name="member-change"),
    path("invitations/<int:pk>/withdraw/", withdraw, name="invitation-withdraw"),
]
