"""A column for money."""

from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models

ZERO = Decimal("0.00")
LARGEST = Decimal(1_000_000_000)

if TYPE_CHECKING:
    _Column = models.Field[Decimal, Decimal]
else:
    _Column = models.Field


class AmountField(_Column):
    """A decimal with two places, stored as whole cents: SQLite would add decimals as floats."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, cents: int | None, *_: object) -> Decimal | None:
        return None if cents is None else Decimal(cents).scaleb(-2)

    def get_prep_value(self, amount: Any) -> int | None:
        return None if amount is None else int(as_amount(amount).scaleb(2))

    def to_python(self, value: Any) -> Decimal | None:
        return None if value is None else as_amount(value)

    def formfield(self, *args: Any, **kwargs: Any) -> forms.Field | None:
        digits: dict[str, Any] = {
            "form_class": forms.DecimalField,
            "max_digits": 11,
            "decimal_places": 2,
        }
        return super().formfield(*args, **(digits | kwargs))


def as_amount(value: object) -> Decimal:
    """Never rounds: a fraction of a cent is a mistake upstream."""
    try:
        amount = Decimal(str(value))
        if abs(amount) <= LARGEST and amount == amount.quantize(ZERO):
            return amount.quantize(ZERO)
    except InvalidOperation:
        pass
    raise ValidationError("An amount is a number with at most two decimals, up to a billion.")
