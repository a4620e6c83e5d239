"""The cleaning funnel: preview, then apply."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.base import InProject
from annotation_platform.api.fields import Input
from annotation_platform.api.jobs import JobSerializer
from annotation_platform.api.listings import ContentSerializer
from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.corpus.cleaning_samples import cleaning_samples
from annotation_platform.corpus.models import Cleaning


def _length(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=0, max_value=10**9, required=False, help_text=help_text
    )


class CleaningSettingsSerializer(Input):
    """What is left out stays as last applied. False, 0 or "" switches a step off."""

    exact_duplicates = serializers.BooleanField(required=False)
    languages = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text='Those to keep, as "en,de".'
    )
    min_length = _length("In characters.")
    max_length = _length("In characters.")
    prefix_length = _length("Drop listings that open with this many equal non-digits.")
    similarity = serializers.FloatField(
        required=False, help_text="The share of common word pairs that makes a near duplicate."
    )
    links = serializers.BooleanField(required=False)
    symbols = serializers.BooleanField(required=False)
    emails = serializers.BooleanField(required=False)
    phones = serializers.BooleanField(required=False)
    vendor_column = serializers.CharField(required=False, allow_blank=True, max_length=500)


class StepSerializer(serializers.Serializer):
    name = serializers.CharField()
    dropped = serializers.IntegerField()
    changed = serializers.IntegerField(required=False, help_text="For a step that rewrites.")


class FunnelSerializer(serializers.Serializer):
    read = serializers.IntegerField()
    kept = serializers.IntegerField()
    frozen = serializers.IntegerField(help_text="Kept untouched: something points into them.")
    steps = StepSerializer(many=True)


class CleaningSerializer(serializers.ModelSerializer):
    state = serializers.CharField(
        help_text="previewed, applied, outdated, or the state of its unfinished job."
    )
    settings = CleaningSettingsSerializer()
    report = FunnelSerializer(allow_null=True)
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Cleaning
        fields = ["id", "state", "settings", "report", "job", "created_at", "applied_at"]


class CleaningSampleSerializer(serializers.Serializer):
    step = serializers.CharField()
    listing = serializers.IntegerField()
    drop_reason = serializers.CharField(source="after.drop_reason")
    drop_detail = serializers.CharField(source="after.drop_detail")
    before = ContentSerializer()
    after = ContentSerializer()


@extend_schema(tags=["cleanings"])
class CleaningViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject):
    """Runs of the cleaning funnel, newest first."""

    queryset = Cleaning.objects.select_related("job")
    serializer_class = CleaningSerializer

    @extend_schema(request=CleaningSettingsSerializer)
    def create(self, request: Request, **path: int) -> Response:
        """Work out a preview in the background. No listing changes before `apply`."""
        settings = self.read(CleaningSettingsSerializer)
        return self.show(start_preview(self.project, self.user, **settings), 201)

    @extend_schema(responses=CleaningSampleSerializer(many=True))
    @action(["get"], detail=True, serializer_class=CleaningSampleSerializer)
    def samples(self, request: Request, **path: int) -> Response:
        """A few listings for each step, before and after."""
        return self.show_page(cleaning_samples(self.get_object()))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def apply(self, request: Request, **path: int) -> Response:
        """Make the previewed changes in the background: all of them, or none."""
        return self.show(start_cleaning(self.get_object(), self.user))
