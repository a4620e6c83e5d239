"""Prolific's fees, with VAT. They are those of the workspace that holds the project."""

from contextlib import suppress
from decimal import Decimal

from annotation_platform.marketplaces.errors import MarketplaceError
from annotation_platform.marketplaces.prolific.client import Client, to_cents
from annotation_platform.marketplaces.prolific.replies import Price, PricedDraft

_PRICE_CHECK = {
    "name": "Crowdspan price check",
    "description": "This draft is never published, and can be deleted.",
    "external_study_url": "https://example.com/",
    "prolific_id_option": "not_required",
    "completion_codes": [{"code": "UNUSED", "code_type": "COMPLETED", "actions": []}],
    "estimated_completion_time": 1,
    "total_available_places": 1,
}


def workspace_fee(client: Client, reward: Decimal) -> Decimal:
    """The workspace's fee. Only a study shows its rates, so this makes a draft and deletes it."""
    fields = _PRICE_CHECK | {"project": client.project, "reward": to_cents(reward)}
    draft = client.post(PricedDraft, "studies/", **fields)
    with suppress(MarketplaceError):  # a draft that is left behind costs nothing
        client.send("DELETE", f"studies/{draft.id}/")
    return draft.total_cost - reward


def token_owners_fee(client: Client, amount: Decimal) -> Decimal:
    """Estimate the fee without writing anything, at the rates of the token's owner."""
    path = "study-cost-calculator/"
    price = client.post(Price, path, reward=to_cents(amount), total_available_places=1)
    return price.total_cost - amount
