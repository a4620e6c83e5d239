from django.db import models

from annotation_platform.consensus.models import Consensus


class MethodComparison(models.Model):
    """Every method on a consensus's answers, scored on the listings that have been reviewed."""

    consensus = models.OneToOneField(Consensus, models.CASCADE, related_name="comparison")
    figures = models.JSONField()
    began_from = models.JSONField(help_text="How many of those reviews began from each method.")
    inputs = models.JSONField(help_text="The state of answers and reviews when they were read.")
    computed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Comparison for consensus {self.consensus_id}"
