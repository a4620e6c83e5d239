"""Reviewing assignments."""

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.base import InProject, open_to
from annotation_platform.api.fields import IdFilter, Input
from annotation_platform.crowd.decisions import approve_assignment, reject_assignment
from annotation_platform.crowd.models import Assignment
from annotation_platform.projects.models import Role


class AssignmentSerializer(serializers.ModelSerializer):
    decided_by = serializers.CharField(allow_null=True, help_text="The reviewer's name.")

    class Meta:
        model = Assignment
        # Never the token: whoever has it can submit in the annotator's name.
        fields = [
            "id",
            "batch",
            "annotator",
            "state",
            "leased_at",
            "expires_at",
            "submitted_at",
            "decided_at",
            "decided_by",
            "reason",
        ]


class RejectionSerializer(Input):
    reason = serializers.CharField(help_text="The annotator sees it.")


class AssignmentFilter(filters.FilterSet):  # type: ignore[misc]
    batch = IdFilter()
    annotator = IdFilter()
    state = filters.ChoiceFilter(choices=Assignment.State.choices)


@extend_schema(tags=["assignments"])
class AssignmentViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject):
    """One annotator's work on one HIT. Its answers are at `answers/?assignment=`."""

    queryset = Assignment.objects.select_related("decided_by")
    project_path = "batch__project"
    serializer_class = AssignmentSerializer
    filterset_class = AssignmentFilter
    roles = open_to(Role.REVIEWER, "list", "retrieve", "approve", "reject")

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def approve(self, request: Request, **path: int) -> Response:
        """Approve for good. This also overturns a rejection."""
        return self.show(approve_assignment(self.get_object(), self.user))

    @extend_schema(request=RejectionSerializer)
    @action(["post"], detail=True)
    def reject(self, request: Request, **path: int) -> Response:
        """The answers leave agreement and consensus, and their slots open for someone else."""
        assignment = self.get_object()
        return self.show(reject_assignment(assignment, self.user, **self.read(RejectionSerializer)))
