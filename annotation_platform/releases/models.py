from django.db import models
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.projects.models import Project, User
from annotation_platform.review.models import Review


class Release(models.Model):
    """A frozen data set. It is whole once it has a checksum, and never changes after that."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=100)
    recipe = models.JSONField(help_text="What was taken, and how it was split.")
    labels = models.JSONField(default=list, help_text="Names and descriptions.")
    checksum = models.CharField(max_length=64, blank=True)
    card = models.TextField(blank=True, help_text="The data card, in Markdown.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="release_once")]

    def __str__(self) -> str:
        return self.name


class ReleaseListing(models.Model):
    """The listing's text is frozen by this row; its spans are copied into it."""

    class Split(models.TextChoices):
        TRAIN = "train"
        DEV = "dev"
        TEST = "test"

    release = models.ForeignKey(Release, models.CASCADE, related_name="entries")
    listing = models.ForeignKey(Listing, models.RESTRICT, related_name="release_entries")
    split = models.CharField(max_length=5, choices=Split)
    shot_rank = models.PositiveIntegerField(
        null=True, help_text="In train: the few-shot subset of n holds the ranks under n."
    )
    spans = models.JSONField(help_text='Each with "alternatives", "optional" and "confidence".')
    confidence = models.FloatField(null=True, help_text="Null where an expert reviewed it.")
    review = models.ForeignKey(Review, models.RESTRICT, null=True, related_name="release_entries")
    answer_ids = models.JSONField(default=list, help_text="The answers that counted, then.")

    class Meta:
        ordering = ["listing_id"]
        constraints = [
            models.UniqueConstraint(fields=["release", "listing"], name="listing_once_a_release")
        ]

    def __str__(self) -> str:
        return f"listing {self.listing_id} in release {self.release_id}"
