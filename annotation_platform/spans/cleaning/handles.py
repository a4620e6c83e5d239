"""Finding the names of accounts on chat and payment services: "@leaf77", "Wickr: leaf77"."""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import HIDDEN, Draft, Found
from annotation_platform.spans.cleaning.folding import (
    LETTER,
    LETTER_OR_DIGIT,
    WORD_CHARACTER,
    has_unspaced,
)
from annotation_platform.spans.cleaning.hosts import AMOUNT
from annotation_platform.spans.cleaning.vocabulary import (
    common_words,
    cue_words,
    english_words,
    is_trade_word,
)

_NAME = r"[a-z0-9_]{1,80}+(?:[.-][a-z0-9_]{1,40}+){0,3}"
_MENTION = re.compile(
    rf"@(?<!{WORD_CHARACTER}@)(?<!@@)(?=[a-z_])({_NAME}(?::[a-z0-9-]{{1,40}}\.[a-z.]{{1,20}}[a-z])?)"
    rf"(?!{LETTER_OR_DIGIT})"
)
_APP = re.compile(rf"(?P<clear>{cue('app')})|{cue('vague_app')}")
APP_WORDS = frozenset(name.split()[0] for name in cue_words("app") | cue_words("vague_app"))
_MARKS = rf"(?:[^\w\r\n#,;!?。、\uff0c\uff01{HIDDEN}]|#(?![a-z])){{0,9}}+"
_AFTER_APP = re.compile(
    rf"(?P<gap>(?:{_MARKS}{cue('filler')}(?!(?<=[a-z])(?:[\d_]|\.\w))){{0,3}}+{_MARKS}(?:(?<=:)\r?\n)?)"
    rf"(?P<name>(?:live:)?{_NAME}(?:#\d{{4}})?)(?!{LETTER_OR_DIGIT}|@)"
)
_BEFORE_APP = re.compile(rf"(?<![\w@.-])({_NAME}) (?:on|auf|en|sur) \Z")
_NUMBERED_APPS = ("icq", "qq", "аська", "аське", "аську", "扣扣")
_ONLY_FOR_MESSAGES = ("wickr", "wickrme", "kik")
_ACCOUNT_NUMBER = re.compile(r"\d{3}([ -])\d{3}\1\d{3}(?!\d)|\d{5,12}(?![\d%]|[.,]\d)")
_INTRODUCES = re.compile(r"[:=>]|//|\.\.|\b(?:id|name|username|user|handle)\b|[号號]")
_OWNER = re.compile(r"\b(?:my|our|mein|unser|mi|мой|наш) \Z")
_LOOKS_MADE_UP = re.compile(r"[A-Za-z]{3}.*\d|\d.*[A-Za-z]{4}|_|[a-z]{2}[A-Z][a-z]|[a-z]\.[a-z]")
_SURELY_MADE_UP = re.compile(r"[a-z]{4}\.?\d|[a-z]{2}_[a-z0-9]|[a-z]{2}[A-Z][a-z]{2}")
_NEXT_SENTENCE = re.compile(rf"\.(?:[A-Z][a-z]+\Z|(?=\d+{LETTER}))|-(?=\d+{LETTER})")
_SESSION_OR_TOX = re.compile(r"(?<![a-z0-9])(?:05[0-9a-f]{64}|[0-9a-f]{76})(?![a-z0-9])")


def find_mentions(draft: Draft) -> Iterator[Found]:
    for mention in _MENTION.finditer(draft.folded):
        name = _without_next_sentence(draft, *mention.span(1))
        if len(name) > 2 and not _is_word(name):
            yield Found(mention.start(), mention.start(1) + len(name), "handle", name)


def find_long_ids(draft: Draft) -> Iterator[Found]:
    if draft.has_long_word:
        for found in _SESSION_OR_TOX.finditer(draft.folded):
            yield Found(*found.span(), "handle", found[0])


def find_named_accounts(draft: Draft) -> Iterator[Found]:
    done = 0
    for app in named_apps(draft):
        if app.start() >= done and (found := _after(draft, app) or _before(draft, app, done)):
            done = found.end
            yield found


def named_apps(draft: Draft) -> Iterator[re.Match[str]]:
    """The places where a text names a service. Only words that can be one are tried."""
    folded = draft.folded
    if has_unspaced(draft.rare):
        yield from _APP.finditer(folded)
        return
    words = draft.words & APP_WORDS
    if b"a00000" in draft.shape:  # As in "QQ123456".
        words |= {"icq", "qq"}
    if not words:
        return
    places = {place.start() for word in words for place in re.finditer(word, folded)}
    yield from filter(None, (_APP.match(folded, place) for place in sorted(places)))


def possible_name(draft: Draft, app: re.Match[str]) -> re.Match[str] | None:
    """The word after a service's name, unless that is known to be an ordinary one."""
    folded = draft.folded
    touches_digit = any(folded[at : at + 1].isdigit() for at in (app.start() - 1, app.end()))
    if touches_digit and app[0].isascii() and app[0] not in _NUMBERED_APPS:
        return None
    found = _AFTER_APP.match(folded, app.end())
    if not found or len(name := found["name"]) < 3 or _is_word(name):
        return None
    return found if app[0] in _NUMBERED_APPS or re.search("[a-z]", name) else None


def _after(draft: Draft, app: re.Match[str]) -> Found | None:
    if not (found := possible_name(draft, app)):
        return None
    start, gap = found.start("name"), found["gap"]
    if app[0] in _NUMBERED_APPS and (number := _ACCOUNT_NUMBER.match(draft.folded, start)):
        return Found(start, number.end(), "handle", re.sub(r"\D", "", number[0]))
    name = _without_next_sentence(draft, start, found.end())
    written = draft.text[start : start + len(name)]
    if _is_word(name) or not re.search("[a-z]", name) or gap.strip(" )") in (".", "/", "|"):
        return None
    is_introduced = bool(_INTRODUCES.search(gap)) or app[0].endswith(" id")
    if not app["clear"]:
        is_name = bool(_SURELY_MADE_UP.search(written)) and (is_introduced or len(name) > 5)
    elif is_introduced or gap.endswith(("@", "$")) or has_unspaced(app[0]):
        is_name = True
    else:
        is_owned = just_before(_OWNER, draft.folded, app.start()) and " is " in gap
        is_code = app[0] == "threema" and len(name) == 8 and written.isupper()
        is_unknown = app[0] in _ONLY_FOR_MESSAGES and _is_no_english_word(draft, name, gap)
        is_name = bool(is_owned or is_code or is_unknown or _LOOKS_MADE_UP.search(written))
    sign = gap.endswith(("@", "$"))
    return Found(start - sign, start + len(name), "handle", name) if is_name else None


def _is_no_english_word(draft: Draft, name: str, gap: str) -> bool:
    """In a text in another language, that says nothing: "per Wickr bestellen"."""
    is_english = "me" in gap.split() or len(draft.words & common_words("en")) > 2
    return is_english and len(name) > 5 and name not in english_words()


def _before(draft: Draft, app: re.Match[str], earliest: int) -> Found | None:
    found = just_before(_BEFORE_APP, draft.folded, app.start()) if app["clear"] else None
    if not found or found.start() < earliest or _is_word(found[1]):
        return None
    is_name = _SURELY_MADE_UP.search(draft.text, *found.span(1))
    return Found(*found.span(1), "handle", found[1]) if is_name else None


def _without_next_sentence(draft: Draft, start: int, end: int) -> str:
    sentence = _NEXT_SENTENCE.search(draft.text, start, end)
    is_one_name = sentence and draft.text[start].isupper() and sentence[0][1:].istitle()
    return draft.folded[start : sentence.start() if sentence and not is_one_name else end]


def _is_word(name: str) -> bool:
    if name.isdigit():
        return False
    lists = (common_words("en"), APP_WORDS, *map(cue_words, ("not_handle", "phone", "mail")))
    is_listed = any(name in words for words in lists)
    return is_listed or is_trade_word(name) or AMOUNT.fullmatch(name) is not None
