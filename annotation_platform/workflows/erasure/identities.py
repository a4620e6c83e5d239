"""Erasing who an annotator is. Their spans, grades and pay stay, under a number."""

from django.db import transaction

from annotation_platform.crowd.models import Annotator, Contest, Identity
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import User
from annotation_platform.workflows.erasure.obligations import unsettled_pay

_PEOPLE = (Annotator.Kind.CROWD, Annotator.Kind.EXPERT)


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
    # Any free text from or to them may name them.
    annotator.answers.exclude(comment="").update(comment="")
    assignments.update(reason="")
    Contest.objects.filter(answer__annotator=annotator).update(message="", reply="")
    Receipt.objects.filter(assignment__in=assignments).update(raw_answer="")
    Order.objects.filter(assignment__in=assignments).update(text="", error="")
    ids = set(assignments.values_list("pk", flat=True))
    for entry in project.audit_log.filter(detail__has_keys=["assignment", "reason"]).iterator():
        if entry.detail["assignment"] in ids:
            del entry.detail["reason"]
            entry.save(update_fields=["detail"])
    for source in project.imports.filter(options__annotator=annotator.identity.key):
        source.options["annotator"] = ""
        source.save(update_fields=["options"])
    Identity.objects.filter(annotator=annotator).delete()
    audit.record(project, actor, "identity erased", annotator=annotator.pk)
    return Annotator.objects.get(pk=annotator.pk)
