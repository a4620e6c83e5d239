"""A project's labels."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject, checks_seen, open_to
from annotation_platform.api.common.fields import Fingerprint, Input
from annotation_platform.projects.labels import add_label, remove_label, update_label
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


class BatchLabelSerializer(serializers.ModelSerializer):
    """A label as it was when the batch was made."""

    class Meta:
        model = Label
        fields = ["name", "description", "key", "color"]


@extend_schema(tags=["labels"])
class LabelViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject
):
    """The labels that new batches get. A change does not reach batches that exist."""

    queryset = Label.objects.all()
    serializer_class = LabelSerializer
    roles = open_to(Role.ANNOTATOR, "list", "retrieve")

    def create(self, request: Request, **path: int) -> Response:
        """Add a label. Without a key, it gets the first that is free."""
        return self.show(add_label(self.project, self.user, **self.read(LabelSerializer)), 201)

    @extend_schema(request=LabelChangeSerializer)
    @checks_seen
    def partial_update(self, request: Request, **path: int) -> Response:
        """Change the description or the key."""
        label, changes = self.get_object(), self.read(LabelChangeSerializer)
        return self.show(update_label(label, self.user, seen=self.seen, **changes))

    def perform_destroy(self, instance: Label) -> None:
        remove_label(instance, self.user)
