"""What each marketplace charges on top. Free of Django, for the `cost` command."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

CENT = Decimal("0.01")
MTURK_LARGE_HIT = 10
"""From this many assignments a HIT, MTurk's fee doubles."""
_MTURK, _MTURK_LARGE, _MTURK_MASTERS = Decimal("0.2"), Decimal("0.4"), Decimal("0.05")


class Cost(NamedTuple):
    rewards: Decimal
    fees: Decimal

    @property
    def total(self) -> Decimal:
        return self.rewards + self.fees


def mturk_fee(reward: Decimal, assignments: int = 1, *, masters: bool = False) -> Decimal:
    """MTurk's fee for one assignment of a HIT that has `assignments` of them, or for one bonus."""
    rate = _MTURK_LARGE if assignments >= MTURK_LARGE_HIT else _MTURK
    return max(_cents(reward * rate), CENT) + _cents(reward * _MTURK_MASTERS * masters)


def prolific_fee(reward: Decimal, assignments: int = 1) -> Decimal:
    """The academic rate before VAT. Publishing asks Prolific for the account's own."""
    return _cents(reward / 3)


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)
