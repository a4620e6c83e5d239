"""Contacts go, and what only looks like one stays. "⟦…⟧" marks exactly what must be taken."""

import re

import phonenumbers
import pytest

from annotation_platform.spans.cleaning.pseudonyms import pseudonym
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings

REWRITER = Rewriter(Settings(), b"key")
KEY_LINES = "mQGNBGXyZ0sBDAC7rTq1uVw2xYz3AbC4dEf5GhI6jKl7MnO8\npQr9StU0+/vW==\n=Ab1c"
MARKED = {
    "phone": [
        "hotline ⟦415 555 2671⟧",
        "Ring ⟦07700 900456⟧ - 25 quid a box",
        "Ring ⟦07700 900456⟧. 12 bars for £9",
        "Mob ⟦0491 570 157⟧ 30 tabs $90",
        "call ⟦+44 7700 900456⟧ 3.5g £30",
        "Tel ⟦030 23125456⟧ 20 Euro",
        "フリーダイヤル⟦0120-265-842⟧ 5-MeO-DMT",
        "Appelez le ⟦06 12 34 56 78⟧ 20 euros",
        "⟦+33 1 23 45 67 89⟧ now",
        "⟦415-555-0171⟧/⟦415-555-0172⟧",
        "text ⟦4155550171⟧ or ⟦4155550172⟧",
        "⟦415–555–0171⟧, ⟦+1‑415‑555‑0172⟧, ⟦415 555 0173⟧",
        "📱 ⟦4155550171⟧",
        "Viber only ⟦14155550171⟧, no mail",
        "Tel:⟦4155550171⟧Open daily",
        "call or text ⟦415-540-8625⟧",
        "⟦050 123 4567⟧ now",
        "请打电话⟦13800138000⟧咨询，价格120元",
        "電話は⟦０９０－１２３４－５６７８⟧です",
        "Звоните ⟦8 (916) 123-45-67⟧, 500 руб",
        "Llama al ⟦612 345 678⟧ 25 euros",
        "Cel. ⟦(011) 15-2345-6789⟧",
        "call my brother on Sunday ⟦02 234 5678⟧",
        "ligue para o Pedro ⟦(11) 2345-6789⟧",
        "звонить ⟦576-22-34⟧ - 8 000 руб",
        "WA ⟦9935 1809⟧ / 25/50/100",
        "call ⟦415.555.0171⟧x12",
        "Oak table, ⟦4155550171⟧, sofa ⟦4 1 5 5 5 5 0 1 7 1⟧",
        "Rower górski, ⟦512 348 679⟧, cykel ⟦32 12 34 56⟧, sofá ⟦(11) 96123-4567⟧",
        "Frau Weber, ⟦(0 62 21) 87 36 45⟧",
        "Razón: ⟦637.255.951⟧ (Paco)",
        "дом. тел. ⟦50-82-06⟧",
        "Leave a voicemail at ⟦613-7872⟧",
        "Cel. ⟦(011) 15-9505-8617⟧",
        "call ⟦21 61 23 45⟧ today",
        "ask ⟦four one five two six seven zero one seven one⟧",
        "找⟦一三八零零一三八零零零⟧吧",
        "WhatsApp ⟦4915123456787⟧, Handy ⟦015223716447⟧",
    ],
    "email": [
        "⟦bob@proton.me⟧.Cocaine 5g",
        "⟦bob@shop.com.au⟧ 5g",
        "⟦bob at protonmail.com⟧, ⟦bob AT proton.me⟧, ⟦bob＠proton.me⟧, ⟦bob @ gmail . com⟧",
        "to ⟦jo.fox @example.net⟧ or ⟦jo.fox@ example.net⟧ or ⟦jo.fox&#64;example.net⟧",
        "⟦jo dot fox at example dot net⟧",
        "$20.⟦jo@example.net⟧",
        "请写信给⟦jo@example.net⟧谢谢",
        "⟦jo (ät) example [punkt] de⟧",
        "⟦jofox собака example.ru⟧ или ⟦jofox arroba example.es⟧",
    ],
    "link": [
        "see ⟦abc.onion/shop⟧,100mg",
        "see ⟦www.example.net⟧,£15 a box",
        "⟦https://example.net/a⟧(500g) or ⟦https://example.net/Tea_(meal)⟧",
        "请看⟦https://example.net/a?b=1⟧，每袋250克",
        "詳細は⟦https://example.net/a⟧をご覧ください",
        "⟦https://example.net/a⟧.Price 5",
        "visit ⟦Example.net⟧ today",
        "ホームページ：⟦foxtea.co.jp⟧",
        "Skup: ⟦foxtea.se⟧, ⟦foxtea punto com⟧, ⟦sftp://example.net/a⟧",
        "10mg⟦http://example.net⟧",
        "pass⟦https://example.net/a⟧",
    ],
    "handle": [
        "Telegram ⟦@fox_tea9⟧, Wickr ID: ⟦foxtea⟧, ICQ ⟦612-345-678⟧",
        "Wickr me ⟦foxtea⟧ instead",
        "my kik is ⟦foxtea⟧",
        "⟦fox_tea⟧ on telegram",
        "加微信⟦foxtea88⟧了解，QQ⟦123456789⟧",
        "QQ群⟦123456789⟧",
        "ask ⟦u/fox_tea⟧ or ⟦foxtea#4821⟧",
        "Telegram works best, look for ⟦foxtea77⟧",
        "username: ⟦fox_tea⟧, protonmail: ⟦foxtea77⟧",
        "⟦foxtea77⟧ at gmail, ⟦fox_tea⟧ (Telegram)",
        "hit me on the telegram ⟦greenleaf⟧ if you want it",
        "скайп ⟦foxtea⟧",
        "hello ⟦@nick⟧",
        "LINE ID：⟦foxtea⟧",
        "фото в инсте ⟦fox_tea⟧, пишите в телегу ⟦foxtea77⟧ или в аську ⟦612345678⟧",
        f"Session ⟦05{'3f' * 32}⟧",
    ],
    "wallet": [
        f"⟦bc1q{'x7k2' * 9}⟧ or ⟦0x{'aB12' * 10}⟧",
        "⟦1FoXteA7kQ2mZp9RsT4uVw6XyB3cDe8GhJ⟧ 0.002 BTC",
        "pay ⟦HrxWwpi2AGpqH3352SYwiKKYniD75MhrcdLKFPzVwqE6⟧ 2 SOL",
        f"Zcash only: ⟦zs1{'x7k2' * 18}⟧",
        "на карту ⟦4111 1111 1111 1111⟧ 500 руб",
        "IBAN ⟦DE89 3704 0044 0532 0130 00⟧ 250 EUR",
    ],
    "key": [
        f"⟦-----BEGIN PGP MESSAGE-----\nVersion: 2\n\n{KEY_LINES}\n-----END PGP MESSAGE-----⟧ 5g",
        f"⟦—–BEGIN PGP PUBLIC KEY BLOCK—–\n{KEY_LINES}⟧\n5g for $20",
        "⟦-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256⟧\n5g for $20",
        f"signed by ⟦{'A1B2C3D4' * 5}⟧",
        f"use ⟦{KEY_LINES}⟧ 5g",
        "PGP key ID ⟦0x9134021152780928⟧, rsa4096/⟦A1B2C3D4⟧",
        f"fingerprint ⟦{' '.join(['A1B2'] * 10)}⟧",
    ],
}
NO_CONTACTS = [
    "10---20mg and 2**3",
    "1g@40.eur, 5g@180.EUR, 14g@90.No returns",
    "packs of 250 500 1000, or 600 100 100",
    "P/N 028-7654321, EAN 4006381333931, 012345678905, Art.-Nr. 0301234567",
    "货号13800138000",
    "Passend für jedes Handy, 4905227002478",
    f"checksum {'dc448e8e434f41af' * 4}",
    "Reach 2500000 fans, or reach 1234567 users",
    "Copier 320 / 325 Fax / 430 / 540 / 650",
    "Mobile 128 256 512 GB, ring size 6 7 8 9 10 11 12",
    "mobile phone 5110 6230 7250, fits any phone by Bosch 0 986 418 967",
    "1ZMIX5B3WA16991089",
    "for any phone: 8318533-73-9",
    "exp 02/2020 1000 pills, open 09:00-18:00 4901808386265",
    "at +40.7128 -74.0060",
    "Five jars @ cost.Delivery is free, two@once.Price below",
    "Example.net voucher, Example.com shirt, ASP.NET, Node.js",
    "Telegram: yes. The signal is strong. Cell line: MCF7. TG: 150mg. See you @home",
    f"SHA-256 3d58cb848c709fb6d4{'4c' * 23}",
    f"commit {'a1b2c3d4' * 5}, SHA-1: {'A1B2C3D4' * 5}",
    "AUC 454 (351-587) after radiotherapy (6000-6300 rads) at 3 microg.kg-1",
    "open 08.00-12.30, pay 80000-120000, or 685.210.323 euros",
    "MLS 4155550171, Vorgangsnummer 512 348 679, serial 4111 1111 1111 1111",
    "顺丰单号SF1144206399375",
    "Passend für jedes Handy 4906570767656 30,- €",
    "zero one two three four five six seven eight nine",
    'at 08:24 PM post5ty ran setup.py with run_id="custom_loader"',
    "Bitte per Telegram bestellen, 100 u/ml, order#4821",
    "Instagram light for iphone13. ID: sample12, signal: lowpass, a cheap .com domain",
    "3Methoxyphencyclidinehydrochloride",
    "♂ plants, ✘ tested, ✓ sealed, ★★★★☆, from 🇳🇱, ⌀5mm, 看不⻅",
    "❌ vegan ✅ organic",
]


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, marked) for kind, texts in MARKED.items() for marked in texts]
)
def test_exactly_the_contact_is_taken(kind, marked):
    replacements = REWRITER.rewrite_text(re.sub("[⟦⟧]", "", marked)).replacements()
    taken = [(each.kind, each.value) for each in replacements if each.kind != "symbol"]
    assert taken == [(kind, value) for value in re.findall("⟦(.*?)⟧", marked, re.DOTALL)]


@pytest.mark.parametrize("text", NO_CONTACTS)
def test_what_is_no_contact_stays(text):
    assert REWRITER.rewrite_text(text).text == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("3✖️20mg for 💲15, 1g➡️€9", "3×20mg for $15, 1g→€9"),
        ("5️⃣0️⃣mg, 1️⃣25mg, 💯% pure", "50mg, 1 25mg, 100% pure"),
        ("10mg🔥20mg 🤷‍♀️ ok", "10mg 20mg ok"),
        ("请看https://example.net/a，每袋★250克", "请看，每袋250克"),
    ],
)
def test_a_sign_keeps_its_meaning(text, cleaned):
    assert REWRITER.rewrite_text(text).text == cleaned


@pytest.mark.parametrize(
    "region", ["US", "GB", "DE", "FR", "ES", "IT", "RU", "CN", "JP", "IN", "BR"]
)
def test_a_number_has_one_pseudonym_in_every_layout_of_its_country(region):
    number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    full, *others = (phonenumbers.format_number(number, layout) for layout in range(4))
    texts = [f"call {each}" for each in (full, full[1:], f"00{full[1:]}", *others)]
    rewriter = Rewriter(Settings(), b"key", listings=[("", text) for text in texts])
    cleaned = {rewriter.rewrite_text(text).text.replace("tel:", "") for text in texts}
    assert cleaned == {f"call {pseudonym(b'key', 'phone', full)}"}


@pytest.mark.parametrize(
    "spellings",
    [
        ("Jo.Fox@Example.net", "jo.fox @ example.net", "ｊｏ．ｆｏｘ＠ｅｘａｍｐｌｅ．ｎｅｔ"),
        ("@Fox_Tea", "wickr: fox_tea", "微信fox_tea"),
        ("ICQ 612-345-678", "icq: 612345678"),
    ],
)
def test_an_address_has_one_pseudonym_however_it_is_written(spellings):
    assert len({REWRITER.rewrite_text(each).replacements()[0].text for each in spellings}) == 1


@pytest.mark.parametrize(
    ("text", "released"),
    [
        ("+44 (0)7911 123456", "phone_fkxzmglclp"),
        ("0171 2345678", "phone_pqxssllqfc"),
        ("(415) 555-2671", "phone_zgfmlhbttq"),
        ("call 612345678", "phone_svbnghrlkc"),
        ("tel 090-1234-5678", "phone_vrmbbhdfjr"),
        ("+1 555 010 9999", "phone_bhkbmdxzzt"),
        ("Bob [at] example [dot] org", "email_fsbsnlqhmf"),
        ("Wickr: drgreen420", "vendor_wbrxbccwbt"),
        ("größe_x", "vendor_vhxwkhhkgs"),
    ],
)
def test_the_pseudonyms_of_version_0_1_stay_the_same(text, released):
    rewriter = Rewriter(Settings(vendor_column="vendor"), b"key", ["Dr Green-420", "Größe_X"])
    assert released in rewriter.rewrite_text(text).text
