"""A column for money."""

from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db import models

ZERO = Decimal("0.00")
LARGEST = Decimal(1_000_000_000)
_PLACES = 6

if TYPE_CHECKING:
    _Column = models.Field[Decimal, Decimal]
else:
    _Column = models.Field


class AmountField(_Column):
    """A decimal, stored as whole millionths because SQLite would add decimals as floats.

    That holds any currency's smallest coin, and prices far under a cent.
    """

    places = _PLACES

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, stored: int | None, *_: object) -> Decimal | None:
        return None if stored is None else _shortest(Decimal(stored).scaleb(-self.places))

    def get_prep_value(self, amount: Any) -> int | None:
        return None if amount is None else int(as_amount(amount, self.places).scaleb(self.places))

    def to_python(self, value: Any) -> Decimal | None:
        return None if value is None else as_amount(value, self.places)


def as_amount(value: object, places: int = _PLACES) -> Decimal:
    """Never rounds: whoever computes a finer amount has to decide which way it goes."""
    try:
        amount = Decimal(str(value))
        if amount.copy_abs() <= LARGEST and amount == round(amount, places):
            return _shortest(amount)
    except InvalidOperation:
        pass
    raise ValidationError(f"An amount is a number with at most {places} decimals, up to a billion.")


def _shortest(amount: Decimal) -> Decimal:
    """With two decimals, or as many more as it needs."""
    in_cents = amount.quantize(ZERO)
    return in_cents if in_cents == amount else amount.normalize()
