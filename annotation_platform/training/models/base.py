from django.db import models
from django.utils import timezone

from annotation_platform.projects.models import Job


class MadeByJob(models.Model):
    """A row that a job completes. The commit that stores the result sets `finished_at`."""

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        if self.finished_at:
            return Job.State.DONE.value
        return str(self.job.state if self.job else Job.State.CANCELLED)

    @property
    def is_active(self) -> bool:
        return self.state in (Job.State.QUEUED, Job.State.RUNNING)

    @property
    def error(self) -> str:
        return self.job.error if self.job and not self.finished_at else ""
