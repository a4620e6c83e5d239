"""The audit log."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers

from annotation_platform.api.common.base import InProject
from annotation_platform.projects.models import AuditEntry


class AuditEntrySerializer(serializers.ModelSerializer):
    actor = serializers.CharField(allow_null=True, help_text="A name. Null where a rule acted.")

    class Meta:
        model = AuditEntry
        fields = ["id", "actor", "action", "detail", "created_at"]


@extend_schema(tags=["projects"])
class AuditLogViewSet(mixins.ListModelMixin, InProject):
    """The audit log records who did what in the project, newest first."""

    queryset = AuditEntry.objects.select_related("actor")
    serializer_class = AuditEntrySerializer
