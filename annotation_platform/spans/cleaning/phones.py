"""Replacing phone numbers.

Listings are full of digits that some country would accept as a number, so one counts only with a
country code, a trunk zero, the North American layout, or a word such as "call" before it.
"""

import re
from functools import lru_cache

import phonenumbers

from annotation_platform.spans.cleaning.pseudonyms import pseudonym

_HINT = re.compile(r"[0-9](?:[ \xa0()./-]{0,3}[0-9]){6}")
_DIGIT_RUN = re.compile(r"(?<![\w$€£])(?<!\d[.,/-])\(?\+? ?\(?\d(?:[ \xa0()./-]{0,3}\d){6,30}")
_GROUP = re.compile(r"\d+")
_CUE = re.compile(
    r"\b(?:call|text|txt|sms|tel|telephone|phone|mobile|cell|fax|whats ?app|signal|viber|telegram"
    r"|contact|reach|hotline)(?:\W{1,3}(?:me|us|at|on|is|no|nr|number|now|via)){0,3}\W{0,4}$",
    re.IGNORECASE,
)
_AMOUNT_FOLLOWS = re.compile(
    r"[.,]\d{1,2}\b|[^\W\d_]| ?(?:[%$€£]|(?:[mkuµ]?g|mcg|ml|oz|grams?|pills|tabs|usd|eur)\b)",
    re.IGNORECASE,
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}([.-])\d{3}\1)\d{4}")
_DATE_OR_CAS = re.compile(
    r"(?:\d{1,2}[./ -]\d{1,2}[./ -]\d{4}|\d{1,2}([./-])\d{1,2}\1\d\d(?![./-]\d)"
    r"|\d{4}[./-]\d\d[./-]\d\d|\d{2,7}-\d\d-\d|\d{4}-\d{4}-\d\d|\d{1,3}\.\d{1,2} \S*)(?!\d)"
)
_OPENS_LIKE_A_NUMBER = re.compile(rf"\(?[+0]|\(?{_NORTH_AMERICAN.pattern}")
_TABLE_ROW = re.compile(r"(?!\(?\+)(?:(?=.*\d\.\d).*\d \d|(?:.* )?\d\d/\d\d(?: |$))")
_TRUNK_ZERO_REGIONS = ("GB", "NL", "FR", "AU", "DE")


def replace_phones(text: str, key: bytes) -> str:
    parts, copied, position = [], 0, 0
    while hint := _HINT.search(text, position):
        if not (run := _DIGIT_RUN.search(text, max(position, hint.start() - 4))):
            break
        start = run.start() + text.startswith(" ", run.start())
        if found := _number_at(text, start, run.end()):
            end, number = found
            start += text[start] == "(" and ")" not in text[start:end]
            parts += [text[copied:start], pseudonym(key, "phone", number)]
            copied = position = end
        else:
            position = next(_GROUP.finditer(text, start)).end()
    return "".join([*parts, text[copied:]])


def phone_pseudonym(value: str, key: bytes) -> str:
    """For a value that is known to be a phone number, however it is written."""
    return pseudonym(key, "phone", _recognised(value, cued=True) or _digits(value))


def _number_at(text: str, start: int, limit: int) -> tuple[int, str] | None:
    """The end and the canonical form of a number that begins at `start`. Amounts may follow it."""
    if _DATE_OR_CAS.match(text, start):
        return None
    cued = _CUE.search(text, max(0, start - 40), start) is not None
    if not (cued or _OPENS_LIKE_A_NUMBER.match(text, start)):
        return None
    ends = [group.end() for group in _GROUP.finditer(text, start, limit)]
    written = [
        text[start:end]
        for end in reversed(ends)
        if 7 <= len(_digits(text[start:end])) <= 17 and not _AMOUNT_FOLLOWS.match(text, end)
    ]
    written = [each for each in written if not (_is_price_list(each) or _TABLE_ROW.match(each))]
    if len(written) == 1 and (number := _plainly_international(written[0])):
        return start + len(written[0]), number
    for each in written:
        if number := _recognised(each, cued=cued):
            return start + len(each), number
    for each in written:  # unassigned or mistyped numbers are still somebody's
        if cued or (each.lstrip("(").startswith("+") and len(_digits(each)) >= 10):
            return start + len(each), "+" * ("+" in each) + _digits(each)
    return None


def _plainly_international(written: str) -> str | None:
    """With no trunk prefix to take out, a number is its digits, with no need to validate it."""
    digits = _digits(written)
    if not (written.startswith("+") and written.isascii() and len(digits) >= 10):
        return None
    for length in (1, 2, 3):
        region = phonenumbers.region_code_for_country_code(int(digits[:length]))
        if plan := phonenumbers.PhoneMetadata.metadata_for_region(region):
            trunk = plan.national_prefix_for_parsing
            return None if trunk and re.match(trunk, digits[length:]) else f"+{digits}"
    return None


@lru_cache(maxsize=10_000)
def _recognised(written: str, *, cued: bool) -> str | None:
    bare = written.lstrip("(")
    if _NORTH_AMERICAN.fullmatch(written) or _NORTH_AMERICAN.fullmatch(bare):
        return "+1" + _digits(written)[-10:]
    regions: tuple[str, ...] = ()
    if bare.startswith(("+", "00")):
        regions = ("GB",)  # any region that dials abroad with 00 will do
    elif re.match(r"0[1-9]", bare) and len(_digits(bare)) >= 10:
        regions = _TRUNK_ZERO_REGIONS
    elif cued:
        regions = ("US",)
    for region in regions:
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


def _is_price_list(written: str) -> bool:
    groups = _GROUP.findall(written)
    amounts = [int(group) for group in groups]
    is_round = all(amount % 5 == 0 for amount in amounts) and amounts == sorted(amounts)
    return len(groups) > 1 and is_round and all(g[0] != "0" and len(g) <= 5 for g in groups)


def _digits(written: str) -> str:
    return "".join(_GROUP.findall(written))
