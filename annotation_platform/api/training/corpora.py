"""Files to adapt an encoder on."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import InProject
from annotation_platform.api.common.fields import Input
from annotation_platform.api.common.reading import ReportSerializer, encoding_field
from annotation_platform.api.training.runs import MadeByJobSerializer
from annotation_platform.training.corpora import delete_corpus, upload_corpus
from annotation_platform.training.models import OutsideCorpus


class CorpusSerializer(MadeByJobSerializer):
    report = ReportSerializer(allow_null=True)

    class Meta:
        model = OutsideCorpus
        fields = [
            *("id", "name", "kind", *MadeByJobSerializer.Meta.fields),
            *("size", "compared_with", "shared_words", "span_words", "encoding", "report"),
        ]


class CorpusUploadSerializer(Input):
    kind = serializers.ChoiceField(OutsideCorpus.Kind.choices)
    file = serializers.FileField()
    encoding = encoding_field()


@extend_schema(tags=["training"])
class CorpusViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject
):
    """A corpus is extra training data: unlabelled text, annotated text or a term list.

    Each comes with its vocabulary overlap.
    """

    queryset = OutsideCorpus.objects.select_related("job")
    serializer_class = CorpusSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=CorpusUploadSerializer)
    def create(self, request: Request, **path: int) -> Response:
        """Upload a corpus. A run can use it once its `state` is done."""
        given = self.read(CorpusUploadSerializer)
        return self.show(upload_corpus(self.project, self.user, **given), 201)

    def perform_destroy(self, instance: OutsideCorpus) -> None:
        delete_corpus(instance, self.user)
