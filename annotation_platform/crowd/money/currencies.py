"""What depends on a currency: its decimals, and a fair hourly rate. Free of Django."""

from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_precision

from annotation_platform.spans.errors import InputError

# Each is about 12 US dollars at the exchange rates of 2025, rounded. A budget can name its own.
_FAIR_RATES = {
    "AED": 44, "AUD": 18, "BDT": 1450, "BHD": "4.5", "BRL": 66, "CAD": 17, "CHF": 10,
    "CLP": 11_500, "CNY": 86, "COP": 49_000, "CZK": 260, "DKK": 80, "EGP": 590, "EUR": 11,
    "GBP": 9, "HKD": 94, "HUF": 4200, "IDR": 200_000, "ILS": 42, "INR": 1050, "ISK": 1550,
    "JOD": "8.5", "JPY": 1800, "KES": 1550, "KRW": 17_000, "KWD": "3.7", "MAD": 110, "MXN": 230,
    "MYR": 52, "NGN": 18_000, "NOK": 125, "NZD": 21, "OMR": "4.6", "PHP": 690, "PKR": 3400,
    "PLN": 45, "QAR": 44, "RON": 54, "SAR": 45, "SEK": 120, "SGD": 16, "THB": 400, "TND": 36,
    "TWD": 375, "UAH": 500, "USD": 12, "VND": 310_000, "ZAR": 215,
}  # fmt: skip


@cache
def decimals_of(currency: str) -> int:
    """The currency's decimals: 0 for yen, 3 for Kuwaiti dinars, 2 if Babel does not know it."""
    return get_currency_precision(currency)


def smallest_unit(currency: str) -> Decimal:
    return Decimal(1).scaleb(-decimals_of(currency))


def with_decimals(amount: Decimal, currency: str) -> Decimal:
    """The same amount with the currency's decimals, or with more where it has a finer part."""
    usual = amount.quantize(smallest_unit(currency))
    return usual if usual == amount else amount.normalize()


def written(amount: Decimal, currency: str) -> str:
    """The amount as it is written in a sentence, such as "1,500 JPY"."""
    return f"{with_decimals(amount, currency):,f} {currency}"


def check_amount(amount: Decimal, unit: Decimal, currency: str) -> None:
    """Refuse an amount that nobody could pay, because it is no multiple of the smallest unit."""
    if amount % unit:
        raise InputError(
            f"{written(amount, currency)} has too many decimals: the smallest amount that can be "
            f"paid is {written(unit, currency)}."
        )


def usual_fair_rate(currency: str) -> Decimal | None:
    """The usual fair pay for an hour of work, or None if the currency is not in the table."""
    rate = _FAIR_RATES.get(currency)
    return None if rate is None else with_decimals(Decimal(str(rate)), currency)
