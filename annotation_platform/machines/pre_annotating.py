"""Having a machine mark a batch's listings before its crowd does."""

from django.db import transaction

from annotation_platform.crowd.batches.pre_annotations import awaiting_pre_annotation
from annotation_platform.crowd.models import Batch, Machine
from annotation_platform.db.locks import locked
from annotation_platform.machines.running import ask_to_answer, is_answering, unseen_gold
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User


@transaction.atomic
def pre_annotate(batch: Batch, actor: User, machine: Machine | None) -> Batch:
    """Choose a draft's machine, or none. It answers the listings and gold that it has not yet.

    Once the batch is open, only the same machine can be named again, for gold added since.
    """
    if machine is not None:
        machine = locked(machine)  # before the batch, as deleting the machine does
    batch = locked(batch)
    if machine != batch.pre_annotator:
        _choose(batch, actor, machine)
    elif machine is not None and is_answering(machine):
        return batch
    if machine is not None:
        waiting = awaiting_pre_annotation(batch)
        if waiting or unseen_gold(machine).exists():
            ask_to_answer(machine, actor, waiting)
    return batch


def _choose(batch: Batch, actor: User, machine: Machine | None) -> None:
    if batch.state != Batch.State.DRAFT:
        raise Refusal("Pre-annotation is fixed once a batch has been opened.")
    if reason := batch.task_kind.why_no_pre_annotation:
        raise Refusal(reason)
    if machine is not None and machine.project_id != batch.project_id:
        raise Refusal("Choose a machine of this project.")
    batch.pre_annotator = machine
    batch.clean()
    batch.save(update_fields=["pre_annotator"])
    chosen = batch.pre_annotator_id
    audit.record(batch.project, actor, "pre-annotation set", batch=batch.pk, machine=chosen)
