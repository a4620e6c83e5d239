from django.db import models

from annotation_platform.projects.models import Project, User
from annotation_platform.releases.models import ReleaseListing
from annotation_platform.training.models.base import MadeByJob
from annotation_platform.training.models.runs import Run


class PredictionRequest(MadeByJob):
    """Pasted texts and a model's spans on them. The sweep soon deletes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="predictions")
    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions")
    asked_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="Nobody else may read it."
    )
    documents = models.JSONField()
    results = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"prediction {self.pk}"


class Picks(MadeByJob):
    """The listings that a model would learn most from."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="picks")
    count = models.PositiveIntegerField()
    candidates = models.PositiveIntegerField(null=True, help_text="Listings that the model read.")
    picked = models.JSONField(default=list, help_text="Listing and confidence, the best first.")

    def __str__(self) -> str:
        return f"picks of run {self.run_id}"


class LabelCheck(MadeByJob):
    """A search for wrong labels in the train split of a run's release."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="label_check")
    folds = models.PositiveSmallIntegerField()
    folds_done = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"label check of run {self.run_id}"


class Suspect(models.Model):
    """A listing on which a model that never saw it contradicts the release."""

    label_check = models.ForeignKey(LabelCheck, models.CASCADE, related_name="suspects")
    entry = models.ForeignKey(ReleaseListing, models.CASCADE, related_name="suspicions")
    spans = models.JSONField(help_text="The model's, each with its confidence.")
    suspicion = models.FloatField(
        help_text="The disputed spans, weighed by the model's confidence."
    )

    class Meta:
        ordering = ["-suspicion", "entry_id"]

    def __str__(self) -> str:
        return f"suspect entry {self.entry_id}"
