"""Placing quotes in a text."""

import random
import unicodedata

import pytest

from annotation_platform.spans.quotes import place_quotes


def marked(text, *quotes, **options):
    """The text with brackets around each place."""
    places = set(filter(None, place_quotes(text, quotes, **options)))
    marks = [(start, "[") for start, _ in places] + [(end, "]") for _, end in places]
    for position, mark in sorted(marks, key=lambda each: (-each[0], each[1])):
        text = text[:position] + mark + text[position:]
    return text


@pytest.mark.parametrize(
    ("expected", "quotes"),
    [
        ("[Xanax], more [Xanax]", ["Xanax", "Xanax"]),
        ("Xanax or [Valium], then [Xanax]", ["Valium", "Xanax"]),
        ("Annual report by [Ann]", ["Ann"]),
        ("us and the [US]", ["US"]),
        ("[Iran]ian oil", ["Iran"]),
        ("[Bo] met [Al] and [Cy] in [Rome]", ["Rome", "Bo", "Al", "Cy"]),
        ("[Ann] and [Bo] read the Annual", ["Bo", "Ann"]),
        ("[New York University] in [New York]", ["New York University", "New York"]),
        ("[[New York] Post] and [Bo] in New York", ["New York Post", "New York", "Bo"]),
        ("[a [b] c]", ["a b", "b c"]),
        ("我[喜欢]北京，也[喜欢][上海]", ["喜欢", "喜欢", "上海"]),
        ("[서울]에서 [부산]까지, 서울", ["서울", "부산"]),
        ("ไป[กรุงเทพ]วันนี้", ["กรุงเทพ"]),
        ("[Xanax] once", ["Xanax", "Xanax"]),
        ("[“Xanax”] once", ["“Xanax”", "“Xanax”"]),
        ("Xanax, [Xanax ]and [LSD].", ["Xanax ", "LSD "]),
    ],
)
def test_quotes_get_the_mentions_that_their_order_implies(expected, quotes):
    assert marked(expected.replace("[", "").replace("]", ""), *quotes) == expected


@pytest.mark.parametrize(
    ("written", "quote"),
    [
        ("XANAX", "Xanax"),
        ("Straße", "STRASSE"),
        ("İstanbul", "istanbul"),
        ("New\r\n  York", "new york"),
        ("New\xa0York", "\tNew York"),
        ("NewYork", "New York"),
        ("2mg", "2 mg"),
        ("“O’Neil”", '"O\'Neil"'),
        ("Xanax", "«Xanax»"),
        ("1990–95", "1990-95"),
        ("Cafe\u0301", "Caf\xe9"),
        ("ﬁne…", "fine..."),
        ("Ｘａｎａｘ", "xanax"),
        ("ｶﾞｽ", "ガス"),
        ("Xan\xadax", "Xanax"),
        ("很好，真的", "很好, 真的"),
    ],
)
def test_a_quote_may_be_spelled_in_another_way(written, quote):
    assert marked(f"😀 ß {written} now", quote) == f"😀 ß [{written}] now"


@pytest.mark.parametrize(
    "quote", ["Valium", "Xanex", "Oman", "cheap Xanax", "cafe", "👨", "", " ", '""', "\0", "\ud800"]
)
def test_a_quote_that_is_not_in_the_text_gets_no_place(quote):
    text = "A woman sells cheap blue Xanax in a cafe\u0301 👨‍👩‍👧"
    assert place_quotes(text, [quote, "Xanax"]) == [None, (25, 30)]


def test_one_mention_can_have_two_labels():
    quotes = ["Jordan", "Jordan", "Bo"]
    assert marked("Jordan, Bo, Jordan", *quotes, labels="ABA") == "[Jordan], [Bo], Jordan"
    assert marked("Jordan, Bo, Jordan", *quotes, labels="AAA") == "[Jordan], [Bo], [Jordan]"


@pytest.mark.parametrize("seed", range(30))
def test_every_mention_is_found_in_any_order_and_beside_inventions(seed):
    chance = random.Random(seed)
    names = ["Al", "Alba", "Alba Longa", "Longa", "北京", "O'Neil"]
    text, spans = "", []
    for name in chance.choices(names, k=60):
        text += chance.choice([" and ", ", Albany or ", "\nto "])
        spans.append((len(text), len(text) + len(name)))
        text += name
    quotes = [text[start:end] for start, end in spans]
    changed = [chance.choice([str, str.upper, str.lower])(quote) for quote in quotes]
    with_inventions = [each for quote in changed for each in (quote, "Rome")]
    assert place_quotes(text, with_inventions) == [each for span in spans for each in (span, None)]
    chance.shuffle(quotes)
    assert [text[slice(*place)] for place in place_quotes(text, quotes)] == quotes


def test_a_text_of_nothing_but_repeats_gives_each_quote_its_own_mention():
    assert place_quotes("a " * 20_000, ["a"] * 1_000) == [(n, n + 1) for n in range(0, 2_000, 2)]


@pytest.mark.parametrize("seed", range(20))
def test_a_place_has_the_letters_of_its_quote_whatever_the_characters(seed):
    def letters(words):
        folded = unicodedata.normalize("NFKC", words).casefold()
        return [each for each in unicodedata.normalize("NFKD", folded) if each.isalnum()]

    chance = random.Random(seed)
    signs = "aAbß1²é \n'“-—…哈한ｶ\u0301\u200d\xad😀"
    text = "".join(chance.choices(signs, k=150))
    quotes = ["".join(chance.choices(signs, k=chance.randint(0, 3))) for _ in range(100)]
    placed = [each for each in zip(quotes, place_quotes(text, quotes), strict=True) if each[1]]
    assert placed
    for quote, (start, end) in placed:
        assert 0 <= start < end <= len(text)
        assert letters(text[start:end]) == letters(quote)
