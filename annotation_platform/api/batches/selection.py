"""Which listings a new batch takes."""

from rest_framework import serializers

from annotation_platform.api.common.fields import LARGEST_ID, Input

MAX_LISTING_IDS = 10_000  # well within the parameters that one SQLite query takes


class SelectionSerializer(Input):
    """Every part that is given narrows the choice. Dropped listings and gold are left out."""

    listing_ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        max_length=MAX_LISTING_IDS,
        allow_null=True,
        required=False,
    )
    search = serializers.CharField(required=False, allow_blank=True)
    min_length = serializers.IntegerField(
        min_value=0, max_value=LARGEST_ID, allow_null=True, required=False
    )
    max_length = serializers.IntegerField(
        min_value=0,
        max_value=LARGEST_ID,
        allow_null=True,
        required=False,
        help_text="In characters. 999 draws the short listings.",
    )
    metadata = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="Columns, and the value that each must have, in any case.",
    )
    include_done = serializers.BooleanField(
        required=False, help_text="Also take listings that are in other batches."
    )
    sample_size = serializers.IntegerField(
        min_value=1, allow_null=True, required=False, help_text="Draw this many at random."
    )
    seed = serializers.IntegerField(
        required=False, help_text="The same seed draws the same sample."
    )
