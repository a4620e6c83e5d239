"""Paying at our own link: invitations and payout files."""

from django.http import HttpResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject
from annotation_platform.api.common.fields import Amount, IdFilter, Input, RowOfProject, page_link
from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.link.invitations import invite_annotators, revoke_invitation
from annotation_platform.marketplaces.link.options import INVITATION
from annotation_platform.marketplaces.link.payouts import download_payout, make_payout
from annotation_platform.marketplaces.models import Payout, WorkInvitation


class WorkInvitationSerializer(serializers.ModelSerializer):
    link = serializers.SerializerMethodField()

    class Meta:
        model = WorkInvitation
        fields = ["id", "batch", "name", "token", "link", "annotator", "created_at"]

    def get_link(self, invitation: WorkInvitation) -> str:
        page = page_link(self.context["request"], "work-link", invitation.batch.token)
        return f"{page}?{INVITATION}={invitation.token}"


class InviteAnnotatorsSerializer(Input):
    batch = RowOfProject(queryset=Batch.objects.all())
    names = serializers.ListField(child=serializers.CharField(), required=False)
    count = serializers.IntegerField(required=False, help_text="How many to add without a name.")


class WorkInvitationFilter(filters.FilterSet):  # type: ignore[misc]
    batch = IdFilter()


@extend_schema(tags=["money"])
class WorkInvitationViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, InProject):
    """A work invitation is a link that lets one person work on a batch."""

    queryset = WorkInvitation.objects.select_related("batch")
    project_path = "batch__project"
    serializer_class = WorkInvitationSerializer
    filterset_class = WorkInvitationFilter

    @extend_schema(
        request=InviteAnnotatorsSerializer, responses={201: WorkInvitationSerializer(many=True)}
    )
    @action(["post"], detail=False, pagination_class=None, filterset_class=None)
    def invite(self, request: Request, **path: int) -> Response:
        """Create one invitation for each name, and `count` more without a name."""
        asked = self.read(InviteAnnotatorsSerializer)
        made = invite_annotators(asked.pop("batch"), self.user, **asked)
        return Response(self.get_serializer(made, many=True).data, 201)

    def perform_destroy(self, instance: WorkInvitation) -> None:
        revoke_invitation(instance, self.user)


class PayoutSerializer(serializers.ModelSerializer):
    total = Amount()

    class Meta:
        model = Payout
        fields = ["id", "total", "created_at", "downloaded_at"]


@extend_schema(tags=["money"])
class PayoutViewSet(mixins.ListModelMixin, InProject):
    """A payout lists what you owe the annotators who worked at your own link.

    Each payment is in exactly one payout.
    """

    queryset = Payout.objects.all()
    serializer_class = PayoutSerializer

    @extend_schema(request=None)
    def create(self, request: Request, **path: int) -> Response:
        """Create a payout of everything that has become due since the last one."""
        return self.show(make_payout(self.project, self.user), 201)

    @extend_schema(responses={(200, "text/csv"): str})
    @action(["get"], detail=True)
    def file(self, request: Request, **path: int) -> HttpResponse:
        """Download the payout as a file with one row for each annotator."""
        return HttpResponse(
            download_payout(self.get_object(), self.user), content_type="text/csv; charset=utf-8"
        )
