"""Typing an amount of money."""

from decimal import Decimal
from typing import Any

from django import forms

from annotation_platform.crowd.money.currencies import smallest_unit, with_decimals


class AmountField(forms.DecimalField):
    """The operation checks its decimals. With a currency, the browser helps with them too."""

    def __init__(self, currency: str = "", **options: Any) -> None:
        super().__init__(min_value=0, max_digits=16, decimal_places=6, **options)
        self.show_in(currency)

    def show_in(self, currency: str, *, can_change: bool = False) -> None:
        self.currency = currency
        step = smallest_unit(currency) if currency and not can_change else "any"
        self.widget.attrs["step"] = str(step)

    def prepare_value(self, value: Any) -> Any:
        is_stored = isinstance(value, Decimal) and self.currency
        return str(with_decimals(value, self.currency)) if is_stored else value
