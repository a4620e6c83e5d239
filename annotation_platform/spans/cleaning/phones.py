"""Finding phone numbers, and where each ends.

Listings are full of digits that some country would accept as a number. So one counts with a country
code, near a word such as "call", or where it is valid and grouped as its country groups it. It
never counts after a word such as "UPC", nor where it reads as amounts.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from annotation_platform.spans.cleaning import phone_numbers as plans
from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import HIDDEN, Draft, Found
from annotation_platform.spans.cleaning.folding import LETTER, fold, has_unspaced
from annotation_platform.spans.cleaning.phone_numbers import Directory, digits_of
from annotation_platform.spans.cleaning.vocabulary import common_words, cue_words

_GAP = r"[ ()./ー・·•_-]{1,3}"
_DIGIT_RUN = re.compile(rf"[0-9](?:(?:{_GAP})?[0-9]){{5,}}+")
_DIGIT_RUN_SHAPE = re.compile(rb"0(?:[ ()./?_-]{0,3}0){5,}+")
_AFTER_PLUS = re.compile(r"\+\s?\(?\d")
_AFTER_TWO_ZEROS = re.compile(r"00(?<![\d.,]00) ?[1-9]")
_GROUP = re.compile(r"[0-9]+")
_OPENING = re.compile(r"(?:\(? ?\+ ?\(?|\()\Z")
_MARKS = rf"[^\w{HIDDEN}$€£¥￥]"
_CUE = re.compile(
    rf"(?:{cue('phone')}|\b[tmт][.:])(?:{_MARKS}{{0,3}}{cue('filler')}){{0,3}}{_MARKS}{{0,6}}\Z"
)
_SAME_SENTENCE = rf"(?:[^\d.;!?|\n。\uff01{HIDDEN}]|(?<=\b[dmsh]r)\.)"
_PHONE_STEM = "|".join(sorted(cue_words("phone_stem")))
_CUE_NEARBY = re.compile(rf"(?:{cue('phone')}|{_PHONE_STEM}){_SAME_SENTENCE}{{0,32}}\Z")
_CUE_FOLLOWS = re.compile(rf" ?\(?(?:on |via |for )?{cue('phone')}(?![:.]? ?[\d+({HIDDEN}])")
_NUMBER_WORD = r"(?:no|nr|number|nummer|num|номер|code|id)\b"
CODE_CUE = re.compile(
    rf"(?:{cue('code')}(?:\W{{0,3}}(?:{_NUMBER_WORD}|1[03]\b|is\b)){{0,2}}"
    rf"|{cue('numbered')}\W{{0,2}}(?:{_NUMBER_WORD}|#))[.:#№ ]{{0,4}}\Z"
)
# No list has every name of a code, but most end in "number" or are an abbreviation in capitals.
_LABEL = re.compile(
    r"(?:\b[A-Z]{2,5}|(?i:\b(?:no|id|n[º°])|nr|number|nummer|n[uú]mero|номер)|[#№号號码碼])"
    r"(?: de \w{1,20})?[.:# ]{0,3}\Z"
)
_JOINS_TWO = re.compile(r" ?(?:[/,;、|&或]|or|and|oder|und|o|y|ou|или|または)? ?")
_UNIT = re.compile(rf" ?(?:[%$€£₽](?! ?\d)|{cue('unit')})")
_RUNS_ON = re.compile(rf"[.,:/*x@=\xd7±〜~'-]\d|,-|-?{LETTER}")
_DATE_OR_CAS = re.compile(
    r"(?:[0-3]?\d([./ -])[0-3]?\d\1(?:19|20)\d\d"
    r"|(?=(?:\d\d?\D)?(?:0?\d|1[0-2])\D)[0-3]?\d([./-])[0-3]?\d\2\d\d(?![./-]\d)"
    r"|(?:19|20)\d\d[./-]\d\d[./-]\d\d|\d{2,7}-\d\d-\d(?!-\d)|\d{4}-\d{4}-\d\d(?!-\d)"
    r"|\d{1,3}\.\d{1,2} "
    r"|(?:[01]\d|2[0-3])\.?[03]0 ?- ?(?:[01]\d|2[0-4])\.?[03]0(?!-\d)|0\.\d+"
    r"|(?:0\d|1[0-2])[./]20\d\d(?![./-]\d))(?:(?<= )|(?!\d))"
)
_COORDINATES = re.compile(r"\(?\+?\d{1,2}\.\d{4,8}(?:, ?| )[-+]?\d{1,3}\.\d{4}")
_PLURAL = re.compile(r" [a-z]{3,20}s\b")
_TABLE_ROW = re.compile(r"(?=.*\d\.\d).*\d \d|(?:.* )?\d\d/\d\d(?: |$)|.* / .* / ")
_TRUNK_ZERO = re.compile(r"\(?0[1-9]|\(0 [1-9]|0 [1-9]\d \d\d? ?[/-]")
_NORTH_AMERICAN_LOCAL = re.compile(r"[2-9]\d\d-\d{4}")
# Without a word to announce them, these are more often ranges, sums and part numbers.
_DOUBTFUL = re.compile(r"\d{4} \d{4}|\d+[./-]\d+|[1-4]?\d?\d(?:\D\d{3})+")
# These are a decimal, a date, four figures in a row, and a mean with its range: "454 (351-587".
_FIGURES = re.compile(r"\d+\.\d+|\d\d?([./-])\d\d?\1\d{4}|[1-9]\d\d(?: \d{3}){3}|\d[^(]*\([^)]*")
_DIGIT_BY_DIGIT = re.compile(r"\d(?: \d){9,10}")
_RANGE = re.compile(r"\(?\d{3,6} ?- ?\d{3,6}")
# Most countries open a national number with a zero, or with an area code in brackets.
_ANY_NATIONAL_LAYOUT = re.compile(r"(?=(?:\D*+\d){9,11}\Z)(?:0[1-9]|\([\d ]{1,7}\)).*")
_SPACED_NORTH_AMERICAN = re.compile(r"(?:1[ -])?\(?[2-9]\d\d\)?[ ./-]{1,3}\d{3}[ .-]{1,3}\d{4}")
_RUSSIAN = re.compile(
    r"[78][ -]?(?:\(\d{3,4}\) ?[\d -]{6,9}|[3489]\d\d[ -]\d{3}[ -]?\d\d[ -]?\d\d|9\d{9})"
)
_CHINESE = re.compile(r"1[3-9]\d([ -]?)\d{4}\1\d{4}|400-\d{3}-\d{4}")
_SPANISH = re.compile(r"[67]\d\d(?:([ .-])\d\d\1\d\d\1\d\d|([ .-]?)\d{3}\2(?!000)\d{3})")
# Within a row of figures, only such an opening is worth the time that a closer look takes.
_OPENS_WITHIN_ROW = re.compile(
    r"\(?(?:00?[1-9]|\d{9}|[78][ -]?\(?\d{3}\b"
    r"|(?:1[ .-]?\(?)?\d{3}\)?[ ./-]{0,3}\d{3,4}[ .-]{1,3}\d{4})"
)
_PLAINLY_INTERNATIONAL = re.compile(r"[1-9]\d{0,2}[ -]?(?:\d{3,4}[ -]?\d{6,7}|\d{9,10})")
_CYRILLIC = re.compile("[\u0430-\u044f]")
_MOST_DIGITS = 17


class _Evidence(IntEnum):
    """What the words around some digits say of them."""

    CODE = -2
    LABELLED = -1
    NONE = 0
    NEARBY = 1
    ANNOUNCED = 2


class _Reading(NamedTuple):
    """One place where a number might end."""

    written: str
    ends_cleanly: bool


def find_phones(draft: Draft, directory: Directory) -> Iterator[Found]:
    for start, written in written_numbers(draft, directory):
        yield Found(start, start + len(written), "phone", phone_identity(written, directory))


def international_numbers(text: str) -> Iterator[str]:
    """The numbers of a text that open with "+" or "00". All else is passed over, to be quick."""
    if "\uff0b" in text:  # After a full-width plus, the digits are full-width too.
        text = fold(text)
    starts = [found.start() for found in _AFTER_PLUS.finditer(text)]
    starts += [found.start() for found in _AFTER_TWO_ZEROS.finditer(text)]
    for start in starts:
        stretch = Draft(text[start : start + 2 * _MOST_DIGITS])
        for place, written in islice(written_numbers(stretch, Directory()), 1):
            if place == 0:
                yield written


def phone_identity(written: str, directory: Directory) -> str:
    return directory.full_number(written) or plans.canonical(written)


def digit_runs(text: str, shapes: bytes) -> Iterator[re.Match[str]]:
    """Six digits or more in a folded text, with the gaps that a phone number may have."""
    for rough in _DIGIT_RUN_SHAPE.finditer(shapes):
        yield from _DIGIT_RUN.finditer(text, *rough.span())


def written_numbers(draft: Draft, directory: Directory) -> Iterator[tuple[int, str]]:
    """The start and the folded spelling of each phone number."""
    text, last_end = draft.folded, -1
    for run in digit_runs(text, draft.shape):
        if _is_plainly_international(run):
            yield run.start() - 1, f"+{run[0]}"
            last_end = run.end()
            continue
        groups, place = list(_GROUP.finditer(text, *run.span())), 0
        while place < len(groups):
            first = groups[place].start()
            opening = _OPENING.search(text, max(first - 4, last_end, 0), first)
            start = opening.start() + text.startswith(" ", opening.start()) if opening else first
            if place == 0 and len(run[0]) < 12 and is_amounts(text[start : run.end()]):
                break  # So short a row has no room for a number beside its amounts.
            evidence = _evidence(draft, start, last_end, is_first=place == 0)
            if place and evidence is _Evidence.NONE and not _OPENS_WITHIN_ROW.match(text, start):
                place += 1
                continue
            following = groups[place : place + _MOST_DIGITS]
            if written := _number_at(text, start, following, evidence, directory):
                stray = written[0] == "(" and ")" not in written
                yield start + stray, written[stray:]
                end = last_end = start + len(written)
            else:
                end = _end_of_code(text, following) if evidence is _Evidence.CODE else first + 1
            while place < len(groups) and groups[place].start() < end:
                place += 1


def _is_plainly_international(run: re.Match[str]) -> bool:
    """The commonest case, decided quickly: "+" and a number that no amount can be part of."""
    text, (start, end) = run.string, run.span()
    is_plain = text[start - 1 : start] == "+" and _PLAINLY_INTERNATIONAL.fullmatch(run[0])
    return bool(is_plain) and not _RUNS_ON.match(text, end) and text[start - 2 : start - 1] != "("


@lru_cache(maxsize=10_000)
def is_amounts(written: str) -> bool:
    """Whether these digits are a date, a CAS number, a round sum or a list of sizes or prices."""
    if _DATE_OR_CAS.match(written):
        return True
    groups = _GROUP.findall(written)
    if "+" not in written and _TABLE_ROW.match(written):
        return True
    if groups[0][0] == "0" or "(" in written:
        return False
    if re.fullmatch(r"\+?(?:\d{1,3}(?:[ .]\d{3})+(?<=000)|\d{3,5}0000)", written):
        return not (written[0] == "+" and len(digits_of(written)) > 10)
    amounts = [int(group) for group in groups]
    steps = [larger - smaller for smaller, larger in pairwise(amounts)]
    are_sizes = len(steps) > 2 and 0 < steps[-1] == steps[-2] == steps[-3] <= 10
    is_doubling = len(steps) > 1 and steps == amounts[:-1]
    if is_doubling or (are_sizes and "+" not in written):
        return True
    is_round = all(map(_is_round, amounts)) and amounts == sorted(amounts)
    return len(groups) > 1 and is_round and all(g[0] != "0" and len(g) <= 6 for g in groups)


def _is_round(amount: int) -> bool:
    return amount % (5 if amount < 1000 else 50) == 0


def _evidence(draft: Draft, start: int, last_end: int, *, is_first: bool) -> _Evidence:
    text = draft.folded
    if last_end >= 0 and _JOINS_TWO.fullmatch(text, last_end, start):
        return _Evidence.NEARBY
    if not is_first or text.startswith("+", start):
        return _Evidence.NONE
    if just_before(CODE_CUE, text, start):
        return _Evidence.CODE
    if just_before(_CUE, text, start):
        return _Evidence.ANNOUNCED
    if just_before(_CUE_NEARBY, text, start):
        return _Evidence.NEARBY
    return _Evidence.LABELLED if just_before(_LABEL, draft.text, start) else _Evidence.NONE


def _end_of_code(text: str, groups: list[re.Match[str]]) -> int:
    """A code ends at a wide gap, or at a space after a long stretch without one."""
    unspaced_since = groups[0].start()
    for group, following in pairwise(groups):
        gap = text[group.end() : following.start()]
        if len(gap) > 1 or (gap == " " and group.end() - unspaced_since > 6):
            return group.end()
        if gap == " ":
            unspaced_since = following.start()
    return groups[-1].end()


def _number_at(
    text: str, start: int, groups: list[re.Match[str]], evidence: _Evidence, directory: Directory
) -> str | None:
    has_plus = "+" in text[start : groups[0].start()]
    if evidence is _Evidence.CODE and not has_plus and text[start] != "(":
        return None
    if _DATE_OR_CAS.match(text, start) or _COORDINATES.match(text, start):
        return None
    if text[start].isdigit() and _is_inside_something(text, start, evidence):
        return None
    readings = [
        reading
        for reading in _readings(text, start, groups)
        if _is_number(text, start, reading, evidence, directory)
    ]
    if len(readings) < 2:
        return readings[0].written if readings else None

    def merit(reading: _Reading) -> tuple[int, ...]:
        written, is_clean = reading
        # Without a country code, some country has almost any number, which says little.
        is_assigned = plans.is_assigned(written)
        is_certain = is_assigned and plans.is_international(written)
        length = len(written) if is_clean else -len(written)
        return plans.has_possible_length(written), is_certain, is_clean, is_assigned, length

    return max(readings, key=merit).written


def _is_inside_something(text: str, start: int, evidence: _Evidence) -> bool:
    before = text[max(0, start - 2) : start]
    if re.search(r"[$€£¥￥] ?\Z", before) and not text[start - 3 : start].strip(" ")[:1].isdigit():
        return True
    return evidence <= _Evidence.NONE and bool(re.search(rf"(?:\d[.,:/-]|{LETTER}-?)\Z", before))


def _readings(text: str, start: int, groups: list[re.Match[str]]) -> Iterator[_Reading]:
    """An amount often follows a number, so each group of digits is tried as the last."""
    count, has_crossed_a_break = 0, False
    for place, group in enumerate(groups):
        end = group.end()
        previous = groups[place - 1] if place else None
        gap = text[previous.end() : group.start()] if previous else ""
        has_crossed_a_break |= count >= 7 and len(gap) > 1 and ")" not in gap
        count += len(group[0])
        if count > _MOST_DIGITS or gap == ". " or (previous and is_barcode(previous[0])):
            return
        is_three_pairs = count == 6 and place == len(group[0]) == 2
        if count < 7 and not (is_three_pairs and (gap == "-" or group is groups[-1])):
            continue
        has_extension = text[end : end + 1] == "x" and plans.NORTH_AMERICAN.match(text[start:end])
        has_unit = not has_extension and _UNIT.match(text, end) is not None
        if has_unit and (text[end] != " " or not text[end + 1].isalpha()) and len(group[0]) < 6:
            continue
        is_short = gap == " " and len(group[0]) <= 4 and group[0][0] != "0"
        is_odd = previous is not None and len(group[0]) < min(3, len(previous[0]))
        goes_on = text[end : end + 1] == " " and text[end + 1 : end + 2].isalnum()
        is_amount = is_short and goes_on and (_is_round(int(group[0])) or is_odd)
        runs_on = _RUNS_ON.match(text, end) is not None
        if has_crossed_a_break and (has_unit or runs_on):
            return  # What follows the break is an amount, as in "555-0171 - 8 000 USD".
        is_clean = not (has_crossed_a_break or has_unit or is_amount or runs_on)
        yield _Reading(text[start:end], is_clean)


def _is_number(
    text: str, start: int, reading: _Reading, evidence: _Evidence, directory: Directory
) -> bool:
    written, end = reading.written, start + len(reading.written)
    digits = digits_of(written)
    if is_amounts(written):
        return False
    if "+" in written:
        return len(digits) >= 10 or plans.is_assigned(written)
    if evidence is _Evidence.ANNOUNCED:
        return _is_announced_number(text, start, written)
    is_cut_off = re.match(rf"[.,-]\d|{LETTER}", text[end : end + 2])
    if len(digits) < 7 or is_cut_off or is_barcode(written):
        return False
    could_be_code = evidence is _Evidence.LABELLED and written.isdigit() and len(written) < 10
    if not could_be_code and _has_phone_layout(written, text[max(0, start - 30) : end + 30]):
        return True
    if _UNIT.match(text, end):
        return False
    if evidence is _Evidence.NEARBY or _CUE_FOLLOWS.match(text, end):
        is_national = _ANY_NATIONAL_LAYOUT.fullmatch(written) and reading.ends_cleanly
        is_assigned = not written.startswith("0 ") and plans.is_assigned(written)
        return bool(is_national) or is_assigned or _is_grouped_as_number(text, start, written)
    is_known = directory.full_number(written) is not None
    return is_known or (evidence is _Evidence.NONE and _needs_no_cue(text, start, written))


def _needs_no_cue(text: str, start: int, written: str) -> bool:
    if ")" not in written and written[0] == "(":
        start, written = start + 1, written[1:]
    if written.isdigit():
        return len(written) == 10 and plans.is_north_american(written)
    if _DIGIT_BY_DIGIT.fullmatch(written):
        end = start + len(written)
        return plans.is_assigned(written) and not re.match(r" \d", text[end : end + 2])
    is_doubtful = written[0] != "0" and _DOUBTFUL.fullmatch(written)
    return (
        len(digits_of(written)) > 7
        and not is_doubtful
        and _is_grouped_as_number(text, start, written)
    )


def _is_grouped_as_number(text: str, start: int, written: str) -> bool:
    """Whether some country writes a number so, and it does not read as a row of amounts."""
    if _FIGURES.fullmatch(written):
        return False
    end, amounts = start + len(written), [int(group) for group in _GROUP.findall(written)]
    if _RUNS_ON.match(text, end) or re.search(r"\d \Z", text[max(0, start - 2) : start]):
        return False
    if written.lstrip("(")[0] != "0" and ")" not in written and len(amounts) > 1:
        is_rising = amounts == sorted(amounts)
        is_range = is_rising and _RANGE.fullmatch(written) and amounts[1] < 3 * amounts[0]
        is_mostly_round = 2 * sum(map(_is_round, amounts)) > len(amounts)
        goes_on = re.match(r" \d", text[end : end + 2])
        is_row = (is_rising and len(amounts) > 3) or is_mostly_round or goes_on
        if is_range or "/" in written or (is_row and " " in written and "-" not in written):
            return False
    return bool(_NORTH_AMERICAN_LOCAL.fullmatch(written)) or plans.has_national_grouping(written)


def _is_announced_number(text: str, start: int, written: str) -> bool:
    end = start + len(written)
    if len(digits_of(written)) < 9:
        is_count = written.isdigit() and _PLURAL.match(text, end)
        is_in_row = re.fullmatch(r"\d{4} \d{4} \d{4}", text[start : end + 5])
        return not (is_count or is_in_row or _UNIT.match(text, end) or _RUNS_ON.match(text, end))
    has_zero = written.lstrip("(").startswith("0")
    if is_barcode(written) and not has_zero:  # "Phone" and "Handy" also name the goods.
        return plans.is_full_number(written)
    if written.count(" ") > 2 and not has_zero:
        return plans.is_assigned(written) or _is_grouped_as_number(text, start, written)
    return plans.has_possible_length(written)


def _has_phone_layout(written: str, surroundings: str) -> bool:
    bare, digits = written.lstrip("("), digits_of(written)
    if plans.NORTH_AMERICAN.fullmatch(written) or plans.NORTH_AMERICAN.fullmatch(bare):
        return True
    # Digits with only spaces between them may as well be amounts, or a code.
    is_plain = bare.replace(" ", "").isdigit()
    if _SPACED_NORTH_AMERICAN.fullmatch(written):
        round_groups = sum(group[0] != "0" and group[-1] in "05" for group in bare.split())
        is_in_row = re.search(r"\d \Z", surroundings.partition(written)[0])
        could_be_amounts = is_plain and (round_groups > 1 or bool(is_in_row))
        return not could_be_amounts and plans.is_north_american(digits)
    if _RUSSIAN.fullmatch(bare):
        is_likely = not is_plain or _CYRILLIC.search(surroundings) is not None
    elif _CHINESE.fullmatch(bare):
        is_likely = not is_plain or has_unspaced(surroundings)
    elif _SPANISH.fullmatch(bare):
        is_spanish = not (common_words("es") - common_words("en")).isdisjoint(surroundings.split())
        is_sum = " " not in bare and _UNIT.match(surroundings.partition(written)[2])
        is_likely = (is_spanish or "." in bare) and not is_sum
    else:
        is_likely = _TRUNK_ZERO.match(written) is not None or plans.is_international(written)
    return is_likely and plans.is_assigned(written)


def is_barcode(written: str) -> bool:
    """Whether it has the length and the check digit of a UPC or an EAN."""
    if not (written.isdigit() and 12 <= len(written) <= 14):
        return False
    return sum(int(d) * (1, 3)[place % 2] for place, d in enumerate(reversed(written))) % 10 == 0
