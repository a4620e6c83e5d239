"""The machine whose spans a batch's annotators start from."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, open_to
from annotation_platform.api.common.fields import Input, RowOfProject
from annotation_platform.crowd.batches.pre_annotations import awaiting_pre_annotation
from annotation_platform.crowd.models import Batch, Machine
from annotation_platform.machines.pre_annotating import pre_annotate
from annotation_platform.machines.running import unseen_gold
from annotation_platform.projects.models import Role


class PreAnnotationSerializer(Input):
    machine = RowOfProject(
        queryset=Machine.objects.all(),
        source="pre_annotator",
        allow_null=True,
        help_text="Null for unmarked text.",
    )
    waiting = serializers.SerializerMethodField(
        help_text="Listings that the machine has not answered. The draft opens only at 0."
    )
    waiting_gold = serializers.SerializerMethodField(
        help_text="Gold that it has not answered. To have it do so, name it again."
    )

    def get_waiting_gold(self, batch: Batch) -> int:
        return unseen_gold(batch.pre_annotator).count() if batch.pre_annotator else 0

    def get_waiting(self, batch: Batch) -> int:
        return len(awaiting_pre_annotation(batch))


@extend_schema(tags=["machines"])
class PreAnnotationViewSet(InProject):
    queryset = Batch.objects.all()
    serializer_class = PreAnnotationSerializer
    roles = open_to(Role.REVIEWER, "pre_annotation")

    @action(["get"], detail=True, url_path="pre-annotation")
    def pre_annotation(self, request: Request, **path: int) -> Response:
        """Get the machine that pre-annotates the batch, and its progress."""
        return self.show(self.get_object())

    @pre_annotation.mapping.put
    def choose(self, request: Request, **path: int) -> Response:
        """Choose the machine that pre-annotates a draft batch.

        The machine answers the batch's listings and the gold questions in the background.
        """
        batch = self.get_object()
        machine = self.read(PreAnnotationSerializer)["pre_annotator"]
        return self.show(pre_annotate(batch, self.user, machine))
