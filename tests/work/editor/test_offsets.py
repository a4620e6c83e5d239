"""Offsets from real mouse, touch and key events, against Python's own count."""

import pytest

FAMILY = "👨\u200d👩\u200d👧"
# A text, and the phrases to mark in it, each after the ones before are marked.
CASES = {
    "emoji": (f"😀 {FAMILY}🇩🇪🇫🇷 pure 𝐌𝐃𝐌𝐀 👍🏽 kush", [FAMILY, "🇫🇷", "pure 𝐌𝐃𝐌𝐀", "kush"]),
    "combining": ("cafe\u0301 Z\u0351\u036balgo नमस्ते end", ["cafe\u0301", "नमस्ते end"]),
    "cjk": ("𠮷、東京で大麻を販売。", ["東京", "大麻を販売"]),
    "right-to-left": ("بيع حَشيش مغربي 50g في שלום עולם", ["حَشيش مغربي", "50g", "שלום עולם"]),
    "mixed-direction": ("buy حشيش مغربي now", ["حشيش", "مغربي now"]),
    "white-space": ("  one\r\n\r\ntwo    six\tten\rend \n", ["one", "two    six", "ten\rend"]),
    "html": ("<b>LSD</b> &amp; </script><img src=x> tabs", ["LSD", "amp", "img src", "tabs"]),
}
every_case = pytest.mark.parametrize(("text", "phrases"), CASES.values(), ids=CASES)


def expected(text, phrases):
    return [(text.index(phrase), text.index(phrase) + len(phrase), "Drug") for phrase in phrases]


@every_case
def test_mouse(laptop, text, phrases):
    laptop.open(text)
    for start, end, _ in expected(text, phrases):
        laptop.drag(start, end - 1)
    assert laptop.spans() == expected(text, phrases)
    assert laptop.page.evaluate("document.querySelector('.se-text *')") is None


@every_case
def test_touch(phone, text, phrases):
    phone.open(text)
    for phrase, (start, end, _) in zip(phrases, expected(text, phrases), strict=True):
        phone.tap(start)
        if f"“{phrase}”" not in phone.status():
            phone.tap(end - 1)
        phone.use("Drug")
    assert phone.spans() == expected(text, phrases)


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ("emoji", "→ → 1 → → 1 → Shift+→ 1 End 1"),
        ("combining", "→ 1 → → Shift+→ 1"),
        ("cjk", "→ → → 1 → → Shift+→ Shift+→ 1"),
        ("right-to-left", "← ← Shift+← 1 ← 1 End Shift+→ 1"),
        ("mixed-direction", "→ → 1 → Shift+End 1"),
        ("white-space", "→ 1 ArrowDown Shift+→ 1 → Shift+ArrowDown 1"),
    ],
)
def test_keyboard(laptop, case, keys):
    text, phrases = CASES[case]
    laptop.open(text)
    laptop.press(keys.replace("→", "ArrowRight").replace("←", "ArrowLeft"))
    assert laptop.spans() == expected(text, phrases)


def test_letters_never_split_a_grapheme(laptop):
    graphemes = ["a", "e\u0323\u0301", FAMILY, "🇩🇪", "🇫🇷", "1\ufe0f\u20e3", "\u1112\u1161\u11ab"]
    laptop.open("".join(graphemes))
    laptop.press("Alt+ArrowRight 1 " * len(graphemes))
    assert laptop.marked() == graphemes


def test_words(laptop):
    words = "U.S.|2C-B|5-MeO-DMT|500mg|0.5g|COVID-19|London|-|based|Bob|'s|don't|,|café|-|bar|end|."
    laptop.open("U.S. 2C-B 5-MeO-DMT 500mg 0.5g COVID-19 London-based Bob's don't, café-bar end.")
    laptop.press("ArrowRight 1 " * len(words.split("|")))
    assert laptop.marked() == words.split("|")


def test_marking_part_of_an_arabic_word_moves_no_letter(laptop):
    text = "بيع الحشيش 50g هنا"
    laptop.open(text)
    before = [laptop.box(offset) for offset in range(len(text))]
    laptop.use("Letters")
    laptop.drag(6, 9)
    assert laptop.marked() == ["حشيش"]
    assert [laptop.box(offset) for offset in range(len(text))] == before
    mark = laptop.page.locator(".se-mark").bounding_box()
    assert mark["x"] == pytest.approx(before[9]["left"], abs=1)
    assert mark["x"] + mark["width"] == pytest.approx(before[6]["right"], abs=1)


def test_a_long_listing_paints_only_what_is_near(laptop):
    text = "😀 Xanax bars, shipped fast. Ask us more. " * 2400 + "Last word"
    laptop.open(text)
    laptop.click("Xanax", count=2)
    assert laptop.marked() == ["Xanax"] * 2400
    assert laptop.page.locator(".se-mark").count() < 300
    laptop.press("End")
    laptop.drag(len(text) - 9, len(text) - 1)
    assert laptop.spans()[-1] == (len(text) - 9, len(text), "Drug")
    mark = laptop.page.locator(".se-mark").last.bounding_box()
    assert mark["y"] == pytest.approx(laptop.box(len(text) - 1)["y"], abs=1)
