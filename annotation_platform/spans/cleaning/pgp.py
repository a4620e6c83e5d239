"""Finding PGP blocks and fingerprints. A public key names its owner as surely as an address."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import Draft, Found
from annotation_platform.spans.cleaning.vocabulary import cue_words

_NAME = r"pgp (?:(?:public|private) key block|message|signature)"
_HEADER = r"\s{1,9}(?:version|comment|charset|hash): (?:(?!\s[a-z0-9+/]{40}|--)[^\r\n]){0,200}"
_BEGIN = re.compile(
    rf"(?:-{{1,9}} ?)?begin (?:(?P<signed>pgp signed message)|{_NAME})(?: ?-{{1,9}})?"
    rf"(?(signed)(?:\s{{1,9}}hash: \w{{1,12}})?|(?:{_HEADER}){{0,9}})"
)
_GAP = r"(?:\s|<br ?/?>|\\n)"
_BODY_TO_END = re.compile(
    rf"((?:{_GAP}|[a-z0-9+/=.…\0])*?)(?:-{{1,9}} ?)?end {_NAME}(?: ?-{{1,9}})?"
)
# A block that was cut off ends with its last line that can be nothing else.
_BODY_WITHOUT_END = re.compile(
    rf"((?:{_GAP}{{0,9}}+(?:[a-z0-9+/]{{20,}}+={{0,2}}|[a-z0-9+/]{{0,19}}={{1,2}}(?:[a-z0-9+/]{{4}})?"
    r"(?!\S)))*+)"
)
# In Base64, the first packet of a key, message or signature opens so, and so does an SSH key.
_BARE_BLOCK = re.compile(
    r"(?<![A-Za-z0-9+/])(?:mQ[A-Z][Ni]B|mDME|xs[BDF]NB|xjME|hQ[A-Z]MA|hF4D|iQ[A-Z].B|AAAA[BC]3Nza)"
    r"[A-Za-z0-9+/]{30}"
)
_HEXADECIMAL = re.compile(
    r"(?<![a-z0-9])(?:(?:0x)?(?:[0-9a-f]{8}){1,8}(?: [0-9a-f]{8}){0,7}"
    r"|[0-9a-f]{4}(?:(?:\s{1,3}[0-9a-f]{4}){9}|(?: [0-9a-f]{4}){3})"
    r"|[0-9a-f]{2}(?::[0-9a-f]{2}){15,31})(?![a-z0-9])"
)
_HEXADECIMAL_SHAPE = re.compile(
    rb"0(?:[a0]{0,3}(?:\s{1,3}[a0]{4}){3}|[a0]{7}|[a0]?(?::[a0]{2}){9})"
)
_KEY_CUE = re.compile(rf"{cue('key')}[^\d.!?。]{{0,24}}\Z|\b(?:rsa\d{{4}}|\d{{4}}[rd]|ed25519)/\Z")
_CHECKSUM_CUE = re.compile(rf"{cue('checksum')}.{{0,12}}\Z", re.DOTALL)
_FINGERPRINT_DIGITS = 40


def find_pgp_blocks(draft: Draft) -> Iterator[Found]:
    folded = draft.folded
    if "begin pgp " not in folded:
        return
    begins, done = list(_BEGIN.finditer(folded)), 0
    for begin, limit in zip(begins, [*(b.start() for b in begins[1:]), len(folded)], strict=False):
        start = max(begin.start(), done)
        if begin["signed"]:  # The message itself is the listing's text, and stays.
            yield Found(start, begin.end(), "key", "pgp signed message", "")
            continue
        body = _BODY_TO_END.match(folded, begin.end(), limit) or _BODY_WITHOUT_END.match(
            folded, begin.end(), limit
        )
        if body:
            done = body.end()
            yield Found(start, done, "key", re.sub(_GAP, "", draft.text[slice(*body.span(1))]))


def find_bare_blocks(draft: Draft) -> Iterator[Found]:
    """People also paste a key without the lines that name it."""
    done = 0
    for opening in _BARE_BLOCK.finditer(draft.text) if draft.has_long_word else ():
        start = opening.start()
        body = _BODY_WITHOUT_END.match(draft.folded, start) if start >= done else None
        if body and body[0]:
            done = body.end()
            yield Found(start, done, "key", re.sub(_GAP, "", draft.text[start:done]))


def find_fingerprints(draft: Draft) -> Iterator[Found]:
    """A fingerprint is known by its shape. A key's shorter ID needs a word such as "PGP"."""
    folded = draft.folded
    if draft.words.isdisjoint(cue_words("key")) and not _HEXADECIMAL_SHAPE.search(draft.shape):
        return
    for found in _HEXADECIMAL.finditer(folded):
        start, end = found.span()
        digits = re.sub(r"\A0x|\W", "", found[0])
        has_prefix, has_letters = found[0].startswith("0x"), not digits.isdigit()
        # Tools print a fingerprint in capitals or in groups, and a checksum mostly in neither.
        is_printed_so = draft.text[start:end].isupper() or not found[0].isalnum()
        is_shaped = len(digits) == _FINGERPRINT_DIGITS and has_letters and is_printed_so
        is_key = is_shaped and not just_before(_CHECKSUM_CUE, folded, start)
        if is_key or ((has_letters or has_prefix) and just_before(_KEY_CUE, folded, start)):
            yield Found(start, end, "key", digits)
