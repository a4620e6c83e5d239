"""What a run tells the database while it trains: its place, its curve and its checkpoints."""

import math
import time
from statistics import fmean

from django.db import transaction

from annotation_platform.projects.job_runner import Progress as JobProgress
from annotation_platform.spans.learning.model import Progress
from annotation_platform.training import storage
from annotation_platform.training.models import CurvePoint, Run

REPORT_SECONDS = 1.0
_POINTS_A_STAGE = 100
_REST_PER_SECOND_OF_UPLOAD = 5  # or short epochs would wait on the storage most of the time
_TRAINING_SHARE = 0.95  # scoring and storing the model follow


class Reporter:
    """The engine's `on_progress`. It raises where the job must stop."""

    def __init__(
        self, run: Run, mirror: storage.Mirror, stages: list[str], progress: JobProgress
    ) -> None:
        self._run, self._mirror, self._stages, self._progress = run, mirror, stages, progress
        self._losses: list[float] = []
        self._points: list[CurvePoint] = []
        self._has_begun = False
        self._next_report = self._next_upload = 0.0
        self._share = 0.0

    def __call__(self, training: int, trainings: int, report: Progress) -> None:
        position = {"training": training, "trainings": trainings, "stage": report.stage}
        self._run.position = position | {"step": report.step, "steps": report.steps}
        if not self._has_begun:
            self._begin(training, report)
        self._note_point(training, report)
        stages_done = self._stages.index(report.stage) + report.step / report.steps
        self._share = (training - 1 + stages_done / len(self._stages)) / trainings
        if report.dev_f1 is not None or time.monotonic() >= self._next_report:
            self._commit_with_checkpoint()

    def flush(self) -> None:
        with transaction.atomic():
            # In this transaction, so that a cancelled or replaced attempt cannot commit.
            self._progress(self._share * _TRAINING_SHARE)
            CurvePoint.objects.bulk_create(self._points)
            self._run.save(update_fields=["position", "resumed_at", "adapted_on", "checkpoint"])
        self._points.clear()
        self._next_report = time.monotonic() + REPORT_SECONDS

    def _begin(self, training: int, report: Progress) -> None:
        """Steps since the checkpoint come again, so their points go."""
        self._has_begun = True
        is_start = (training, report.stage, report.step) == (1, self._stages[0], 1)
        self._run.resumed_at = None if is_start or not self._run.checkpoint else self._run.position
        points, later_stages = (
            self._run.points,
            self._stages[self._stages.index(report.stage) + 1 :],
        )
        with transaction.atomic():
            self._progress(0)
            points.filter(training__gt=training).delete()
            points.filter(training=training, stage__in=later_stages).delete()
            points.filter(training=training, stage=report.stage, step__gte=report.step).delete()

    def _note_point(self, training: int, report: Progress) -> None:
        if report.step == 1:
            self._losses.clear()
        if report.loss is not None:
            self._losses.append(report.loss)
        is_due = report.step % math.ceil(report.steps / _POINTS_A_STAGE) == 0
        if self._losses and (is_due or report.dev_f1 is not None):
            place = {"training": training, "stage": report.stage, "step": report.step}
            figures = {"loss": fmean(self._losses), "dev_f1": report.dev_f1}
            self._points.append(CurvePoint(run=self._run, **place, **figures))
            self._losses.clear()

    def _commit_with_checkpoint(self) -> None:
        before, began = self._run.checkpoint, time.monotonic()
        if began >= self._next_upload:
            self._run.checkpoint = self._mirror.store()
            now = time.monotonic()
            self._next_upload = now + (now - began) * _REST_PER_SECOND_OF_UPLOAD
        self.flush()
        storage.delete_stored(before.values(), keep=self._run.checkpoint.values())
