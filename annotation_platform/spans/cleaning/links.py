"""Finding web and onion addresses.

General link finders take "10mg.no refunds" for a Norwegian site, and run on into Chinese text.
Here a bare name counts under an ending that is no word, with a path, after "visit", or where no
sentence goes on after it.
"""

import re
from collections.abc import Iterator

from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import HIDDEN, Draft, Found
from annotation_platform.spans.cleaning.folding import LETTER, LETTER_OR_DIGIT, WORD_CHARACTER
from annotation_platform.spans.cleaning.hosts import (
    AMOUNT,
    DOT_WORDS,
    ENDINGS,
    SECOND_LEVEL,
    without_next_sentence,
)
from annotation_platform.spans.cleaning.vocabulary import common_words, cue_words, english_words

_DOT_WORD = "|".join(DOT_WORDS)
_SPELLED_DOT = (
    rf" ?[\[(](?:\.|{_DOT_WORD})[\])] ?| (?:{_DOT_WORD}) (?=(?:com|net|org|onion|ru)\b)"
    r"| \. ?(?=onion\b)"
)
_DOT = re.compile(rf"{_SPELLED_DOT}|\.")
# A pattern that opens with one fixed character is found far sooner.
_DOT_HINT = re.compile(rf"\.(?:{LETTER}|(?<=www\.)|[\])]| onion)")
_HINT = re.compile(rf"{_DOT_HINT.pattern}|://")
_HINT_WITH_WORD = re.compile(rf"{_HINT.pattern}|(?:{_DOT_WORD})[\]) ]")
_LABEL = rf"{LETTER_OR_DIGIT}(?:(?!https?://|www\.){LETTER_OR_DIGIT}|[_-]){{0,62}}+"
_ADDRESS = re.compile(
    rf"(?:(?P<scheme>(?:h?[tx]{{2}}ps?|(?<![a-z])(?![a-z]{{1,2}}http)[a-z]{{2,6}})://(?:[\w:.]{{1,64}}@)?)"
    rf"|(?<!{WORD_CHARACTER}|@)|(?=www\.))"
    rf"(?P<host>{_LABEL}(?:(?:{_DOT.pattern}){_LABEL}){{0,6}})"
)
_PORT = re.compile(r":\d{2,5}(?![\w.,])")
# An amount after a comma or with a currency sign ends the address: "shop.onion/list,100mg".
_PATH = re.compile(
    rf"[/?#](?:{WORD_CHARACTER}|[/?#%&=+~@:;.!{HIDDEN}-]|'(?=\w)|\$(?!\d)|(?<=_)\([\w%-]{{1,60}}\)"
    r"|\[\w{0,30}\]|,(?=[\w.,-]{1,60}(?:[/&=]|\.html?)))*+"
)
_FULL_WIDTH = re.compile("[\uff00-\uffef]")
_NEXT_SENTENCE = re.compile(r"[.!][A-Z][a-z]{1,20}\Z")
_NO_WORDS = frozenset(("com", "org", "biz", "io", "ru", "xyz", "edu", "gov", "onion", "i2p", "рф"))
_NO_WORDS_IN_LOWER_CASE = frozenset(
    ("net", "info", "nl", "de", "eu", "uk", "cn", "jp", "fr", "ch", "cz", "br", "mx", "kr", "tw")
)
_FILE_ENDINGS = frozenset(
    ("py", "md", "sh", "pl", "pm", "rs", "so", "ai", "ps", "cc", "mk", "ml", "gz", "tf", "app")
)
_RUNS_ON = re.compile(rf" ?(?:{LETTER_OR_DIGIT}|['$€£])")
_LINK_CUE = re.compile(rf"{cue('link')}\W{{0,4}}\Z")
_GOODS_FOLLOW = re.compile(rf"(?: [$€£]?\d{{1,4}}[$€£]?| e)?[ -]?{cue('goods')}")
_NEXT_WORD = re.compile(r" ([a-z]{1,20})\b")
_LONGEST_HOST = 200


def find_links(draft: Draft) -> Iterator[Found]:
    folded, done = draft.folded, 0
    hints = _HINT if "://" in folded else _DOT_HINT
    if not draft.words.isdisjoint(DOT_WORDS):
        hints = _HINT_WITH_WORD
    while hint := hints.search(folded, done):
        earliest = max(done, hint.start() - _LONGEST_HOST)
        start = max(earliest, folded.rfind(" ", earliest, max(hint.start() - 2, 0)) + 1)
        done = hint.end()
        for address in _ADDRESS.finditer(folded, start, hint.end() + 3 * _LONGEST_HOST):
            if address.start() > hint.start():
                break
            if address.end() > hint.start():
                end = _end_of_link(draft, address)
                done = max(done, end or address.end())
                if end:
                    yield Found(address.start(), end, "link", folded[address.start() : end])
                break


def _end_of_link(draft: Draft, address: re.Match[str]) -> int | None:
    folded, (start, end) = draft.folded, address.span("host")
    dots = list(_DOT.finditer(folded, start, end))
    edges = list(zip([start, *(d.end() for d in dots)], [*(d.start() for d in dots), end]))  # noqa: B905
    labels = [draft.text[first:last] for first, last in edges]
    has_www = folded.startswith("www", start) and len(labels) > 2
    if not folded.startswith("/", end):
        skipped = int(has_www)
        labels = labels[: skipped + without_next_sentence(labels[skipped:])]
    ending_start, host_end = edges[len(labels) - 1]
    ending = folded[ending_start:host_end]
    if len(labels) > 1 and (cut := ending.partition("-")[0]) in ENDINGS:
        ending, host_end = cut, ending_start + len(cut)
    end = _end_of_path(draft, start, host_end)
    if address["scheme"] or has_www:
        return end
    if len(labels) < 2 or ending not in ENDINGS or folded.startswith("@", host_end):
        return None
    return end if _is_bare_link(draft, start, host_end, end, labels, ending) else None


def _end_of_path(draft: Draft, start: int, host_end: int) -> int:
    port = _PORT.match(draft.folded, host_end)
    position = port.end() if port else host_end
    if not (path := _PATH.match(draft.folded, position)):
        return position
    written = draft.text[position : path.end()]
    if draft.text[start].isascii():
        written = _FULL_WIDTH.split(written, maxsplit=1)[0]
    written = _NEXT_SENTENCE.sub("", written.rstrip(".:;!?#"))
    return (
        position
        if AMOUNT.fullmatch(written[1:]) and written[-1] == "g"
        else position + len(written)
    )


def _is_bare_link(
    draft: Draft, start: int, host_end: int, end: int, labels: list[str], ending: str
) -> bool:
    folded = draft.folded
    if ending in ("onion", "i2p"):
        return True
    if AMOUNT.fullmatch(labels[-2].lower()) and ending not in ("com", "org"):
        return False
    if end > host_end + 1:
        return not labels[-1].istitle() or ending in _NO_WORDS
    is_lower_case = labels[-1] == labels[-1].lower()
    # "Net" is also a weight, and a site's name is also a brand.
    if folded.startswith((" weight", " wt"), end) or _GOODS_FOLLOW.match(folded, end):
        return False
    name = max(labels[:-1], key=len)
    if just_before(_LINK_CUE, folded, start) and (ending in _NO_WORDS or len(name) > 3):
        return ending in _NO_WORDS or is_lower_case
    if is_lower_case and len(name) > 4 and ending not in _FILE_ENDINGS | cue_words("unit"):
        has_second_level = len(labels) > 2 and labels[-2] in SECOND_LEVEL
        is_coined = name.isascii() and name.lower() not in english_words()
        if has_second_level or (is_coined and not _RUNS_ON.match(folded, end)):
            return True
    if ending not in _NO_WORDS and not (is_lower_case and ending in _NO_WORDS_IN_LOWER_CASE):
        return False
    following = _NEXT_WORD.match(draft.text, end)
    return not (labels[0].istitle() and following and following[1] not in common_words("en"))
