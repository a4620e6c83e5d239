"""Taking listings from the review queue. The review page works through these routes."""

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, checks_seen, open_to
from annotation_platform.api.common.fields import (
    LARGEST_ID,
    Fingerprint,
    Input,
    RowOfProject,
    SpanSerializer,
)
from annotation_platform.api.gold.routes import GoldSpanSerializer
from annotation_platform.api.review.reviews import AsStored, ReviewSerializer
from annotation_platform.consensus.models import Consensus
from annotation_platform.corpus.models import Listing
from annotation_platform.projects.models import Role
from annotation_platform.review import leases
from annotation_platform.review.models import ReviewQueue
from annotation_platform.review.queue import Queue, choose_consensus, queue_figures
from annotation_platform.review.serving import open_for_review, review_item
from annotation_platform.spans.errors import InputError
from annotation_platform.workflows.review_queues import QUEUES, find_queue


def _an_id() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID)


class QueueFiguresSerializer(serializers.Serializer):
    consensus = serializers.IntegerField(source="consensus.pk", allow_null=True)
    chosen = serializers.IntegerField(
        allow_null=True, help_text="A lead's choice; null for the default."
    )
    fingerprint = Fingerprint()
    waiting = serializers.IntegerField()
    reviewed = serializers.IntegerField()
    expected_errors = serializers.FloatField(allow_null=True, help_text="In the waiting listings.")


class SuggestionSerializer(SpanSerializer):
    votes = serializers.IntegerField(help_text="How many answers gave exactly this span.")
    confidence = serializers.FloatField(allow_null=True, help_text="Null for a minority span.")


class SheetSerializer(serializers.Serializer):
    listing = serializers.IntegerField(source="listing.pk")
    external_id = serializers.CharField(source="listing.external_id")
    title = serializers.CharField(source="listing.title")
    text = serializers.CharField(source="listing.text")
    review = ReviewSerializer(allow_null=True)
    spans = AsStored(child=GoldSpanSerializer(), help_text="The review's, or else the consensus.")
    suggestions = AsStored(child=SuggestionSerializer())
    answers = serializers.IntegerField()
    simulated = serializers.BooleanField(help_text="Some answers come from a rehearsal.")
    proposal = serializers.CharField(help_text="Send it back with the review.")
    held_by = serializers.CharField(allow_null=True, help_text="Another expert who is on it.")


class InQueueSerializer(Input):
    queue = serializers.DictField(
        child=_an_id(), default=dict, help_text='Another queue, such as {"audit": 1}.'
    )


class WantedNextSerializer(InQueueSerializer):
    besides = serializers.ListField(
        child=_an_id(), default=list, max_length=1000, help_text="Listings that you have at hand."
    )


class NextSheetSerializer(serializers.Serializer):
    sheet = SheetSerializer(allow_null=True)
    skipped = serializers.IntegerField(
        required=False, help_text="At the end: listings you skipped."
    )
    held = serializers.IntegerField(required=False, help_text="At the end: listings others hold.")
    in_label_studio = serializers.IntegerField(
        required=False, help_text="At the end: listings sent."
    )


class OneListingSerializer(Input):
    listing = RowOfProject(queryset=Listing.objects.all())


class WantedSheetSerializer(OneListingSerializer, InQueueSerializer):
    pass


class HoldSerializer(Input):
    listings = serializers.ListField(child=_an_id(), max_length=20)


class HeldSerializer(serializers.Serializer):
    held_by = serializers.DictField(
        child=serializers.CharField(), help_text="By listing: the other expert who has it."
    )


class ChosenConsensusSerializer(Input):
    consensus = RowOfProject(queryset=Consensus.objects.all(), allow_null=True)


@extend_schema(tags=["review"])
class ReviewQueueViewSet(InProject):
    """The listings that wait for an expert. Each is leased to one expert for ten minutes."""

    queryset = ReviewQueue.objects.all()
    serializer_class = QueueFiguresSerializer
    roles = open_to(Role.REVIEWER, "figures", "next", "open", "hold", "skip", "unskip")

    @action(["get"], detail=False)
    def figures(self, request: Request, **path: int) -> Response:
        """Get the progress of the review."""
        return self.show(queue_figures(self.project))

    @extend_schema(request=ChosenConsensusSerializer)
    @action(["post"], detail=False)
    @checks_seen
    def choose(self, request: Request, **path: int) -> Response:
        """Choose the consensus that reviews start from. Null restores the default."""
        consensus = self.read(ChosenConsensusSerializer)["consensus"]
        choose_consensus(self.project, self.user, consensus, seen=self.seen)
        return self.show(queue_figures(self.project))

    @extend_schema(request=WantedNextSerializer, responses=NextSheetSerializer)
    @action(["post"], detail=False)
    def next(self, request: Request, **path: int) -> Response:
        """Get the next listing to review that no other expert holds, and lease it to you."""
        wanted = self.read(WantedNextSerializer)
        queue = self._queue(wanted["queue"])
        if listing := leases.take_next(self.project, self.user, queue, besides=wanted["besides"]):
            return Response({"sheet": SheetSerializer(review_item(listing, queue.consensus)).data})
        return Response({"sheet": None, **leases.passed_over(self.project, self.user, queue)})

    @extend_schema(request=WantedSheetSerializer, responses=SheetSerializer)
    @action(["post"], detail=False)
    def open(self, request: Request, **path: int) -> Response:
        """Open one listing, reviewed or not, and lease it to you unless another expert holds it."""
        wanted = self.read(WantedSheetSerializer)
        sheet = open_for_review(
            wanted["listing"], self.user, self._queue(wanted["queue"]).consensus
        )
        return Response(SheetSerializer(sheet).data)

    @extend_schema(request=HoldSerializer, responses=HeldSerializer)
    @action(["post"], detail=False)
    def hold(self, request: Request, **path: int) -> Response:
        """Renew your leases on listings."""
        holders = leases.hold(self.project, self.user, self.read(HoldSerializer)["listings"])
        return Response(HeldSerializer({"held_by": holders}).data)

    @extend_schema(request=OneListingSerializer, responses={204: None})
    @action(["post"], detail=False)
    def skip(self, request: Request, **path: int) -> Response:
        """Skip a listing, leaving it to the other experts."""
        leases.skip(self.read(OneListingSerializer)["listing"], self.user)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(["post"], detail=False)
    def unskip(self, request: Request, **path: int) -> Response:
        """Put the listings that you skipped back into your queue."""
        leases.bring_back_skipped(self.project, self.user)
        return Response(status=204)

    def _queue(self, given: dict[str, int]) -> Queue:
        if given.keys() - QUEUES.keys():
            raise InputError(f"a queue is named by one of: {', '.join(QUEUES)}")
        try:
            return find_queue(self.project, given)
        except Http404:
            raise InputError("this project has no such queue") from None
