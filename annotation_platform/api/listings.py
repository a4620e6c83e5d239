"""Browsing and searching listings."""

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers

from annotation_platform.api.base import InProject, open_to
from annotation_platform.api.fields import IdFilter
from annotation_platform.corpus.models import Listing
from annotation_platform.corpus.search import search_listings
from annotation_platform.projects.models import Role


class ListingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Listing
        fields = read_only_fields = ["id", "external_id", "title", "text", "length", "metadata"]


class ListingFilter(filters.FilterSet):  # type: ignore[misc]
    search = filters.CharFilter(
        method=lambda listings, _name, query: search_listings(listings, query),
        help_text="A phrase in the title or text, in any case, or an external id.",
    )
    batch = IdFilter("batch_entries__batch")


@extend_schema(tags=["listings"])
class ListingViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject):
    """The texts to annotate. They come in through imports."""

    queryset = Listing.objects.all()
    serializer_class = ListingSerializer
    filterset_class = ListingFilter
    roles = open_to(Role.REVIEWER, "list", "retrieve")
