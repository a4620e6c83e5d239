"""A batch's disputed words, and what can be made of them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.api.common.fields import Input, RowOfProject
from annotation_platform.api.guidelines.routes import ExampleSerializer
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Batch
from annotation_platform.projects.models import Role
from annotation_platform.workflows.revisions import disputes


class MarkSerializer(serializers.Serializer):
    words = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]


class SideSerializer(serializers.Serializer):
    annotators = serializers.IntegerField(help_text="How many treated the place like this.")
    marks = MarkSerializer(many=True, help_text="Empty where they left it unmarked.")


class PlaceSerializer(serializers.Serializer):
    listing = serializers.IntegerField(source="document")
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    before = serializers.CharField()
    words = serializers.CharField()
    after = serializers.CharField()
    sides = SideSerializer(many=True)


class DisputedPhraseSerializer(serializers.Serializer):
    phrase = serializers.CharField()
    dissent = serializers.IntegerField(help_text="Answers against the largest side, in all places.")
    times_marked = serializers.IntegerField()
    times_disputed = serializers.IntegerField()
    places = PlaceSerializer(many=True, help_text="The most disputed places.")


class DisputedWordsSerializer(serializers.Serializer):
    listings = serializers.IntegerField(help_text="Listings with two or more counted answers.")
    listings_read = serializers.IntegerField(help_text="Fewer, where a large batch is sampled.")
    phrases = DisputedPhraseSerializer(many=True)


class DisputedListingSerializer(Input):
    listing = RowOfProject(queryset=Listing.objects.all())


class DisputedPlaceSerializer(DisputedListingSerializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()


class GoldIdSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The id of the new gold question.")


@extend_schema(tags=["guidelines"])
class DisputeViewSet(InProject):
    queryset = Batch.objects.all()
    roles = open_to(Role.REVIEWER, "words")

    @action(["get"], True, "disputes", serializer_class=DisputedWordsSerializer)
    def words(self, request: Request, **path: int) -> Response:
        """List the most disputed words and phrases in context, with how the annotators voted."""
        return self.show(disputes.batch_disputes(self.get_object()))

    @extend_schema(request=DisputedPlaceSerializer)
    @action(["post"], True, "disputes/example", serializer_class=ExampleSerializer)
    def example(self, request: Request, **path: int) -> Response:
        """Add the passage around a disputed place to the draft guideline, as a worked example.

        The example gets the spans that most annotators marked.
        """
        batch, place = self.get_object(), self.read(DisputedPlaceSerializer)
        return self.show(disputes.example_from_dispute(batch, self.user, **place))

    @extend_schema(request=DisputedListingSerializer)
    @action(["post"], True, "disputes/gold", serializer_class=GoldIdSerializer)
    def gold(self, request: Request, **path: int) -> Response:
        """Make a disputed listing a gold question, with the spans that most annotators marked."""
        batch, listing = self.get_object(), self.read(DisputedListingSerializer)["listing"]
        return self.show(disputes.gold_from_dispute(batch, self.user, listing=listing))
