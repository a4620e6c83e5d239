"""Contacts and amounts that look like each other."""

import re

import pytest

from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.dataset import Document


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("see abc.onion/shop,100mg", "see,100mg"),
        ("bob@proton.me.Cocaine 5g", "email.Cocaine 5g"),
        ("bob@shop.com.au 5g", "email 5g"),
        ("bob at protonmail.com", "email"),
        ("bob AT proton.me", "email"),
        ("bob＠proton.me", "email"),
        ("bob @ gmail . com", "email"),
        ("hotline 415 555 2671", "hotline phone"),
        ("10---20mg and 2**3", None),
        ("1g@40.eur, 5g@180.EUR", None),
        ("packs of 250 500 1000", None),
    ],
)
def test_contacts_go_and_amounts_stay(text, cleaned):
    document, _ = Rewriter(Settings(), b"key").rewrite(Document("", text))
    assert re.sub(r"_\w+| (?=,1)", "", document.text) == (cleaned or text)
