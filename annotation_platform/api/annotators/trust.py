"""A batch's gold supply, and trying a minimum accuracy."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.crowd.annotators.trust import try_minimum
from annotation_platform.crowd.batches.redone import redone_answers
from annotation_platform.crowd.gold.supply import gold_warning
from annotation_platform.crowd.models import Batch, Standing
from annotation_platform.projects.models import Role


class MinimumSerializer(serializers.Serializer):
    minimum = serializers.FloatField(
        min_value=0, max_value=1, required=False, help_text="By default, the batch's own."
    )


class StoppedSerializer(serializers.ModelSerializer):
    class Meta:
        model = Standing
        fields = ["annotator", "reason", "evidence"]


class TrustSerializer(serializers.Serializer):
    minimum = serializers.FloatField()
    would_exclude = serializers.ListField(
        child=serializers.IntegerField(), help_text="Whom the rules stop under that minimum."
    )
    suggested_minimum = serializers.FloatField(allow_null=True)
    untrusted = serializers.ListField(
        child=serializers.IntegerField(), help_text="Annotators whom this batch has stopped."
    )
    stopped = StoppedSerializer(many=True, help_text="The same annotators, each with the reason.")
    redone_answers = serializers.IntegerField()
    gold_warning = serializers.CharField(help_text="Empty if the gold will last.")


@extend_schema(tags=["batches"])
class TrustViewSet(InProject):
    queryset = Batch.objects.all()
    serializer_class = TrustSerializer
    roles = open_to(Role.REVIEWER, "trust")

    @extend_schema(parameters=[MinimumSerializer])
    @action(["get"], detail=True)
    def trust(self, request: Request, **path: int) -> Response:
        """Show which annotators the batch has stopped, and which another minimum would stop.

        This is a preview and changes nothing.
        """
        batch = self.get_object()
        asked = self.read_query(MinimumSerializer)
        trial = try_minimum(self.project, asked.get("minimum", batch.min_accuracy))
        stopped = batch.standings.filter(trusted=False)
        return self.show(
            {
                "minimum": trial.minimum,
                "would_exclude": [row.annotator.pk for row in trial.verdicts if row.excluded],
                "suggested_minimum": trial.suggested,
                "untrusted": [row.annotator_id for row in stopped],
                "stopped": stopped,
                "redone_answers": redone_answers(batch),
                "gold_warning": gold_warning(batch),
            }
        )
