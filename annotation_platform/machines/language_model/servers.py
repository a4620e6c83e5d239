"""The servers that the operator has named. Nobody else can say where text goes."""

from django.conf import settings

from annotation_platform.crowd.models import Machine
from annotation_platform.crowd.money.budgets import budget_of
from annotation_platform.crowd.money.ledger import NO_BUDGET, NOT_ALLOWED
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.language_models.server import Server, read_servers


def named_servers() -> dict[str, Server]:
    """The file is read each time, so that a new model, key or price needs no restart."""
    path = settings.LANGUAGE_MODELS_FILE
    try:
        return read_servers(path) if path.exists() else {}
    except (InputError, OSError) as error:
        raise Refusal(f"The operator's list of language models has a fault: {error}") from None


def server_of(machine: Machine) -> Server:
    """The machine's server with today's key and prices, if it is still the one that was chosen."""
    content = machine.content
    server = named_servers().get(content["server"])
    if server is None or (server.host, server.model) != (content["host"], content["model"]):
        raise Refusal(
            f"The operator no longer offers {content['model']} at {content['host']} under the "
            f"name “{content['server']}”. Add a new machine for another model."
        )
    # Stored replies are for passages of the size that the machine began with.
    return server.model_copy(update={"passage_characters": content["passage_characters"]})


def why_not_payable(project: Project, server: Server) -> str:
    if server.is_free:
        return ""
    if not (budget := budget_of(project)).is_set:
        return NO_BUDGET
    if budget.currency != server.currency:
        return (
            f"This model's prices are in {server.currency}, and the budget is in "
            f"{budget.currency}. Ask the operator to list the model in that currency too."
        )
    return "" if budget.may_use_accounts else NOT_ALLOWED
