"""Our own link as a marketplace. Work arrives by itself, and money leaves in a payout file."""

from decimal import Decimal

from django import forms

from annotation_platform.crowd.models import ZERO, Batch
from annotation_platform.marketplaces.interface import Marketplace
from annotation_platform.marketplaces.models import Order, Receipt
from annotation_platform.projects.job_runner import Progress


class OwnLink(Marketplace):
    title = "Own link"
    modes = (Batch.Mode.LIVE,)
    options_form = forms.Form

    def problems(self) -> list[str]:
        return []

    def reward_fee(self) -> Decimal:
        return ZERO

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return ZERO

    def balance(self) -> None:
        return None

    def offer(self, progress: Progress) -> None:
        """The link reads the batch's state at each visit."""

    def pull(self, progress: Progress) -> bool:
        return False

    def deliver(self, receipt: Receipt) -> Receipt.State:
        return Receipt.State(receipt.assignment.state)

    def send(self, order: Order) -> None:
        """Its ledger entry is what puts a bonus in the payout file."""

    def was_sent(self, order: Order) -> bool:
        return False

    def statement(self) -> None:
        return None
