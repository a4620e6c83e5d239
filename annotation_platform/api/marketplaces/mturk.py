"""A batch on MTurk."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, checks_seen, open_to
from annotation_platform.api.common.fields import Amount, Fingerprint, Input
from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.mturk.runs import extend_run
from annotation_platform.marketplaces.mturk.status import status_of
from annotation_platform.projects.models import Role
from annotation_platform.workflows.syncing import request_sync


class MturkStatusSerializer(serializers.Serializer):
    hits = serializers.IntegerField()
    open_places = serializers.IntegerField(help_text="Assignments that can still come.")
    ends_at = serializers.DateTimeField(help_text="When the HITs expire.")
    quiz_places_left = serializers.IntegerField(allow_null=True, help_text="Null with no quiz.")
    quiz_cost = Amount(help_text="What each further place in the quiz adds to the spending limit.")
    warnings = serializers.ListField(child=serializers.CharField())
    fingerprint = Fingerprint()


class MturkExtensionSerializer(Input, serializers.Serializer):
    hours = serializers.IntegerField(default=0, min_value=0, max_value=1_000_000)
    quiz_takers = serializers.IntegerField(default=0, min_value=0, max_value=1_000_000)


@extend_schema(tags=["batches"])
class MturkViewSet(InProject):
    queryset = Batch.objects.all()
    serializer_class = MturkStatusSerializer
    roles = open_to(Role.REVIEWER, "status")

    @action(["get"], detail=True, url_path="mturk")
    def status(self, request: Request, **path: int) -> Response:
        """Get the state of the batch's HITs on MTurk, and what needs attention."""
        return self.show(status_of(self.get_object()))

    @extend_schema(request=MturkExtensionSerializer)
    @action(["post"], detail=True, url_path="mturk/extend")
    @checks_seen
    def extend(self, request: Request, **path: int) -> Response:
        """Keep the HITs on offer for more hours, or raise the spending limit to pay for more
        quizzes.
        """
        batch = self.get_object()
        extend_run(batch, self.user, seen=self.seen, **self.read(MturkExtensionSerializer))
        request_sync(batch)
        return self.show(status_of(batch))
