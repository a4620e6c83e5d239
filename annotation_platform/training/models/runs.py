import math
from typing import Any

from django.db import models

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User
from annotation_platform.releases.models import Release, ReleaseListing
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.training.models.base import MadeByJob


class Run(MadeByJob):
    """One training, or a search of several. Either leaves one model."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    release = models.ForeignKey(Release, models.RESTRICT, related_name="runs")
    name = models.CharField(max_length=100)
    settings = models.JSONField(help_text="Every setting, before the search changes any.")
    vary = models.JSONField(help_text="Pairs of a setting and its values; their order counts.")
    seeds = models.PositiveSmallIntegerField()
    drawn_trials = models.PositiveIntegerField(null=True, help_text="Null is the whole grid.")
    adaptation = models.JSONField(help_text="What the encoder learns from first.")
    adapted_on = models.JSONField(
        default=list, help_text="For each source: its texts, and its vocabulary overlap with train."
    )
    position = models.JSONField(null=True, help_text="Its last report: training, stage and step.")
    resumed_at = models.JSONField(null=True, help_text="Its first report after a checkpoint.")
    checkpoint = models.JSONField(default=dict, help_text="Stored names of unfinished work.")
    files = models.JSONField(default=dict, help_text="Stored names of the model's files.")
    record = models.JSONField(null=True, help_text="The model's crowdspan.json.")
    trials = models.JSONField(default=list, help_text="Dev F1 by seed, with mean and spread.")
    chosen = models.PositiveIntegerField(
        null=True, help_text="The training that dev chose, from 1."
    )
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def plan(self) -> Plan:
        return Plan(dict(self.vary), self.seeds, self.drawn_trials)

    @property
    def trainings(self) -> int:
        """How many models the run trained, once it has finished."""
        return len(self.trials) * self.seeds

    @property
    def chosen_trial(self) -> int | None:
        return self.chosen and math.ceil(self.chosen / self.seeds)

    @property
    def uses_encoder(self) -> bool:
        """Whether the run's model is an encoder, or its search may yet choose one."""
        base = self.model_settings
        return not all(
            each.is_crf for each in ([base] if self.record else self.plan.every_run(base))
        )

    @property
    def model_settings(self) -> Settings:
        """The settings of the chosen model, once there is one."""
        stored: dict[str, Any] = self.record["settings"] if self.record else self.settings
        return Settings(**stored)

    @property
    def storage_folder(self) -> str:
        return f"models/{self.project_id}/{self.pk}"

    def releases_learnt_from(self) -> list[Release]:
        """The run's own release, and any that its model learnt as another task."""
        if not (self.record and self.record["counts"]["task"]):
            return [self.release]
        return [self.release, *self.project.releases.filter(pk=self.adaptation["task_release"])]

    def require_model(self) -> None:
        if not self.finished_at:
            raise Refusal(f"The run “{self}” has no model: it is {self.state}.")


class CurvePoint(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="points")
    training = models.PositiveIntegerField(help_text="Of a search's, from 1.")
    stage = models.CharField(max_length=10, help_text="domain, task or train.")
    step = models.PositiveIntegerField()
    loss = models.FloatField(help_text="The mean since the point before.")
    dev_f1 = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"step {self.step} of run {self.run_id}"


class ScoredListing(models.Model):
    """The model's spans on a listing of dev or test."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="scored")
    entry = models.ForeignKey(ReleaseListing, models.CASCADE, related_name="+")
    spans = models.JSONField(help_text="Each with its confidence.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "entry"], name="scored_once")]

    def __str__(self) -> str:
        return f"run {self.run_id} on entry {self.entry_id}"
