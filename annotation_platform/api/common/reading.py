"""How to read an uploaded file, and the report on what was read."""

from rest_framework import serializers

from annotation_platform.api.common.fields import Input
from annotation_platform.spans.reading_report import PLACES_KEPT, Effect


def encoding_field() -> serializers.CharField:
    help_text = "Of the file, if not UTF-8. Excel's plain CSV is windows-1252."
    return serializers.CharField(
        required=False, allow_blank=True, max_length=40, help_text=help_text
    )


def _optional(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


class ReadingSerializer(Input):
    encoding = encoding_field()
    text_column = _optional("The column or key with the text, where that is not clear.")
    token_column = _optional("The column with the tokens: its name, or its number from 1.")
    tag_column = _optional("The column with the tags, or several with commas between.")
    tag_names = _optional("For tags that are numbers: their names in order, as O,B-PER,I-PER.")


class ReadingPlaceSerializer(serializers.Serializer):
    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    detail = serializers.CharField(allow_blank=True)


class ReadingFindingSerializer(serializers.Serializer):
    effect = serializers.ChoiceField([str(each) for each in Effect])
    kind = serializers.CharField(help_text="What was found, in words.")
    count = serializers.IntegerField()
    places = ReadingPlaceSerializer(many=True, help_text=f"The first {PLACES_KEPT}.")


class ReportSerializer(serializers.Serializer):
    """What a file held, and what reading it moved or left out."""

    format = serializers.CharField(
        allow_blank=True, help_text="The format that the file was read in."
    )
    documents = serializers.IntegerField()
    answers = serializers.IntegerField()
    answer_spans = serializers.IntegerField()
    references = serializers.IntegerField()
    reference_spans = serializers.IntegerField()
    answers_left_out = serializers.IntegerField(help_text="References count too.")
    spans_lost = serializers.IntegerField()
    spans_moved = serializers.IntegerField()
    findings = ReadingFindingSerializer(many=True)
