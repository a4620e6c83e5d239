"""Which listings a new batch takes."""

from rest_framework import serializers

from annotation_platform.api.fields import LARGEST_ID, Input

MAX_LISTING_IDS = 10_000  # well within the parameters that one SQLite query takes


class SelectionSerializer(Input):
    """Every part that is given narrows the choice."""

    listing_ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=MAX_LISTING_IDS,
        allow_null=True,
        required=False,
    )
    search = serializers.CharField(required=False, allow_blank=True)
    include_done = serializers.BooleanField(
        required=False, help_text="Also take listings that are in other batches."
    )
    sample_size = serializers.IntegerField(
        min_value=1, allow_null=True, required=False, help_text="Draw this many at random."
    )
    seed = serializers.IntegerField(required=False, help_text="The same seed draws the same.")
