"""All that a lead should know before publishing a draft. Asking changes nothing."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from annotation_platform.consensus.annotators import too_fast_annotators
from annotation_platform.crowd import ledger
from annotation_platform.crowd.budgets import budget_of
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.typical_time import Forecast, forecast_seconds
from annotation_platform.marketplaces.errors import MarketplaceError
from annotation_platform.marketplaces.hourly_pay import FAIR_RATE, per_hour
from annotation_platform.marketplaces.publishing import Estimate, estimate, publishing_problems
from annotation_platform.marketplaces.registry import marketplace_of
from annotation_platform.projects.errors import Refusal


@dataclass(frozen=True)
class Quote:
    batch: Batch
    currency: str
    estimate: Estimate | None
    """None where the marketplace would not name its fee."""
    available: Decimal
    balance: Decimal | None
    time: Forecast
    problems: list[str]
    """Each of them stops publishing."""

    @property
    def hit_seconds(self) -> float:
        return self.time.seconds * min(self.batch.listings_per_hit, self.batch.entries.count())

    @property
    def hourly_pay(self) -> Decimal | None:
        return per_hour(self.batch.reward, self.hit_seconds)

    @property
    def warnings(self) -> list[str]:
        found, hourly = [], self.hourly_pay
        if self.batch.reward and hourly is not None and hourly < FAIR_RATE:
            found.append(f"The expected pay is under {FAIR_RATE} {self.currency} an hour.")
        if self.estimate and not self.problems:
            worst = self.estimate.worst_case.total
            if worst > self.available:
                found.append("The budget does not cover the worst case. Work stops at its cap.")
            if self.balance is not None and worst > self.balance:
                found.append("The account's balance does not cover the worst case.")
        return found


def quote(batch: Batch) -> Quote:
    if batch.state != Batch.State.DRAFT:
        raise Refusal("This batch is published already.")
    budget, priced, balance = budget_of(batch.project), None, None
    available = ledger.available_to(batch)
    problems = publishing_problems(batch)
    try:
        priced = estimate(batch)
    except MarketplaceError as error:
        problems.append(str(error))
    if budget.pk and priced and priced.expected.total > available:
        problems.append(
            f"This batch needs {priced.expected.total} {budget.currency}, and the budget has "
            f"{available} left."
        )
    if budget.may_use_accounts or not batch.is_live:  # the real balance is the operator's
        with suppress(MarketplaceError):  # it is among the problems
            balance = marketplace_of(batch).balance()
    problems = list(dict.fromkeys(problems))
    time = forecast_seconds(batch, without=too_fast_annotators(batch.project))
    return Quote(batch, budget.currency, priced, available, balance, time, problems)
