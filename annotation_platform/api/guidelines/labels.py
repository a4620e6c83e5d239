"""A project's labels."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, checks_seen, open_to
from annotation_platform.api.common.fields import Fingerprint, Input
from annotation_platform.api.common.parsing import JSONParser
from annotation_platform.api.common.reading import encoding_field
from annotation_platform.projects.labels import add_label, import_labels, remove_label, update_label
from annotation_platform.projects.models import Label, Role


class LabelSerializer(Input, serializers.ModelSerializer):
    fingerprint = Fingerprint()

    class Meta:
        model = Label
        fields = ["id", "name", "description", "key", "color", "fingerprint"]


class LabelChangeSerializer(Input, serializers.ModelSerializer):
    class Meta:
        model = Label
        fields = ["description", "key"]


class LabelListSerializer(Input):
    """Text as JSON, or a file as a multipart form."""

    text = serializers.CharField(required=False, help_text='Lines like "Drug: a substance".')
    file = serializers.FileField(required=False, help_text="A table headed name and description.")
    encoding = encoding_field()


class ImportedLabelsSerializer(serializers.Serializer):
    added = serializers.ListField(child=serializers.CharField())
    described = serializers.ListField(
        child=serializers.CharField(), help_text="These existed, and lacked a description."
    )
    unchanged = serializers.ListField(child=serializers.CharField(), help_text="These existed.")


class BatchLabelSerializer(serializers.ModelSerializer):
    """A label as it was when the batch was made."""

    class Meta:
        model = Label
        fields = ["name", "description", "key", "color"]


@extend_schema(tags=["labels"])
class LabelViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject
):
    """The project's labels, which each new batch copies. Changes do not affect existing batches."""

    queryset = Label.objects.all()
    serializer_class = LabelSerializer
    roles = open_to(Role.ANNOTATOR, "list", "retrieve")

    def create(self, request: Request, **path: int) -> Response:
        """Add a label. If no keyboard key is given, the label gets the first free one."""
        return self.show(add_label(self.project, self.user, **self.read(LabelSerializer)), 201)

    @extend_schema(request=LabelListSerializer)
    @action(
        ["post"],
        detail=False,
        url_path="import",
        serializer_class=ImportedLabelsSerializer,
        parser_classes=[JSONParser, MultiPartParser],
    )
    def import_list(self, request: Request, **path: int) -> Response:
        """Add all the labels of a list, or none. No stored description is replaced."""
        return self.show(import_labels(self.project, self.user, **self.read(LabelListSerializer)))

    @extend_schema(request=LabelChangeSerializer)
    @checks_seen
    def partial_update(self, request: Request, **path: int) -> Response:
        """Change the label's description or keyboard key."""
        label, changes = self.get_object(), self.read(LabelChangeSerializer)
        return self.show(update_label(label, self.user, seen=self.seen, **changes))

    def perform_destroy(self, instance: Label) -> None:
        remove_label(instance, self.user)
