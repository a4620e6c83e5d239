"""Downloading a release."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.api.common.fields import Input
from annotation_platform.api.common.losses import LOSS_HEADERS, download
from annotation_platform.projects.models import Role
from annotation_platform.releases.exports import RELEASE_FORMATS, export_release
from annotation_platform.releases.models import Release, ReleaseListing


class ReleaseExportSerializer(Input):
    format = serializers.ChoiceField(list(RELEASE_FORMATS), default="jsonl")
    split = serializers.ChoiceField(
        ReleaseListing.Split.values, required=False, help_text="By default all of them."
    )
    shots = serializers.IntegerField(
        required=False, help_text="Cut train to its few-shot subset of this many listings."
    )


@extend_schema(tags=["releases"])
class ReleaseExportViewSet(InProject):
    queryset = Release.objects.all()
    roles = open_to(Role.REVIEWER, "export")

    @extend_schema(
        parameters=[ReleaseExportSerializer, *LOSS_HEADERS], responses={(200, "*/*"): bytes}
    )
    @action(["get"], detail=True)
    def export(self, request: Request, **path: int) -> StreamingHttpResponse:
        """Download the release as a file.

        The response headers say what the format could not hold.
        """
        release = self.get_object()
        wanted = self.read_query(ReleaseExportSerializer)
        return download(export_release(release, wanted.pop("format"), **wanted))
