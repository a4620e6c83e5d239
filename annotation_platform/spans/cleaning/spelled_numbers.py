"""Phone numbers with digits written as words, which people use to get past a site's filter."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning import phone_numbers as plans
from annotation_platform.spans.cleaning.draft import Draft, Found

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CHARACTERS = "零一二三四五六七八九"
_VALUES = {word: str(value) for each in (_WORDS, _CHARACTERS) for value, word in enumerate(each)}
_VALUES |= {"oh": "0", "\u3007": "0", "幺": "1"}
_DIGIT = re.compile(rf"(?<![a-z])(?:{'|'.join(_WORDS)}|oh)(?![a-z])|[{_CHARACTERS}幺\u3007]|\d")
_NUMBER = re.compile(rf"(?:{_DIGIT.pattern})(?:[ ,.-]{{0,2}}(?:{_DIGIT.pattern})){{6,}}+")


def spelled_numbers(draft: Draft) -> Iterator[re.Match[str]]:
    if len(draft.words.intersection(_WORDS)) > 2 or "一" in draft.rare or "幺" in draft.rare:
        numbers = _NUMBER.finditer(draft.folded)
        yield from (each for each in numbers if sum(map(str.isalpha, each[0])) > 4)


def find_spelled_phones(draft: Draft) -> Iterator[Found]:
    for number in spelled_numbers(draft):
        digits = "".join(_VALUES.get(each, each) for each in _DIGIT.findall(number[0]))
        is_counting = digits in "012345678901" or digits in "109876543210"
        if len(digits) >= 10 and not is_counting and plans.is_assigned(digits):
            yield Found(*number.span(), "phone", plans.canonical(digits))
