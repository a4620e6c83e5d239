from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation_platform.crowd.models.annotators import Annotator
from annotation_platform.crowd.models.batches import Batch
from annotation_platform.crowd.models.work import Answer
from annotation_platform.projects.models import User


class Standing(models.Model):
    """Whether a batch takes an annotator's answers."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="standings")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="standings")
    trusted = models.BooleanField(default=True)
    decided_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Who overruled the gold."
    )
    due = models.BooleanField(default=False, help_text="Grades have changed since the verdict.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["due"], condition=Q(due=True), name="standings_due")]
        constraints = [models.UniqueConstraint(fields=["batch", "annotator"], name="standing_once")]

    def __str__(self) -> str:
        return "trusted" if self.trusted else "untrusted"


class Contest(models.Model):
    """An annotator says that a gold question is wrong."""

    class State(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        DISMISSED = "dismissed"

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="contest")
    message = models.TextField(max_length=2000)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    reply = models.TextField(blank=True, max_length=2000)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Contest {self.pk}"
