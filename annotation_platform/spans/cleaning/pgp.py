"""Finding PGP blocks and fingerprints. A public key names its owner as surely as an address."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.draft import Draft, Found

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
_FINGERPRINT = re.compile(
    r"(?<![a-z0-9])(?:[0-9a-f]{4} {1,2}){9}[0-9a-f]{4}(?![a-z0-9])"
    r"|(?:pgp|gpg|fingerprint)(?: key| id| fingerprint){0,2}\W{1,3}((?:0x)?(?:[0-9a-f]{8}){2,5})\b"
)
_GROUPS_SHAPE = re.compile(rb"0[a0]{0,3} {1,2}(?:[a0]{4} {1,2}){3}")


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


def find_fingerprints(draft: Draft) -> Iterator[Found]:
    is_named = not draft.words.isdisjoint(("pgp", "gpg", "fingerprint"))
    if is_named or _GROUPS_SHAPE.search(draft.shape):
        for found in _FINGERPRINT.finditer(draft.folded):
            start, end = found.span(found.lastindex or 0)
            digits = draft.folded[start:end].replace(" ", "").removeprefix("0x")
            if not digits.isdigit():
                yield Found(start, end, "key", digits)
