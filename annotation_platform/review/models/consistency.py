from django.db import models
from django.utils import timezone

from annotation_platform.projects.models import Project, User


class ConsistencyReport(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="consistency_report")
    reviews = models.PositiveIntegerField(help_text="How many had been saved, plus withdrawals.")
    phrases = models.JSONField()

    def __str__(self) -> str:
        return f"consistency of project {self.project_id}"


class BulkFix(models.Model):
    """One phrase, marked or unmarked in many reviews at once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="bulk_fixes")
    phrase = models.TextField()
    label = models.TextField(blank=True, help_text="Empty where the phrase was unmarked.")
    steps = models.JSONField(help_text="For each listing, the ids of its review before and after.")
    changed = models.PositiveIntegerField(help_text="How many places it changed.")
    outdated = models.PositiveIntegerField(help_text="Places left alone: they were edited first.")
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)
    kept = models.PositiveIntegerField(
        default=0, help_text="Places that undo left alone: they were edited since."
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Bulk fix {self.pk}"
