"""The candidates of a verify batch, and what its crowd chose."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.api.common.fields import Input, RowOfProject, SpanSerializer
from annotation_platform.consensus.verified import score_entries, stored_verifiers
from annotation_platform.crowd.models import Batch, Machine
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Role


class VerifyingSerializer(Input):
    """These settings make a verify batch, whose annotators choose among machines' candidates."""

    machines = RowOfProject(queryset=Machine.objects.all(), many=True, allow_empty=False)
    only_disputed = serializers.BooleanField(
        default=False, help_text="Ask only about what the machines disagree on."
    )


class CandidateSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    text = serializers.CharField()
    score = serializers.FloatField(allow_null=True, help_text="The sentence-entity score.")
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    valid = serializers.BooleanField()


class ScoredListingSerializer(serializers.Serializer):
    listing = serializers.IntegerField(source="listing.pk")
    answers = serializers.IntegerField()
    clusters = serializers.ListField(child=CandidateSerializer(many=True))
    settled = SpanSerializer(many=True, help_text="Not asked: the machines agree on them.")


class VerifierSerializer(serializers.Serializer):
    annotator = serializers.IntegerField()
    units = serializers.IntegerField(help_text="The clusters that they judged.")
    agreement = serializers.FloatField(allow_null=True, help_text="Worker-worker agreement.")
    cosine = serializers.FloatField(allow_null=True, help_text="Worker cosine.")
    spam = serializers.BooleanField()


@extend_schema(tags=["machines"])
class VerifyingViewSet(InProject):
    queryset = Batch.objects.all()
    roles = open_to(Role.REVIEWER, "candidates", "verifiers")

    @extend_schema(responses=ScoredListingSerializer(many=True))
    @action(["get"], detail=True, serializer_class=ScoredListingSerializer)
    def candidates(self, request: Request, **path: int) -> Response:
        """List each listing's clusters of candidate spans, with scores that leave out spammers."""
        batch = self._verify_batch()
        page = self.paginate_queryset(batch.entries.select_related("listing"))
        scored = score_entries(batch, page or [])
        return self.get_paginated_response(self.get_serializer(scored, many=True).data)

    @extend_schema(responses=VerifierSerializer(many=True))
    @action(["get"], detail=True, serializer_class=VerifierSerializer)
    def verifiers(self, request: Request, **path: int) -> Response:
        """List how far each annotator agreed with the others when last measured, spammers first."""
        return self.show_page(stored_verifiers(self._verify_batch()))

    def _verify_batch(self) -> Batch:
        batch: Batch = self.get_object()
        if not batch.task_kind.has_candidates:
            raise Refusal("This is not a verify batch, so it has no candidates.")
        return batch
