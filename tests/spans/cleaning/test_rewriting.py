import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.cleaning.pseudonyms import PSEUDONYM
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.cleaning.vocabulary import split_words
from annotation_platform.spans.dataset import Document

SETTINGS = Settings(vendor_column="vendor")
VENDORS = ["DrGreen420", "Dutch Masters", "Quality", "MDMA", "Speed", "BestQuality", "420", "AB"]
VENDORS += ["Ketamine", "Alice", "Heisenberg", "xX_Größe_Xx", "2C-B", "Blue Dream", "DMT"]
REWRITER = Rewriter(SETTINGS, b"key", VENDORS)
FIXED = re.findall(
    r"[^|\n]+",
    """
2C-B|3,4-MDMA|5-MeO-DMT|α-PVP|(R)-ketamine|0.5g|$20|99.9%|100 250 500 1000|250-500-1000
~5g|(±)-MDMA|(+)-methamphetamine|N,N-DMT|Δ9-THC|AB-FUBINACA|#4|10*2mg|100µg|€1.299,00
A+++|25°C|1/8 oz|>98%|<1%|½|10@2.50each|10mg.no refunds|5g.net weight
benzo[d][1,3]dioxol-5-yl|C#|0.1 0.25 0.5 1.0|U-47700|1g=$50|0009-0029-01|+10%|Xanax®
4'-MeO|1g.to/2g|20$|1.000.000
05/09 12/09 3000|03 6.59 12.2 3.10
""",
)
amounts = st.integers(1, 5000).map(str)
facts = st.one_of(
    st.sampled_from(FIXED),
    st.builds(
        "{}{}".format, st.decimals("0.01", 999, places=2), st.sampled_from(["g", " mg", "%"])
    ),
    st.builds("{}{}".format, st.sampled_from("$€£"), amounts),
    st.lists(amounts, min_size=2, max_size=6)
    .map(" ".join)
    .filter(lambda row: not re.search(r"^(1 )?\d{3} \d{3} \d{4}", row)),  # A US number.
    st.builds(
        "{}-{:02}-{}".format, st.integers(50, 9999999), st.integers(0, 99), st.integers(0, 9)
    ),
    st.builds(format, st.dates(), st.sampled_from(["%d.%m.%Y", "%m/%d/%y", "%Y-%m-%d"])).filter(
        lambda date: len(date) in (8, 10) and date.count("-") * len(date) != 16
    ),
)
noise = st.sampled_from(
    ["***", "★★", "http://a.example/x?y=1", "bob@example.org", "+44 7911 123456", "DrGreen420"]
)


def cleaned(text, vendor="DrGreen420"):
    result, _ = REWRITER.rewrite(Document("1", text, metadata={"vendor": vendor}))
    return PSEUDONYM.sub(lambda found: found[1].upper(), result.text)


@given(st.lists(facts, min_size=1, max_size=8), st.sampled_from([", ", " for ", "\n", "; "]))
def test_doses_prices_dates_and_chemistry_are_untouched(parts, separator):
    text = separator.join(parts)
    assert cleaned(text, "MDMA") == text


@pytest.mark.parametrize("fact", FIXED)
@pytest.mark.parametrize("frame", ["{}", "*** {} ***", "🔥{}🔥", "call +44 7911 123456 {} now"])
def test_a_fact_survives_what_is_removed_around_it(fact, frame):
    assert fact in cleaned(frame.format(fact))


@given(st.lists(facts | noise, max_size=10))
def test_cleaning_twice_changes_nothing_more(parts):
    once, _ = REWRITER.rewrite(Document("1", ", ".join(parts), metadata={"vendor": "Alice"}))
    assert REWRITER.rewrite(once)[0] == once


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See https://a.example/x?y=1, or www.shop.example now", "See , or now"),
        ("at abcdefgh234567ab.onion/shop and pills.com or t.me/bob", "at and or"),
        ("mirror abcdefgh234567ab [.] onion today", "mirror today"),
        ("=== SALE!!! ===\n**pure** ***$20 ✔️", "SALE!\npure $20"),
        ("Bob.B+x@Mail.example.org. Or bob [at] jabber [dot] de", "EMAIL. Or EMAIL"),
        ("bob at proton dot me, bo\u200bb@example.org, b@abcdefg.onion", "EMAIL, EMAIL, EMAIL"),
        (
            "(415) 555-2671, 415-555-2671, 1-800-555-0199, 415.555.2671",
            "PHONE, PHONE, PHONE, PHONE",
        ),
        ("+44 7911 123456 100 pills (+49 30 901820)", "PHONE 100 pills (PHONE)"),
        ("07911 123456 or 0031 6 12345678 or +1 555 010 9999", "PHONE or PHONE or PHONE"),
        ("WhatsApp: 4155552671. Tel.06-12345678", "WhatsApp: PHONE. Tel.PHONE"),
        (
            "drgreen420's, DR GREEN 420, dutchmasters, xx_größe_xx",
            "VENDOR's, VENDOR, VENDOR, VENDOR",
        ),
        ("Better than Dutch Masters or heisenberg", "Better than VENDOR or VENDOR"),
        ("Dutch\xa0Masters:\xa0+44\xa07911\xa0123456", "VENDOR:\xa0PHONE"),
        ("Just ask Alice about it. Regards, Quality", "Just ask VENDOR about it. Regards, VENDOR"),
    ],
)
def test_what_is_removed_or_replaced(text, expected):
    assert cleaned(text) == expected


@pytest.mark.parametrize("vendor", ["Quality", "MDMA", "Speed", "BestQuality", "420", "Ketamine"])
def test_a_vendor_named_after_a_word_leaves_the_word_alone(vendor):
    text = "Quality first. BEST QUALITY MDMA and Speed, 420 mg of Ketamine, some Blue Dream"
    assert cleaned(text, vendor) == text
    assert cleaned(f"Sold by {vendor}", vendor) in ("Sold by VENDOR", "Sold by 420")


def test_pseudonyms_follow_the_value_and_the_key():
    metadata = {"Vendor": "DrGreen420", "phone": 4155552671, "notes": ["A@example.org"], "n": 5}
    document = Document("1", "drgreen420 (415) 555-2671 a@EXAMPLE.org", "By DRGREEN420", metadata)
    result, _ = REWRITER.rewrite(document)
    vendor, phone, email = result.text.split()
    assert result.title == f"By {vendor}"
    assert result.metadata == {"Vendor": vendor, "phone": phone, "notes": [email], "n": 5}
    other, _ = Rewriter(SETTINGS, b"another key", VENDORS).rewrite(document)
    assert not {vendor, phone, email} & set(other.text.split())


@given(st.text(st.characters(codec="utf-8")))
def test_quick_word_splitting_agrees_with_the_pattern(text):
    assert split_words(text) == re.findall(r"[^\W_]+", text)


@pytest.mark.parametrize(
    ("listings", "is_ordinary"),
    [
        ([("Ann", "from my kräuter."), ("Bob", "a kräuter, indoors")], True),
        ([("Ann", "from my kräuter")] * 9, False),
        ([("Ann", "from my kräuter"), ("KRÄUTER", "we are kräuter")], False),
        ([("Ann", "ask Kräuter"), ("Bob", "Kräuter is at kräuter@example.org")], False),
    ],
)
def test_other_vendors_show_that_a_name_is_an_ordinary_word(listings, is_ordinary):
    rewriter = Rewriter(SETTINGS, b"key", ["Kräuter", "Ann", "Bob"], listings)
    document = Document("1", "kräuter grown, sold by Kräuter", metadata={"vendor": "Ann"})
    text = PSEUDONYM.sub("VENDOR", rewriter.rewrite(document)[0].text)
    assert text == f"{'kräuter' if is_ordinary else 'VENDOR'} grown, sold by VENDOR"


def test_an_english_word_stays_in_the_listings_of_vendors_who_are_not_named_so():
    rewriter = Rewriter(SETTINGS, b"key", ["velvet", "Mango", "GreenTea", "Ann"])
    text = (
        "Mango juice in a velvet bag, with green tea. Mango ships late, so ask Velvet or GreenTea"
    )
    assert PSEUDONYM.sub("V", rewriter.rewrite_text(text, "Ann").text) == (
        "Mango juice in a velvet bag, with green tea. V ships late, so ask V or V"
    )


@pytest.mark.parametrize(
    "spellings",
    [
        ("+44 7911 123456", "+44 (0)7911 123456", "07911 123456", "0044 7911 123456"),
        ("+7 912 3456789", "+7 8 912 3456789"),
        ("+14155552671", "(415) 555-2671"),
    ],
)
def test_a_phone_number_has_one_pseudonym_however_it_is_written(spellings):
    (text,) = {REWRITER.rewrite(Document("1", each))[0].text for each in spellings}
    assert PSEUDONYM.fullmatch(text)


fragments = st.sampled_from(
    [
        *re.findall(r"\S+", "0 5 07 415 555 0171 + ( ) - . , / : @ _ $ *** !! a Alice call upc"),
        *("wickr", "茶", "★", "💲"),
        *(" ", " ", "\n", "\u200b", "\ufe0f", "\u20e3", " at ", " dot ", "com", "www.", "İ", "ß"),
        *("415-555-0171", "bob@example.org", "http://a.example/x", "-----BEGIN PGP MESSAGE-----"),
    ]
)


@given(st.lists(fragments, max_size=14).map("".join))
def test_the_replacements_lead_from_the_original_to_a_text_that_is_settled(text):
    rewritten = REWRITER.rewrite_text(text, "Alice")
    rebuilt, copied = "", 0
    for each in rewritten.replacements():
        assert copied <= each.start < each.end
        rebuilt, copied = rebuilt + text[copied : each.start] + each.text, each.end
    assert rebuilt + text[copied:] == rewritten.text
    assert REWRITER.rewrite_text(rewritten.text, "Alice").text == rewritten.text


def test_a_vendor_is_found_in_text_without_spaces():
    rewriter = Rewriter(SETTINGS, b"key", ["DrGreen420", "绿叶茶行", "绿茶"])
    text = rewriter.rewrite_text("欢迎光临DrGreen420小店，绿叶茶行的绿茶", "DrGreen420").text
    assert PSEUDONYM.sub("V", text) == "欢迎光临V小店，V的绿茶"


def test_other_columns_that_name_the_vendor_or_an_account_are_replaced():
    metadata = {"vendor": "Quality", "author": "quality", "Shop name": "Tea Barn", "Wickr": "teab"}
    metadata |= {"sku": "0171-2345678", "grade": "Quality tea"}
    result = REWRITER.rewrite(Document("1", "text", metadata=metadata))[0].metadata
    kinds = {name: PSEUDONYM.sub(r"\1", value) for name, value in result.items()}
    changed = {"vendor": "vendor", "author": "vendor", "Shop name": "vendor", "Wickr": "handle"}
    assert kinds == metadata | changed
    assert result["author"] == result["vendor"]
