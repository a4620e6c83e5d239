"""What each marketplace charges on top. Free of Django, for the `cost` command."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from annotation_platform.spans.errors import InputError

CENT = Decimal("0.01")
MTURK_LARGE_HIT = 10
"""From this many assignments a HIT, MTurk's fee doubles."""
_MTURK, _MTURK_LARGE, _MTURK_MASTERS = Decimal("0.2"), Decimal("0.4"), Decimal("0.05")
# The academic rate before VAT. Publishing asks Prolific for the account's own.
_PROLIFIC = Decimal(1) / 3


class Cost(NamedTuple):
    rewards: Decimal
    fees: Decimal

    @property
    def total(self) -> Decimal:
        return self.rewards + self.fees


def mturk_fee(reward: Decimal, *, assignments: int = 1, masters: bool = False) -> Decimal:
    """For one assignment of a HIT with so many, or for one bonus."""
    rate = _MTURK_LARGE if assignments >= MTURK_LARGE_HIT else _MTURK
    return max(_cents(reward * rate), CENT) + _cents(reward * _MTURK_MASTERS * masters)


def list_cost(
    marketplace: str, hits: int, assignments: int, reward: Decimal, *, masters: bool = False
) -> Cost:
    """At list prices, for `hits` HITs with `assignments` assignments each."""
    fees = {
        "link": 0 * CENT,
        "mturk": mturk_fee(reward, assignments=assignments, masters=masters),
        "prolific": _cents(reward * _PROLIFIC),
    }
    if marketplace not in fees:
        raise InputError(f"there is no marketplace {marketplace!r}; choose from {', '.join(fees)}")
    if masters and marketplace != "mturk":
        raise InputError("only MTurk has Masters")
    return Cost(_cents(reward * hits * assignments), fees[marketplace] * hits * assignments)


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)
