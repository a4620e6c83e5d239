from django.db import models
from django.utils import timezone

from annotation_platform.projects.models import Job, Project, User
from annotation_platform.projects.tokens import new_token
from annotation_platform.spans import limits
from annotation_platform.spans.dataset import Document


def upload_path(source: "Import", _name: str) -> str:
    return f"imports/{source.project_id}/{new_token()}"


class Import(models.Model):
    """An uploaded file, how to read it, and what came of it."""

    class Kind(models.TextChoices):
        LISTINGS = "listings"
        ANSWERS = "answers"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.FileField(upload_to=upload_path)
    name = models.CharField(max_length=255)
    options = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.JSONField(
        null=True, help_text="Counts. Set by the commit that ends the import."
    )
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.result is not None:
            return Job.State.DONE
        return self.job.state if self.job else "uploaded"

    @property
    def can_start(self) -> bool:
        return self.result is None and not (self.job and self.job.is_active)


class RefusedRow(models.Model):
    source = models.ForeignKey(Import, models.CASCADE, related_name="refused_rows")
    line = models.PositiveIntegerField()
    cause = models.TextField()

    class Meta:
        ordering = ["line", "id"]

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


class VisibleListings(models.Manager["Listing"]):
    def get_queryset(self) -> models.QuerySet["Listing"]:
        return super().get_queryset().filter(staged=False)


class Listing(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="listings")
    external_id = models.CharField(max_length=limits.ID_CHARACTERS)
    title = models.TextField(blank=True)
    text = models.TextField()
    length = models.PositiveIntegerField(help_text="Code points of the text.")
    metadata = models.JSONField(default=dict, blank=True)
    source = models.ForeignKey(Import, models.RESTRICT, related_name="listings")
    source_line = models.PositiveIntegerField(null=True)
    source_digest = models.CharField(max_length=64, help_text="SHA-256 of the text as it came.")
    staged = models.BooleanField(default=False, help_text="Hidden until its import is whole.")

    objects = VisibleListings()
    including_staged = models.Manager["Listing"]()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["project", "source_digest"])]
        constraints = [
            models.UniqueConstraint(fields=["project", "external_id"], name="listing_id_once")
        ]

    def __str__(self) -> str:
        return self.external_id

    def as_document(self) -> Document:
        return Document(self.external_id, self.text, self.title, self.metadata)
