from django.db import models
from django.utils import timezone

from annotation_platform.consensus.models import Consensus
from annotation_platform.corpus.models import Listing
from annotation_platform.projects.models import Project, User


class Audit(models.Model):
    """A random sample of the listings of a consensus that nobody had reviewed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audits")
    consensus = models.ForeignKey(Consensus, models.SET_NULL, null=True, related_name="+")
    consensus_name = models.CharField(max_length=100)
    consensus_as_of = models.DateTimeField(help_text="When the consensus had been computed.")
    seed = models.PositiveIntegerField()
    target = models.FloatField(help_text="The span F1 that is good enough to stop reviewing.")
    population = models.JSONField(help_text="The ids of the unreviewed listings, in drawing order.")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Audit {self.pk}"

    @property
    def consensus_changed(self) -> bool:
        return self.consensus is None or self.consensus.computed_at != self.consensus_as_of


class AuditListing(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="sample")
    listing = models.ForeignKey(Listing, models.RESTRICT, related_name="audit_entries")
    draw = models.PositiveIntegerField(help_text="1 at first, and one more for each enlargement.")
    spans = models.JSONField(help_text="The consensus when the listing was drawn.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["audit", "listing"], name="listing_once_an_audit")
        ]

    def __str__(self) -> str:
        return f"listing {self.listing_id} in audit {self.audit_id}"
