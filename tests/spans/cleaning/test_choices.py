"""The list of what was replaced, and what a lead chooses there."""

import pytest

from annotation_platform.spans.cleaning import findings as findings_module
from annotation_platform.spans.cleaning.findings import Findings
from annotation_platform.spans.cleaning.pseudonyms import PSEUDONYM
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.errors import InputError


def cleaned(text, **choices):
    rewriter = Rewriter(Settings(**choices), b"key")
    once = rewriter.rewrite_text(text).text
    assert rewriter.rewrite_text(once).text == once
    return PSEUDONYM.sub(lambda found: found[1].upper(), once)


def findings_of(*texts, **choices):
    rewriter, findings = Rewriter(Settings(**choices), b"key"), Findings()
    for number, text in enumerate(texts):
        findings.add(number, [rewriter.rewrite_text(text)])
    return findings


def test_a_kept_value_stays_in_every_spelling_and_no_other_step_takes_a_part_of_it():
    text = "(415) 555-0171, +1 415 555 0171, 415-555-0172, help @ example.org 🍄🔥"
    kept = cleaned(text, keep=["415.555.0171", "help@example.org", "🍄"])
    assert kept == "(415) 555-0171, +1 415 555 0171, PHONE, help @ example.org 🍄"


def test_a_removed_value_goes_in_every_spelling_but_not_inside_a_word():
    text = "Ask JO  FOX or jo-fox, not Jo Foxton. 5550 1717 or 55501717, not 955501717. 找老王 ♀"
    removed = cleaned(text, remove=["Jo Fox", "555-017-17", "老王", "♀"])
    assert (
        removed == "Ask CONTACT or CONTACT, not Jo Foxton. PHONE or PHONE, not 955501717. 找CONTACT"
    )


def test_a_removed_number_shares_the_pseudonym_that_the_rules_give_it():
    rewriter = Rewriter(Settings(remove=["4155550171"]), b"key")
    assert len(set(rewriter.rewrite_text("4155550171; 415-555-0171").text.split("; "))) == 1


@pytest.mark.parametrize(
    "choices",
    [{"keep": ["Jo Fox"], "remove": ["jo-fox"]}, {"remove": [" "]}, {"keep": ["a"] * 1001}],
)
def test_choices_that_cannot_be_followed_are_refused(choices):
    with pytest.raises(InputError):
        Settings(**choices)


def test_values_are_listed_by_kind_with_the_doubtful_and_the_rarest_first():
    texts = ["415-555-0171 or (415) 555-0171", "+14155550171", "jo@example.org 415-555-0172"]
    found = findings_of(*texts, "ask for 41555173 today, UPC 4155550174").rarest_first()
    assert [(each.kind, each.value, each.listings, each.listing) for each in found] == [
        ("suspect", "41555173", 1, 3),
        ("phone", "415-555-0172", 1, 2),
        ("phone", "415-555-0171", 2, 0),
        ("email", "jo@example.org", 1, 2),
    ]
    assert (found[0].before, found[0].after) == ("ask for ", " today, UPC 4155550174")


@pytest.mark.parametrize(
    "value", ["green.shop", "jo@foxtea", "four one five five five five zero one", "a1" * 15]
)
def test_a_doubtful_value_is_listed_until_it_is_kept_or_removed(value):
    text = f"({value})"
    assert [each.value for each in findings_of(text).rarest_first()] == [value]
    assert findings_of(text, keep=[value]).rarest_first() == []
    assert cleaned(text, remove=[value]) == "(CONTACT)"


def test_a_doubtful_number_that_touches_a_word_can_be_removed():
    (found,) = findings_of("ask x4155550173").rarest_first()
    assert cleaned("ask x4155550173", remove=[found.value]) == "ask xPHONE"


def test_values_past_the_limit_are_counted(monkeypatch):
    monkeypatch.setattr(findings_module, "VALUES_PER_KIND", 2)
    findings = findings_of(*(f"{name}@example.org" for name in "abcda"))
    assert findings.summary() == [{"kind": "email", "values": 2, "unlisted": 2}]


def test_stored_settings_that_left_contacts_in_leave_the_other_contacts_in_too():
    assert not Settings.from_stored({"emails": False, "phones": False}).handles
    assert Settings.from_stored({"emails": False, "phones": True}).handles
