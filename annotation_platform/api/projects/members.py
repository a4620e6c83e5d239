"""Members, and the invitations that make them."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, checks_seen
from annotation_platform.api.common.fields import Fingerprint, Input, page_link
from annotation_platform.projects import members
from annotation_platform.projects.models import Invitation, Member
from annotation_platform.workflows.dismissal import remove_member


class MemberSerializer(Input, serializers.ModelSerializer):
    name = serializers.CharField(source="user.name", read_only=True)
    email = serializers.EmailField(source="user.email", read_only=True)
    fingerprint = Fingerprint()

    class Meta:
        model = Member
        fields = ["id", "name", "email", "role", "fingerprint"]


class InvitationSerializer(Input, serializers.ModelSerializer):
    class Meta:
        model = Invitation
        fields = ["id", "role", "note", "expires_at"]
        read_only_fields = ["expires_at"]


class InvitationWithLinkSerializer(InvitationSerializer):
    link = serializers.URLField(read_only=True)

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "link"]


@extend_schema(tags=["members"])
class MemberViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject
):
    """The project's members. The last lead cannot be removed."""

    queryset = Member.objects.select_related("user")
    serializer_class = MemberSerializer

    @checks_seen
    def partial_update(self, request: Request, **path: int) -> Response:
        """Change a member's role."""
        member, change = self.get_object(), self.read(MemberSerializer)
        return self.show(members.change_role(member, self.user, seen=self.seen, **change))

    def perform_destroy(self, instance: Member) -> None:
        remove_member(instance, self.user)


@extend_schema(tags=["members"])
class InvitationViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, InProject):
    """The invitations to the project that nobody has used yet."""

    queryset = Invitation.objects.all()
    serializer_class = InvitationSerializer

    @extend_schema(responses={201: InvitationWithLinkSerializer})
    def create(self, request: Request, **path: int) -> Response:
        """Create a link that lets one person join the project. The link is shown only this once."""
        wanted = self.read(InvitationSerializer)
        invitation, token = members.invite(self.project, self.user, **wanted)
        link = page_link(request, "invitation", token)
        return Response({**self.get_serializer(invitation).data, "link": link}, 201)

    def perform_destroy(self, instance: Invitation) -> None:
        members.withdraw_invitation(instance, self.user)
