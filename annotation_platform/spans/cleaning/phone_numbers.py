"""What the numbering plans say of some digits: whether they are a phone number, and which one."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import product

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat

NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}([.-])\d{3}\1)\d{4}")
# Pseudonyms depend on this order: a national number is the first of these countries' that has it.
_TRUNK_ZERO_REGIONS = ("GB", "NL", "FR", "AU", "DE")
_OTHER_TRUNK_ZERO_REGIONS = ("JP", "CN", "CH", "TW", "KR", "UA", "IN", "AR", "IT")
_REGIONS_WITHOUT_ZERO = ("US", "ES", "CN", "RU", "IN", "MX", "BR", "IT")
_COUNTRY_CODES = frozenset(map(str, phonenumbers.COUNTRY_CODE_TO_REGION_CODE))
_NOT_A_DIGIT = re.compile(r"\D")
_GROUP_IN_FORMAT = re.compile(r"\(\\d(?:\{(\d+)(?:,(\d+))?\})?\)")


def digits_of(written: str) -> str:
    return _NOT_A_DIGIT.sub("", written)


def is_international(written: str) -> bool:
    return written.lstrip("( ").startswith(("+", "00"))


@lru_cache(maxsize=10_000)
def is_assigned(written: str) -> bool:
    """Whether a country that the number may be from has such numbers."""
    digits = digits_of(written)
    if is_international(written):
        return _valid(written, "GB") is not None
    if digits.startswith("0"):
        regions = _TRUNK_ZERO_REGIONS + _OTHER_TRUNK_ZERO_REGIONS
        return 10 <= len(digits) <= 13 and any(_valid(digits, region) for region in regions)
    if len(digits) > 10 and _valid(f"+{digits}", None):
        return True
    return 9 <= len(digits) <= 11 and any(_valid(digits, each) for each in _REGIONS_WITHOUT_ZERO)


@lru_cache(maxsize=10_000)
def has_national_grouping(written: str) -> bool:
    """Whether any country has this number, and writes it in these groups."""
    bare = written.lstrip("(")
    for trunk in ("", "0", "8", "06"):
        if bare.startswith(trunk) and not written.startswith("0 "):
            groups = re.findall(r"\d+", bare[len(trunk) :])
            for region, opening in _groupings().get((trunk, *map(len, groups)), ()):
                if re.match(opening, "".join(groups)) and _valid(written, region):
                    return True
    return False


@cache
def _groupings() -> dict[tuple[str | int, ...], list[tuple[str, str]]]:
    """For a trunk prefix and the lengths of groups: the regions, and how such numbers open."""
    groupings: dict[tuple[str | int, ...], list[tuple[str, str]]] = defaultdict(list)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        if not (plan := phonenumbers.PhoneMetadata.metadata_for_region(region)):
            continue
        for layout in plan.number_format:
            has_trunk = layout.national_prefix_formatting_rule not in (None, "(\\1)")
            trunk = plan.national_prefix if has_trunk else ""
            sizes = _GROUP_IN_FORMAT.findall(layout.pattern or "")
            ranges = [range(int(least or 1), int(most or least or 1) + 1) for least, most in sizes]
            opening = layout.leading_digits_pattern[0] if layout.leading_digits_pattern else ""
            for lengths in product(*ranges):
                groupings[(trunk or "", *lengths)].append((region, opening))
    return groupings


def is_full_number(digits: str) -> bool:
    """Whether these are exactly the digits that are dialled after a "+"."""
    number = _valid(f"+{digits}", None)
    return number is not None and _e164(number) == f"+{digits}"


def is_north_american(digits: str) -> bool:
    return len(digits.removeprefix("1")) == 10 and _valid(digits, "US") is not None


def has_possible_length(written: str) -> bool:
    """Unassigned or mistyped numbers are still somebody's."""
    if is_international(written) and (number := _parsed(written, "GB")):
        reason = phonenumbers.is_possible_number_with_reason(number)
        return reason == phonenumbers.ValidationResult.IS_POSSIBLE
    digits = digits_of(written)
    longest = 13 if written.startswith("(0") else 11 + digits.startswith("0")
    return 9 <= len(digits) <= longest or is_assigned(written)


@lru_cache(maxsize=10_000)
def canonical(written: str) -> str:
    """The number in the E.164 form where the plans tell its country, or else its digits."""
    digits, bare = digits_of(written), written.lstrip("( ")
    if NORTH_AMERICAN.fullmatch(written) or NORTH_AMERICAN.fullmatch(bare):
        return f"+1{digits[-10:]}"
    if is_international(written):
        if bare.startswith("+") and _has_no_trunk_prefix(digits):
            return f"+{digits}"
        number = _parsed(bare, "GB")  # Any region that dials abroad with 00 will do.
        return _e164(number) if number else "+" * bare.startswith("+") + digits
    regions = _TRUNK_ZERO_REGIONS if digits.startswith("0") and len(digits) >= 10 else ("US",)
    number = next(filter(None, (_valid(digits, region) for region in regions)), None)
    return _e164(number) if number else digits


class Directory:
    """The full numbers in a corpus. They tell the country of the same number written without it."""

    def __init__(self) -> None:
        self._countries: dict[str, str] = {}

    def add(self, written: str) -> None:
        number = canonical(written)
        country = _country_code(number[1:]) if number.startswith("+") else ""
        national = number[1 + len(country) :].lstrip("0")
        if country and national and is_international(written):
            self._countries[national] = number[: -len(national)]

    def full_number(self, written: str) -> str | None:
        if is_international(written) or len(digits := digits_of(written)) < 8:
            return None
        # Before the national number may stand a trunk prefix, or the country's code without "+".
        for length in range(4):
            prefix, national = digits[:length], digits[length:]
            country = self._countries.get(national)
            if country and prefix in ("", "0", "8", country[1:]):
                return country + national
        return None


def _has_no_trunk_prefix(digits: str) -> bool:
    """Such a number is its digits, and needs no parsing, which is slow."""
    if not (country := _country_code(digits)):
        return True
    trunk = _trunk_prefix(country)
    return not (trunk and trunk.match(digits[len(country) :]))


@cache
def _trunk_prefix(country: str) -> re.Pattern[str] | None:
    region = phonenumbers.region_code_for_country_code(int(country))
    plan = phonenumbers.PhoneMetadata.metadata_for_region(region)
    trunk = plan and plan.national_prefix_for_parsing
    return re.compile(trunk) if trunk else None


def _country_code(digits: str) -> str:
    for code in digits[:1], digits[:2], digits[:3]:
        if code in _COUNTRY_CODES:
            return code
    return ""


def _parsed(written: str, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse("+" * ("+" in written) + digits_of(written), region)
    except phonenumbers.NumberParseException:
        return None


def _valid(written: str, region: str | None) -> PhoneNumber | None:
    number = _parsed(written, region)
    return number if number and phonenumbers.is_valid_number(number) else None


def _e164(number: PhoneNumber) -> str:
    return phonenumbers.format_number(number, PhoneNumberFormat.E164)
