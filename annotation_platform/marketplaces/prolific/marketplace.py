"""Prolific behind the marketplace interface."""

from decimal import Decimal

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from annotation_platform.crowd.models import Assignment, Batch, Budget
from annotation_platform.marketplaces.addresses import is_loopback
from annotation_platform.marketplaces.errors import MarketplaceError
from annotation_platform.marketplaces.interface import Charge, Marketplace
from annotation_platform.marketplaces.models import Order, ProlificStudy, Receipt
from annotation_platform.marketplaces.prolific import (
    deciding,
    groups,
    pricing,
    pulling,
    recruiting,
    sending,
    statement,
)
from annotation_platform.marketplaces.prolific.client import client_for
from annotation_platform.marketplaces.prolific.options import LEAST_HOURLY_PAY, ProlificOptions
from annotation_platform.marketplaces.prolific.status import status_of
from annotation_platform.projects.job_runner import Progress


class Prolific(Marketplace):
    notice = (
        "Participants work on this server, so a live study needs a public address. "
        "Prolific pays for work that nobody has decided on after 21 days."
    )
    modes = (Batch.Mode.REHEARSAL, Batch.Mode.LIVE)
    options_form = ProlificOptions
    order_kinds = (Order.Kind.BONUS, Order.Kind.MESSAGE, Order.Kind.RETURN)
    rejection_categories = tuple(Assignment.Category)
    credential_settings = ("PROLIFIC_TOKEN", "PROLIFIC_PROJECT")
    status = staticmethod(status_of)

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self.client = client_for(batch)

    def problems(self) -> list[str]:
        try:
            currency, found = (
                self.client.balance().currency,
                groups.problems(self.batch, self.client),
            )
        except MarketplaceError as error:
            return [str(error)]
        return found + (self._live_problems(currency) if self.batch.is_live else [])

    def reward_fee(self) -> Decimal:
        allowed = Budget.objects.filter(project=self.batch.project_id, may_use_accounts=True)
        if self.batch.is_live and not allowed.exists():  # then it may not write to the account
            return pricing.token_owners_fee(self.client, self.batch.reward)
        return pricing.workspace_fee(self.client, self.batch.reward)

    def bonus_fee(self, amount: Decimal) -> Decimal:
        """Estimate a bonus's fee. The workspace's own fee replaces it before the bonus is paid."""
        return pricing.token_owners_fee(self.client, amount)

    def balance(self) -> Decimal:
        return self.client.balance().available

    def offer(self, progress: Progress) -> None:
        recruiting.follow_batch(self._study(), self.client)

    def pull(self, progress: Progress) -> bool:
        more_can_come = pulling.pull_submissions(self._study(), self.client, progress)
        return more_can_come or self._bonus_is_under_way()

    def deliver(self, receipt: Receipt) -> Receipt.State:
        return deciding.deliver(receipt.assignment, self.client)

    def send(self, order: Order) -> None:
        sending.send(order, self.client)

    def was_sent(self, order: Order) -> bool | None:
        return sending.was_sent(order, self.client)

    def statement(self) -> list[Charge]:
        return statement.charges(self._study(), self.client)

    def exit_url(self, assignment: Assignment) -> str:
        if assignment.submitted_at is None:  # the code is for finished work alone
            return self.return_url()
        return f"{self.client.site_url}/submissions/complete?cc={self._study().completion_code}"

    def return_url(self) -> str:
        """Where a participant gives a submission back."""
        return f"{self.client.site_url}/submissions"

    def _study(self) -> ProlificStudy:
        study, _ = ProlificStudy.objects.get_or_create(batch=self.batch)
        study.batch = self.batch
        return study

    def _bonus_is_under_way(self) -> bool:
        """Whether a bonus is not yet in Prolific's books, where it would look like a difference."""
        delay = self.client.bonus_delay
        bonuses = Order.objects.filter(assignment__batch=self.batch, kind=Order.Kind.BONUS)
        recent = Q(state=Order.State.WAITING) | Q(sent_at__gt=timezone.now() - delay)
        return bool(delay) and bonuses.filter(recent).exists()

    def _live_problems(self, currency: str) -> list[str]:
        batch, problems = self.batch, []
        if not settings.PUBLIC_URL or is_loopback(settings.PUBLIC_URL):
            problems.append("Participants cannot reach this server: set a public CROWDSPAN_URL.")
        if (
            budget := Budget.objects.filter(project=batch.project)
            .exclude(currency=currency)
            .first()
        ):
            problems.append(f"The budget is in {budget.currency}, but Prolific pays in {currency}.")
        hourly = batch.reward * 60 / batch.options["estimated_minutes"]
        if hourly < (least := LEAST_HOURLY_PAY.get(currency, 0)):
            problems.append(
                f"The reward comes to {hourly:.2f} {currency} an hour, and Prolific asks for "
                f"at least {least}."
            )
        return problems
