"""Replacing e-mail and Jabber addresses, also those spelled "name [at] host [dot] com"."""

import re

from annotation_platform.spans.cleaning.pieces import matches_near
from annotation_platform.spans.cleaning.pseudonyms import pseudonym

_SPELLED_AT = r" ?[\[({] ?(?:at|@) ?[\])}] ?"
_SPELLED_DOT = r" ?[\[({] ?(?:dot|\.) ?[\])}] ?| dot "
_PROVIDER = r"(?:gmail|proton(?:mail)?|tutanota|tuta|hotmail|outlook|yahoo|gmx|icloud|jabber)\b"
_HINT = re.compile(
    rf"[@\uff20]|[\[({{] ?at ?[\])}}]| at (?=[\w-]+ ?(?:[\[({{]|dot )|{_PROVIDER})", re.IGNORECASE
)
_AT = re.compile("@")
_BEFORE_A_BRACKET = ("at", "at ", ".")
_AT_PROVIDER = re.compile(f" at {_PROVIDER}")
_DOT = rf"(?:\.|{_SPELLED_DOT})"
_USUAL_ENDING = r"(?:com|net|org|ch|de|ru|me)\b"
_ADDRESS = re.compile(
    rf"(?<![^\W_])([^\W_][\w.%+'-]{{0,63}})"
    # A bare "at" counts only before a spelled dot or a mail provider.
    rf"(?:[@\uff20]|{_SPELLED_AT}| @ (?=[a-z][\w-]{{1,62}}\.[a-z]|{_PROVIDER})"
    rf"| at (?=[\w-]{{1,63}}(?:{_SPELLED_DOT}){_USUAL_ENDING}|{_PROVIDER}\.))"
    # "10@2.50each" and "1g@40.eur" are prices.
    rf"(?![\d.]+(?:[mkµ]?g|ml|oz)?\.(?:[a-z]{{4}}|eur|usd|gbp|btc|xmr))"
    # The first form stops where the next sentence follows with no space.
    rf"([\w-]{{1,63}}(?:\.| \. ){_USUAL_ENDING}(?!-|\.[a-z]{{2,3}}\b)"
    rf"|(?:[\w-]{{1,63}}{_DOT}){{1,5}}(?:[a-z]{{2,24}}|i2p))"
    r"(?![^\W_])",
    re.IGNORECASE,
)


def replace_emails(text: str, key: bytes) -> str:
    may_be_spelled = _may_be_spelled(text.lower())
    if not (may_be_spelled or "@" in text):
        return text
    parts, copied = [], 0
    for found in matches_near(_HINT if may_be_spelled else _AT, _ADDRESS, text, 60):
        address = f"{found[1]}@{re.sub(_SPELLED_DOT, '.', found[2].lower())}".lower().replace(
            " ", ""
        )
        parts += [text[copied : found.start()], pseudonym(key, "email", address)]
        copied = found.end()
    return "".join([*parts, text[copied:]])


def _may_be_spelled(lowered: str) -> bool:
    if "dot" in lowered or "\uff20" in lowered or _AT_PROVIDER.search(lowered):
        return True
    brackets = [bracket for bracket in "])}" if bracket in lowered]
    return any(before + bracket in lowered for bracket in brackets for before in _BEFORE_A_BRACKET)
