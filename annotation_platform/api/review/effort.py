"""How much the experts changed, and each annotator's score against them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.crowd.models import Annotator
from annotation_platform.projects.models import Role
from annotation_platform.review.effort import effort_report, score_against_expert
from annotation_platform.review.models import Review


class EffortSerializer(serializers.Serializer):
    """How much the experts changed.

    Added spans are a share of the final spans; deleted and altered ones are a share of the
    consensus. A figure is null where it is undefined.
    """

    reviews = serializers.IntegerField()
    characters_added = serializers.FloatField(allow_null=True)
    characters_deleted = serializers.FloatField(allow_null=True)
    spans_added = serializers.FloatField(allow_null=True)
    spans_deleted = serializers.FloatField(allow_null=True)


class EffortRowSerializer(serializers.Serializer):
    id = serializers.IntegerField(
        allow_null=True, help_text="The batch's or guideline version's id."
    )
    name = serializers.CharField()
    effort = EffortSerializer()


class EffortReportSerializer(serializers.Serializer):
    overall = EffortSerializer()
    without_consensus = serializers.IntegerField(help_text="Reviews that began from none.")
    batches = EffortRowSerializer(many=True)
    labels = EffortRowSerializer(many=True)
    guidelines = EffortRowSerializer(many=True, help_text="The versions that the crowd followed.")


class PrecisionRecallSerializer(serializers.Serializer):
    precision = serializers.FloatField(allow_null=True)
    recall = serializers.FloatField(allow_null=True)
    f1 = serializers.FloatField(allow_null=True)


class ExpertScoreSerializer(serializers.Serializer):
    listings = serializers.IntegerField(
        help_text="Those that they answered and an expert reviewed."
    )
    span = PrecisionRecallSerializer()
    character = PrecisionRecallSerializer()


@extend_schema(tags=["review"])
class EffortViewSet(InProject):
    queryset = Review.objects.all()
    roles = open_to(Role.REVIEWER, "effort")

    @action(["get"], detail=False, serializer_class=EffortReportSerializer)
    def effort(self, request: Request, **path: int) -> Response:
        """Get how much the experts added to the consensus and deleted from it."""
        return self.show(effort_report(self.project))


@extend_schema(tags=["annotators"])
class ExpertScoreViewSet(InProject):
    queryset = Annotator.objects.all()
    roles = open_to(Role.REVIEWER, "score")

    @action(["get"], detail=True, url_path="expert-score", serializer_class=ExpertScoreSerializer)
    def score(self, request: Request, **path: int) -> Response:
        """Score the annotator's answers against the experts' reviews."""
        return self.show(score_against_expert(self.get_object()))
