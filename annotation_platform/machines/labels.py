"""Reading a machine's labels as the project's."""

from django.db import transaction

from annotation_platform.crowd.models import Machine
from annotation_platform.db.locks import locked
from annotation_platform.guidelines.label_maps import LabelMap, check_targets
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.tables.table import listed
from annotation_platform.spans.text import check_text


def targets_of(machine: Machine) -> dict[str, str | None]:
    """The project's label for each of the machine's: as mapped, or its namesake in any case."""
    names = list(machine.project.labels.values_list("name", flat=True))
    namesakes = {name.casefold(): name for name in names}
    targets = {}
    for own in machine.labels or ():
        if machine.label_map.get(own, "") in (*names, None):
            targets[own] = machine.label_map[own]
        elif own.casefold() in namesakes:
            targets[own] = own if own in names else namesakes[own.casefold()]
    return targets


def unmapped_labels(machine: Machine) -> list[str]:
    targets = targets_of(machine)
    return [own for own in machine.labels or () if own not in targets]


def require_targets(machine: Machine) -> dict[str, str | None]:
    if unmapped := unmapped_labels(machine):
        raise Refusal(
            f"The project has no label {listed(unmapped)}. Map or drop each first, on the page "
            f"of the machine “{machine}”."
        )
    return targets_of(machine)


def check_label_map(machine: Machine, label_map: LabelMap) -> None:
    check_targets(label_map, set(machine.project.labels.values_list("name", flat=True)))
    for own in label_map:
        check_text(own, "a label", limits.LABEL_CHARACTERS)
        if machine.labels is not None and own not in machine.labels:
            raise InputError(f"this machine has no label {own!r}, only {listed(machine.labels)}")


@transaction.atomic
def map_labels(
    machine: Machine, actor: User, label_map: LabelMap, *, seen: str | None = None
) -> Machine:
    """Map a machine's labels to the project's. Labels that are left out keep their mapping."""
    machine = locked(machine)
    check_label_map(machine, label_map)
    present = targets_of(machine)
    changed = [own for own in label_map if present.get(own, label_map[own]) != label_map[own]]
    if changed:
        machine.require_seen("the mapping of this machine's labels", seen)
    if changed and (machine.batch.entries.exists() or machine.batch.answers.exists()):
        raise Refusal(
            f"Its answers read {changed[0]!r} another way, and answers never change. "
            "Add a new machine for the new mapping."
        )
    machine.label_map |= label_map
    machine.save(update_fields=["label_map"])
    audit.record(machine.project, actor, "machine's labels mapped", machine=machine.pk)
    return machine
