"""What still looks like a contact after cleaning. The rules doubt it, so a person decides."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.cues import just_before
from annotation_platform.spans.cleaning.draft import Draft
from annotation_platform.spans.cleaning.folding import LETTER, WORD_CHARACTER
from annotation_platform.spans.cleaning.handles import named_apps, possible_name
from annotation_platform.spans.cleaning.hosts import AMOUNT, ENDINGS
from annotation_platform.spans.cleaning.phones import CODE_CUE, digit_runs, is_amounts, is_barcode
from annotation_platform.spans.cleaning.spelled_numbers import spelled_numbers
from annotation_platform.spans.cleaning.vocabulary import cue_words, english_words

_ADDRESS = re.compile(
    rf"(?<!{WORD_CHARACTER})(?:{WORD_CHARACTER}{{1,64}}+[.-]){{0,4}}{WORD_CHARACTER}{{1,64}}+"
    rf"([@.])({LETTER}{WORD_CHARACTER}{{1,63}})"
)
_ADDRESS_SHAPE = re.compile(rb"\.(?<=[a0]\.)a[a0.-]*+")
# Tables of figures have single digits and decimals between their numbers.
_DIALLED = re.compile(
    r"(?=(?:\D*+\d){8,15}\Z)(?!\d{1,3}\.\d+\Z)(?:\d+(?:\D{1,3}\d{2,}){0,5}|\d(?:\D\d)+)"
    r"|[2-9]\d\d-\d{4}"
)
# Of that length, 32 or 64 hexadecimal digits are a file's checksum.
_LONG_WORD = re.compile(r"(?<![a-z0-9])(?!(?:[0-9a-f]{32}){1,2}(?![a-z0-9]))[a-z0-9]{25,}")


def find_suspects(draft: Draft) -> Iterator[tuple[int, int]]:
    """Stretches of the cleaned text. They may overlap."""
    folded = draft.folded
    for run in digit_runs(folded, draft.shape):
        could_be_dialled = _DIALLED.fullmatch(run[0]) and not is_amounts(run[0])
        edges = folded[run.start() - 1 : run.start()] + folded[run.end() : run.end() + 1]
        is_inside_word = re.fullmatch("[a-z]{2}", edges)
        is_code = is_barcode(run[0]) or just_before(CODE_CUE, folded, run.start())
        if could_be_dialled and not (is_code or is_inside_word):
            yield run.span()
    for app in named_apps(draft):
        name = possible_name(draft, app)
        is_labelled = name and ":" in name["gap"] and app[0] not in cue_words("account")
        if name and (is_labelled or (app["clear"] and name["name"] not in english_words())):
            yield name.span("name")
    for hint in _ADDRESS_SHAPE.finditer(draft.shape.replace(b"@", b".")):
        yield from _address_at(folded, hint.start())
    if draft.has_long_word:
        yield from (word.span() for word in _LONG_WORD.finditer(folded) if not word[0].isalpha())
    yield from (number.span() for number in spelled_numbers(draft))


def _address_at(folded: str, position: int) -> Iterator[tuple[int, int]]:
    start = max(folded.rfind(" ", max(0, position - 64), position), position - 64, 0)
    for found in _ADDRESS.finditer(folded, start, position + 200):
        if found.end() > position:
            is_amount = AMOUNT.fullmatch(folded, found.start(), found.start(1))
            has_ending = found[2] in ENDINGS and found[2] not in cue_words("unit")
            if (found[1] == "@" or has_ending) and not is_amount:
                yield found.span()
            return
