"""Parts that the serializers and filters of several subjects share."""

from collections.abc import Mapping
from typing import Any, cast

from django import forms
from django.conf import settings
from django.db.models import BigIntegerField, QuerySet
from django.urls import reverse
from django_filters import Filter
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

LARGEST_ID = BigIntegerField.MAX_BIGINT


class Input(serializers.Serializer):
    # Refuses unknown fields: a misspelt setting must not silently become its default.
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [k for k in data if k not in self.fields]):
            raise serializers.ValidationError({key: ["There is no such field."] for key in unknown})
        return super().to_internal_value(data)


class RowOfProject(serializers.PrimaryKeyRelatedField):
    """An id in a request body. One of another project looks like one that does not exist."""

    def __init__(self, **options: Any) -> None:
        super().__init__(pk_field=serializers.IntegerField(), **options)

    def get_queryset(self) -> QuerySet:
        rows = cast(QuerySet, super().get_queryset())
        return rows.filter(project=self.context["view"].project)


@extend_schema_field(int)
class IdFilter(Filter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None) -> None:
        super().__init__(field_name, min_value=1, max_value=LARGEST_ID)


class Amount(serializers.DecimalField):
    """Money, as a decimal string."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_digits=20, decimal_places=2, **options)


class Fingerprint(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        help_text = "Send it as `?seen=` with a write, so as to overwrite nobody's later change."
        super().__init__(read_only=True, help_text=help_text, **options)


class SpanSerializer(serializers.Serializer):
    start = serializers.IntegerField(help_text="In Unicode code points, from 0.")
    end = serializers.IntegerField(help_text="The first code point after the span.")
    label = serializers.CharField()  # type: ignore[assignment]


def page_link(request: Request, name: str, token: str) -> str:
    """The full address of a page, to hand to someone else."""
    path = reverse(name, kwargs={"token": token})
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
