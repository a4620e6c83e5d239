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
_APP = re.compile(rf"(?P<clear>{cue('app')})|{cue('vague_app', 'provider', 'account')}")
_SERVICE_WORDS = frozenset(name.split()[0] for name in cue_words("app") | cue_words("vague_app"))
APP_WORDS = _SERVICE_WORDS | cue_words("account") | set(filter(str.isalpha, cue_words("provider")))
_MARKS = rf"(?:[^\w\r\n#,;!?。、\uff0c\uff01{HIDDEN}]|#(?![a-z])){{0,9}}+"
_AFTER_APP = re.compile(
    rf"(?P<gap>(?:{_MARKS}{cue('filler')}(?!(?<=[a-z])(?:[\d_]|\.\w))){{0,3}}+{_MARKS}(?:(?<=:)\r?\n)?)"
    rf"(?P<name>(?:live:)?{_NAME}(?:#\d{{4}})?)(?!{LETTER_OR_DIGIT}|@)"
)
# No list has every word that may stand between a service and a name, so any few will do.
_LATER_IN_SENTENCE = re.compile(
    rf"[^\d.;!?|\n。\uff01{HIDDEN}]{{1,32}}?(?<![a-z0-9_@/.'-])"
    rf"(?=[a-z]{{2,40}}+[\d_])({_NAME})(?!{LETTER_OR_DIGIT}|@)"
)
_BEFORE_APP = re.compile(rf"(?<![\w@.-])({_NAME})(?: (?:on|at|via|auf|bei|en|sur|su|op|в) | ?\()\Z")
_NUMBERED_APPS = ("icq", "qq", "аська", "аське", "аську", "扣扣")
_SERVICES = cue_words("app") | cue_words("provider") | {"snap", "ig", "tg", "signal", "reddit"}
_TECHNICAL_TERMS = ("signal", "session", "line", "wire", "matrix", "element", "id", "contact")
_ONLY_FOR_MESSAGES = ("wickr", "wickrme", "kik")
_ACCOUNT_NUMBER = re.compile(r"\d{3}([ -])\d{3}\1\d{3}(?!\d)|\d{5,12}(?![\d%]|[.,]\d)")
_INTRODUCES = re.compile(r"[:=>]|//|\.\.|\b(?:id|name|username|user|handle)\b|[号號]")
_OWNER = re.compile(r"\b(?:my|our|mein|unser|mi|мой|наш) \Z")
_CODE_GOES_ON = re.compile(r"""[_\\"'`]| ?=(?!>)""")
_IS = re.compile(r"\b(?:is|ist|es|lautet)\b|[是は]")
_LOOKS_MADE_UP = re.compile(r"[A-Za-z]{3}.*\d|\d.*[A-Za-z]{4}|_|[a-z]{2}[A-Z][a-z]|[a-z]\.[a-z]")
_SURELY_MADE_UP = re.compile(r"[a-z]{4}\.?\d|[a-z]{2}_[a-z0-9]|[a-z]{2}[A-Z][a-z]{2}")
_NEXT_SENTENCE = re.compile(rf"\.(?:[A-Z][a-z]+\Z|(?=\d+{LETTER}))|-(?=\d+{LETTER})")
# These are the forms of Session, Tox, Reddit, Discord and WeChat.
_SHAPED_ID = re.compile(
    r"(?<![a-z0-9_/])(?:05[0-9a-f]{64}|[0-9a-f]{76}|(?:(?<![\d.,] )|(?=/))/?u/[a-z][a-z0-9_-]{3,19}"
    r"|(?P<tag>[a-z][a-z0-9_.]{3,31})#\d{4}|wxid_[a-z0-9_]{4,30})(?![a-z0-9_/])"
)


def find_mentions(draft: Draft) -> Iterator[Found]:
    for mention in _MENTION.finditer(draft.folded):
        name = _without_next_sentence(draft, *mention.span(1))
        if len(name) > 2 and not _is_word(name):
            yield Found(mention.start(), mention.start(1) + len(name), "handle", name)


def find_shaped_ids(draft: Draft) -> Iterator[Found]:
    """Some services give their accounts a form that needs no word to announce it."""
    folded = draft.folded
    if draft.has_long_word or b"#0000" in draft.shape or "u/" in folded or "wxid_" in folded:
        for found in _SHAPED_ID.finditer(folded):
            name = found["tag"] or found[0].rpartition("/")[2]
            is_code = name in cue_words("code") or name in cue_words("unit")
            is_word = found["tag"] and (len(name) < 6 or name in english_words())
            if not (is_code or is_word or _is_word(name)):
                yield Found(*found.span(), "handle", found[0])


def find_named_accounts(draft: Draft) -> Iterator[Found]:
    done = 0
    for app in named_apps(draft):
        if app.start() < done:
            continue
        if found := _after(draft, app) or _before(draft, app, done) or _later(draft, app):
            done = found.end
            yield found


def named_apps(draft: Draft) -> Iterator[re.Match[str]]:
    """The places where a text names a service. Only words that can be one are tried."""
    folded = draft.folded
    if has_unspaced(draft.rare):
        yield from filter(_is_meant, _APP.finditer(folded))
        return
    words = draft.words & APP_WORDS
    if b"a00000" in draft.shape:  # As in "QQ123456".
        words |= {"icq", "qq"}
    if not words:
        return
    places = {place.start() for word in words for place in re.finditer(word, folded)}
    apps = (_APP.match(folded, place) for place in sorted(places))
    yield from (app for app in apps if app and _is_meant(app))


def _is_meant(app: re.Match[str]) -> bool:
    """A vague word announces nothing in "8:24 PM", or in program code such as `run_id="a_b"`."""
    text, (start, end) = app.string, app.span()
    is_time = app[0] == "pm" and re.search(r"\d ?\Z", text[max(0, start - 2) : start])
    is_code = text.endswith("_", 0, start) or _CODE_GOES_ON.match(text, end)
    return bool(app["clear"]) or not (is_time or is_code or app[0].isdigit())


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
        if app[0] in cue_words("account"):
            is_name &= _is_no_model_name(name)
        if is_introduced and app[0] not in _TECHNICAL_TERMS:
            is_name |= written.islower() and _is_coined(name)
    elif is_introduced or gap.endswith(("@", "$")) or not app[0].isascii():
        is_name = True
    else:
        is_owned = just_before(_OWNER, draft.folded, app.start()) and _IS.search(gap)
        is_code = app[0] == "threema" and len(name) == 8 and written.isupper()
        could_be_name = app[0] in _ONLY_FOR_MESSAGES or (written.islower() and _is_coined(name))
        is_unknown = could_be_name and _is_no_english_word(draft, name, gap)
        is_name = bool(is_owned or is_code or is_unknown or _LOOKS_MADE_UP.search(written))
    sign = gap.endswith(("@", "$"))
    return Found(start - sign, start + len(name), "handle", name) if is_name else None


def _is_no_english_word(draft: Draft, name: str, gap: str) -> bool:
    """In a text in another language, that says nothing: "per Wickr bestellen"."""
    is_english = "me" in gap.split() or len(draft.words & common_words("en")) > 2
    return is_english and len(name) > 5 and name not in english_words()


def _is_coined(name: str) -> bool:
    """Whether two English words are run together into one that is none, as in "greenleaf"."""
    words = english_words()
    halves = ((name[:cut], name[cut:]) for cut in range(3, len(name) - 2))
    return name not in words and any(first in words and second in words for first, second in halves)


def _is_no_model_name(name: str) -> bool:
    """Goods are also a word and a number, as in "galaxy22". An account's name has more to it."""
    return "_" in name or _is_coined(name.rstrip("0123456789."))


def _later(draft: Draft, app: re.Match[str]) -> Found | None:
    found = _LATER_IN_SENTENCE.match(draft.folded, app.end()) if app["clear"] else None
    if not found:
        return None
    start = found.start(1)
    name = _without_next_sentence(draft, start, found.end())
    is_name = _is_no_model_name(name) and not _is_word(name)
    return Found(start, start + len(name), "handle", name) if is_name else None


def _before(draft: Draft, app: re.Match[str], earliest: int) -> Found | None:
    found = just_before(_BEFORE_APP, draft.folded, app.start()) if app[0] in _SERVICES else None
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
    lists = (common_words("en"), _SERVICE_WORDS, *map(cue_words, ("not_handle", "phone", "mail")))
    is_listed = any(name in words for words in lists)
    return is_listed or is_trade_word(name) or AMOUNT.fullmatch(name) is not None
