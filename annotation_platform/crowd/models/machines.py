from django.db import models
from django.utils import timezone

from annotation_platform.crowd.models.annotators import Annotator
from annotation_platform.crowd.models.batches import Batch
from annotation_platform.projects.fingerprints import Fingerprinted
from annotation_platform.projects.models import Job, Project


class WithoutContent(models.Manager["Machine"]):
    def get_queryset(self) -> models.QuerySet["Machine"]:
        return super().get_queryset().defer("content")


class Machine(Fingerprinted):
    """An annotator that is a program. Its answers fill a batch of their own, and no paid slot."""

    fingerprinted_fields = ("label_map",)

    project = models.ForeignKey(Project, models.CASCADE, related_name="machines")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=30)
    description = models.TextField(help_text="What it was made from.")
    content = models.JSONField(help_text="Whatever its kind needs in order to answer.")
    report = models.JSONField(null=True, help_text="What reading its file moved or left out.")
    labels = models.JSONField(null=True, help_text="Its own. Null until its model has been read.")
    label_map = models.JSONField(
        default=dict, blank=True, help_text="The project's name for its label; null drops it."
    )
    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="+")
    batch = models.OneToOneField(Batch, models.CASCADE, related_name="machine")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    skipped = models.PositiveIntegerField(
        default=0, help_text="Listings of its last run that it had no prediction for."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = WithoutContent()

    class Meta:
        ordering = ["id"]
        base_manager_name = "objects"
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="machine_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_busy(self) -> bool:
        """Whether the machine is loading its model or answering."""
        return self.job is not None and self.job.is_active
