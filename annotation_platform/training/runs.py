"""Starting, resuming and deleting a run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from django.db import transaction

from annotation_platform.db.locks import locked
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.releases.models import Release
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.text import check_text
from annotation_platform.training import queueing, storage
from annotation_platform.training.adaptation import Adaptation
from annotation_platform.training.encoders import checked_model_name
from annotation_platform.training.models import LabelCheck, Picks, Run

NAME_CHARACTERS = 100
ROBERTA = "FacebookAI/roberta-base"


@transaction.atomic
def start_run(
    release: Release,
    actor: User,
    *,
    name: str = "",
    settings: Mapping[str, object] | None = None,
    plan: Plan | None = None,
    adaptation: Adaptation | None = None,
) -> Run:
    """Queue a training run, refusing now whatever can be.

    `settings` are changes to the defaults.
    """
    project, adaptation = locked(release.project), adaptation or Adaptation()
    release.require_available()
    adaptation.check(project)
    base = Settings().changed(settings or {})
    base = replace(base, model=checked_model_name(base.model, actor, example=ROBERTA))
    plan = _with_checked_values(plan or Plan(), actor)
    trainings = plan.every_run(base)
    _check_release(release, trainings)
    _check_effect(plan.vary, trainings, adaptation)
    name = " ".join(check_text(name, "the name", NAME_CHARACTERS).split())
    run = project.runs.create(
        release=release,
        name=name,
        settings=base.as_json(),
        vary=list(plan.vary.items()),
        seeds=plan.seeds,
        drawn_trials=plan.trials and len(trainings) // plan.seeds,
        adaptation=asdict(adaptation),
        created_by=actor,
    )
    run.name = name or f"Run {run.pk}"
    _queue(run)
    audit.record(project, actor, "run started", run=run.pk, name=run.name, release=release.name)
    return run


@transaction.atomic
def resume_run(run: Run, actor: User) -> Run:
    """A cancelled or failed run goes on from its last checkpoint, if it reached one."""
    run = locked(run)
    if run.finished_at or run.is_active:
        raise Refusal(f"Only a cancelled or failed run can be resumed; this one is {run.state}.")
    run.release.require_available()
    _queue(run)
    audit.record(run.project, actor, "run resumed", run=run.pk, name=run.name)
    return run


@transaction.atomic
def delete_run(run: Run, actor: User) -> None:
    """Delete a run with its model and checkpoints."""
    run = locked(run)
    uses = [*Picks.objects.filter(run=run), *LabelCheck.objects.filter(run=run)]
    if any(row.is_active for row in (run, *uses)):
        raise Refusal("This run is at work. Cancel that first.")
    audit.record(run.project, actor, "run deleted", name=run.name)
    folder = run.storage_folder
    transaction.on_commit(lambda: storage.delete_stored(storage.stored_names(folder)))
    run.delete()


def forget_lost_checkpoints() -> None:
    """A backup can miss a checkpoint that was being replaced. Its run then starts again."""
    for run in Run.objects.filter(finished_at=None):
        if not set(run.checkpoint.values()) <= set(storage.stored_names(run.storage_folder)):
            Run.objects.filter(pk=run.pk).update(checkpoint={})


def _queue(run: Run) -> None:
    run.job = queueing.enqueue(run.project, queueing.TRAIN_JOB, run.pk, encoder=run.uses_encoder)
    run.save(update_fields=["name", "job"])


def _with_checked_values(plan: Plan, actor: User) -> Plan:
    axes = plan.axes()
    if "model" in axes:
        axes["model"] = [checked_model_name(name, actor, example=ROBERTA) for name in axes["model"]]
    return replace(plan, vary=axes)


def _check_release(release: Release, trainings: Sequence[Settings]) -> None:
    figures = release.statistics or {}
    for split in "train", "dev":
        if not figures[split]["spans"]:
            lack = "has no spans" if figures[split]["documents"] else "is empty"
            raise Refusal(f"The {split} split of “{release}” {lack}. Make a larger release.")
    size = figures["train"]["documents"]
    if (most := max(each.few_shot for each in trainings)) > size:
        raise InputError(f"few_shot is {most:,}, but the train split has only {size:,} listings")


def _check_effect(
    varied: Collection[str], trainings: Sequence[Settings], adaptation: Adaptation
) -> None:
    """Hours must not go into trials that cannot differ."""
    for each in trainings:
        adapts = (adaptation.has_domain and each.domain_epochs) or (
            adaptation.has_task and each.task_epochs
        )
        if each.is_crf and adapts:
            raise InputError("the CRF cannot be adapted to a domain or a task; choose an encoder")
    for name in varied:
        if not any(name in each.in_use() for each in trainings):
            raise InputError(f"this model does not read {name}, so trying values changes nothing")
    for stage, given in ("domain", adaptation.has_domain), ("task", adaptation.has_task):
        if f"{stage}_epochs" in varied and not given:
            raise InputError(f"to vary {stage}_epochs, choose data for {stage} adaptation")
