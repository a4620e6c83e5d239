from django.db import models
from django.db.models import F
from django.utils import timezone

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Batch
from annotation_platform.projects.models import Project


class AgreementReport(models.Model):
    """Annotators and listings appear in it by primary key."""

    batch = models.OneToOneField(Batch, models.CASCADE, related_name="agreement")
    revision = models.PositiveBigIntegerField(help_text="The batch's, when the answers were read.")
    figures = models.JSONField(help_text="Overall, for each label and for each annotator.")
    pairs = models.JSONField()
    disputed = models.JSONField()
    computed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"agreement in batch {self.batch_id}"

    @property
    def is_current(self) -> bool:
        return self.revision == self.batch.revision


class Consensus(models.Model):
    """One method over the counted answers of some batches. It follows them as they change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="consensuses")
    name = models.CharField(max_length=100)
    method = models.CharField(max_length=30)
    threshold = models.FloatField(null=True, blank=True)
    summary = models.JSONField(null=True, blank=True, help_text="Counts. Null until computed.")
    created_at = models.DateTimeField(default=timezone.now)
    computed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_current(self) -> bool:
        """A list prefetches "sources__batch" for this."""
        behind = any(source.revision < source.batch.revision for source in self.sources.all())
        return self.computed_at is not None and not behind

    @property
    def holds_withdrawn_answers(self) -> bool:
        return self.sources.filter(revision__lt=F("batch__withdrawal_revision")).exists()


class ConsensusSource(models.Model):
    consensus = models.ForeignKey(Consensus, models.CASCADE, related_name="sources")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="consensus_sources")
    revision = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["batch_id"]

    def __str__(self) -> str:
        return f"batch {self.batch_id} at revision {self.revision}"


class ConsensusListing(models.Model):
    consensus = models.ForeignKey(Consensus, models.CASCADE, related_name="results")
    listing = models.ForeignKey(Listing, models.CASCADE, related_name="consensus_results")
    spans = models.JSONField(help_text="Each with its confidence.")
    confidence = models.FloatField(help_text="The expected span F1 of these spans.")
    answers = models.PositiveIntegerField()

    class Meta:
        ordering = ["listing_id"]
        indexes = [models.Index(fields=["consensus", "confidence"])]
        constraints = [
            models.UniqueConstraint(fields=["consensus", "listing"], name="one_result_a_listing")
        ]

    def __str__(self) -> str:
        return f"consensus {self.consensus_id} on listing {self.listing_id}"
