import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.cleaning.funnel import Drop, Funnel
from annotation_platform.spans.cleaning.language import LanguageFilter
from annotation_platform.spans.cleaning.near_duplicates import near_duplicate_groups
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.errors import InputError


def words(seed, count=150):
    chance = random.Random(seed)
    return [f"w{chance.randrange(5000)}" for _ in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        "og kush 3.5g top shelf indoor aaa dank nugs",
        "XANAX ALPRAZOLAM 2MG PFIZER X100 DIAZEPAM VALIUM ROCHE",
        "lol dat shit b fire af bruh no cap fr fr",
        "testosterone enanthate trenbolone acetate nandrolone decanoate boldenone undecylenate",
        "Pedro Delgado, Miguel Indurain, Jose Maria Jimenez, Banesto",
        "100 250 500 1000 2C-B 5-MeO-DMT",
        "Atelier du Nord Le Jardin de la Reine Eau de Parfum 50ml unopened",
        "La Flor de los Andes Reserva del Rey cigars, tin of 10",
    ],
)
def test_doubtful_english_is_kept(text):
    assert LanguageFilter(["en"]).other_language(text) is None


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", "HOCHWERTIGES GRAS AUS DEUTSCHLAND, SCHNELLER VERSAND"),
        ("de", "Hochwertiges Gras aus Deutschland, schneller Versand"),
        ("it", "Profumo La Rosa di Sicilia, nuovo con scatola, spedizione veloce"),
        ("es", "Cocaína pura de Colombia, envío rápido y discreto"),
        ("fr", "Livraison rapide et discrète dans toute la France"),
        ("nl", "Goede kwaliteit wiet, snelle levering"),
        ("ru", "Качественный товар, быстрая доставка"),
        ("zh", "高质量的产品，快速发货，包装隐蔽，欢迎订购"),
    ],
)
def test_a_clearly_foreign_text_goes_unless_wanted(code, text):
    assert LanguageFilter(["en"]).other_language(text) == code
    assert LanguageFilter(["en", code]).other_language(text) is None


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="'english' is not a known language"):
        LanguageFilter(["english"])


@given(st.integers(0, 10**6), st.lists(st.integers(0, 149), max_size=3))
def test_a_light_edit_is_a_near_duplicate_and_half_a_text_is_not(seed, edits):
    first = words(seed)
    edited = ["other" if place in edits else word.upper() for place, word in enumerate(first)]
    half = first[:75] + words(seed + 1, 75)
    assert near_duplicate_groups(map(" ".join, [first, half, edited])) == [0, 1, 0]


def test_a_huge_cluster_is_one_group():
    advert = " ".join(words(1, 60))
    assert set(near_duplicate_groups(f"{advert} {n}" for n in range(5000))) == {0}


def test_each_text_is_dropped_by_the_first_step_that_objects():
    body = " ".join(words(1)).translate(str.maketrans("0123456789", "abcdefghij"))
    texts = [f"5 g {body}", f"5 g {body}", f"250 g {body}", f"Now {body}", " "]
    texts += ["a" * 29, "b" * 30, "c" * 3000, "d" * 3001]
    funnel = Funnel(Settings(max_length=3000))
    for number, text in enumerate(texts):
        funnel.add(number, text)
    assert funnel.finish() == {
        1: Drop("exact_duplicates", repeats=0),
        2: Drop("same_prefix", repeats=0),
        3: Drop("near_duplicates", repeats=0),
        4: Drop("empty"),
        5: Drop("length", "29 characters"),
        8: Drop("length", "3,001 characters"),
    }
