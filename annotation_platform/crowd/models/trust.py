from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation_platform.crowd.models.annotators import Annotator
from annotation_platform.crowd.models.batches import Batch
from annotation_platform.crowd.models.work import Answer
from annotation_platform.projects.models import User


class Standing(models.Model):
    """Whether a batch takes an annotator's answers."""

    class Reason(models.TextChoices):
        GOLD = "gold", "Failed the gold"
        OTHERS = "others", "Differs from the other answers"
        LEAD = "lead", "A lead's decision"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="standings")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="standings")
    trusted = models.BooleanField(default=True)
    reason = models.CharField(
        max_length=10, choices=Reason, blank=True, help_text="Why they were stopped, if they were."
    )
    evidence = models.TextField(blank=True, help_text="The figures on which a rule stopped them.")
    counts_through = models.PositiveBigIntegerField(
        default=0, help_text="Their last assignment whose answers count although they are stopped."
    )
    decided_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Who overruled the rules."
    )
    due = models.BooleanField(default=False, help_text="The evidence has changed since.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["due"], condition=Q(due=True), name="standings_due")]
        constraints = [models.UniqueConstraint(fields=["batch", "annotator"], name="standing_once")]

    def __str__(self) -> str:
        return "trusted" if self.trusted else "untrusted"


class Match(models.Model):
    """How far above chance an answer agrees with its gold, or with earlier answers beside it."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="match")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="+", db_index=False)
    is_uniform = models.BooleanField(help_text="The answer treats the whole text alike.")
    gold_skill = models.FloatField(null=True)
    skills = models.JSONField(default=list, help_text="Pairs of an earlier answer's id and skill.")

    class Meta:
        indexes = [models.Index(fields=["annotator", "id"], name="matches_by_annotator")]

    def __str__(self) -> str:
        return f"match of answer {self.answer_id}"


class Contest(models.Model):
    """An annotator's claim that a gold question is wrong."""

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
