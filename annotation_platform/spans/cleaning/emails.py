"""Replacing e-mail and Jabber addresses, also those spelled "name [at] host [dot] com"."""

import re

from annotation_platform.spans.cleaning.pieces import matches_near
from annotation_platform.spans.cleaning.pseudonyms import pseudonym

_SPELLED_AT = r" ?[\[({] ?(?:at|@) ?[\])}] ?"
_SPELLED_DOT = r" ?[\[({] ?(?:dot|\.) ?[\])}] ?| dot "
_HINT = re.compile(r"@|[\[({] ?at ?[\])}]| at (?=[\w-]+ ?(?:[\[({]|dot ))", re.IGNORECASE)
_AT = re.compile("@")
_SPELLED_HINTS = ("dot", "at]", "at)", "at}", "at ]", "at )", "at }", ".]", ".)", ".}")
_DOT = rf"(?:\.|{_SPELLED_DOT})"
_ADDRESS = re.compile(
    rf"(?<![^\W_])([^\W_][\w.%+'-]{{0,63}})"
    # A bare "at" counts only before a spelled dot; "10@2.50each" is a price.
    rf"(?:@|{_SPELLED_AT}| @ (?=[a-z][\w-]{{1,62}}\.[a-z])| at (?=[\w-]{{1,63}}(?:{_SPELLED_DOT})"
    rf"(?:com|net|org|ch|de|ru|me)\b))"
    rf"(?![\d.]+(?:[mkµ]?g|ml|oz)?\.[a-z]{{4}})((?:[\w-]{{1,63}}{_DOT}){{1,5}}(?:[a-z]{{2,24}}|i2p))"
    r"(?![^\W_])",
    re.IGNORECASE,
)


def replace_emails(text: str, key: bytes) -> str:
    may_be_spelled = any(map(text.lower().__contains__, _SPELLED_HINTS))
    if not (may_be_spelled or "@" in text):
        return text
    parts, copied = [], 0
    for found in matches_near(_HINT if may_be_spelled else _AT, _ADDRESS, text, 60):
        address = f"{found[1]}@{re.sub(_SPELLED_DOT, '.', found[2].lower())}".lower()
        parts += [text[copied : found.start()], pseudonym(key, "email", address)]
        copied = found.end()
    return "".join([*parts, text[copied:]])
