from django.db import models
from django.utils import timezone

from annotation_platform.crowd.models import AmountField, Annotator, Batch
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.tokens import new_token


class WorkInvitation(models.Model):
    """Lets one person into a batch at our own link."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    name = models.CharField(
        max_length=100, blank=True, help_text="Whom it is for. On use, it moves to the annotator."
    )
    annotator = models.ForeignKey(Annotator, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class Payout(models.Model):
    """What became due at our own link in one stretch of the ledger. Stretches never overlap."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="payouts")
    after_entry = models.PositiveBigIntegerField()
    last_entry = models.PositiveBigIntegerField()
    total = AmountField()
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    downloaded_at = models.DateTimeField(null=True, help_text="Until then, nobody has its names.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "after_entry"], name="paid_out_once")
        ]

    def __str__(self) -> str:
        return f"Payout {self.pk}"
