"""A column for money."""

from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db import models

ZERO = Decimal("0.00")
LARGEST = Decimal(1_000_000_000)
_PLACES = 6

_Set = TypeVar("_Set", contravariant=True)
_Get = TypeVar("_Get", covariant=True)

if TYPE_CHECKING:

    class _Column(models.Field[_Set, _Get]):
        # django-stubs reads these, and adds None for a nullable column.
        _pyi_private_set_type: Decimal
        _pyi_private_get_type: Decimal
else:

    class _Column(models.Field, Generic[_Set, _Get]):
        pass


class AmountField(_Column[_Set, _Get]):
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
    """Convert a value to an amount without rounding: the caller must decide which way it goes."""
    try:
        amount = Decimal(str(value))
        if amount.copy_abs() <= LARGEST and amount == round(amount, places):
            return _shortest(amount)
    except InvalidOperation:
        pass
    raise ValidationError(f"An amount is a number with at most {places} decimals, up to a billion.")


def _shortest(amount: Decimal) -> Decimal:
    """The amount with two decimals, or as many more as it needs."""
    in_cents = amount.quantize(ZERO)
    return in_cents if in_cents == amount else amount.normalize()
