"""What the pages of machines show about a language model."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from annotation_platform.crowd.models import Machine
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import budget_of
from annotation_platform.guidelines.versions import newest_version
from annotation_platform.machines.language_model.kind import LANGUAGE_MODEL
from annotation_platform.machines.language_model.servers import named_servers
from annotation_platform.machines.language_model.usage import failed_calls, outlook_of, usage_of
from annotation_platform.projects.errors import Refusal

_FAILURES_SHOWN = 10


def setting_up() -> dict[str, Any]:
    """What to show in place of the form while no model can be chosen."""
    try:
        if named_servers():
            return {}
        fault = ""
    except Refusal as refusal:
        fault = str(refusal)
    return {"file": settings.LANGUAGE_MODELS_FILE, "fault": fault}


def about_language_model(machine: Machine) -> dict[str, Any]:
    """For leads. It is empty for a machine of another kind."""
    if machine.kind != LANGUAGE_MODEL.name:
        return {}
    project, content = machine.project, machine.content
    newest = newest_version(project)
    same = {"kind": machine.kind, "server": content["server"], "addition_of": machine.pk}
    return {
        "prompt": content["prompt"],
        "usage": usage_of(machine),
        "outlook": outlook_of(machine),
        "failed": failed_calls(machine)[:_FAILURES_SHOWN],
        "currency": budget_of(project).currency,
        "available": ledger.totals(project).available,
        "newer_guideline": newest is not None and newest.pk != content["guideline"],
        "variant": urlencode(same),
    }
