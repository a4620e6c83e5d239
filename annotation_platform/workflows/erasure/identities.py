"""Erasing who an annotator is. Their spans, grades and pay stay, under a number."""

from pathlib import Path

from django.db import transaction

from annotation_platform.consensus.models import BulkDecision
from annotation_platform.crowd.models import Annotator, Contest, Identity
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import User
from annotation_platform.workflows.dismissal import revoke_hits
from annotation_platform.workflows.erasure.obligations import unsettled_pay

_PEOPLE = (Annotator.Kind.CROWD, Annotator.Kind.EXPERT)
_UNREADABLE = "The answers could not be read."


def is_erasable(annotator: Annotator) -> bool:
    """The identity of a model or of a simulated annotator is what tells it from people."""
    identity = getattr(annotator, "identity", None)
    return identity is not None and identity.source != "simulated" and annotator.kind in _PEOPLE


@transaction.atomic
def erase_identity(annotator: Annotator, actor: User) -> Annotator:
    annotator = locked(annotator)
    project, assignments = annotator.project, annotator.assignments.all()
    if not is_erasable(annotator):
        raise Refusal("No person's identity is stored for this annotator.")
    if steps := unsettled_pay(project, assignments):
        raise Refusal(" ".join(["They could lose pay if you erased them now.", *steps]))
    ids = set(assignments.values_list("pk", flat=True))
    bulks = project.bulk_decisions.exclude(reason="").select_related("job")
    own_bulks = [bulk for bulk in bulks if ids.issuperset(bulk.assignment_ids)]
    if any(bulk.job and bulk.job.is_active for bulk in own_bulks):
        raise Refusal("Their work is being rejected in bulk. Try again when that has ended.")
    # Any free text from or to them may name them.
    annotator.answers.exclude(comment="").update(comment="")
    assignments.update(reason="")
    assignments.exclude(malformed="").update(malformed=_UNREADABLE)
    BulkDecision.objects.filter(pk__in=[bulk.pk for bulk in own_bulks]).update(reason="")
    Contest.objects.filter(answer__annotator=annotator).update(message="", reply="")
    Receipt.objects.filter(assignment__in=assignments).update(raw_answer="")
    Order.objects.filter(assignment__in=assignments).update(text="", error="")
    for entry in project.audit_log.filter(detail__has_keys=["assignment", "reason"]).iterator():
        if entry.detail["assignment"] in ids:
            del entry.detail["reason"]
            entry.save(update_fields=["detail"])
    _erase_from_imports(annotator)
    revoke_hits(annotator)  # late work would earn pay that can reach nobody
    Identity.objects.filter(annotator=annotator).delete()
    audit.record(project, actor, "identity erased", annotator=annotator.pk)
    return Annotator.objects.get(pk=annotator.pk)


def _erase_from_imports(annotator: Annotator) -> None:
    """A file that names nobody gives its own name to its annotator, and to its batch."""
    project, key, number = annotator.project, annotator.identity.key, f"Annotator {annotator.pk}"
    for source in project.imports.filter(options__annotator=key):
        source.options["annotator"] = ""
        source.save(update_fields=["options"])
    for source in project.imports.filter(pk__in=annotator.answers.values("source")):
        if Path(source.name).stem == key:
            entries = project.audit_log.filter(action="answers imported", detail__file=source.name)
            source.name = number + Path(source.name).suffix
            source.save(update_fields=["name"])
            entries.update(detail={"file": source.name})
            project.batches.filter(name=key, pk__in=source.answers.values("batch")).update(
                name=number
            )
