import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.term_lists import parse_terms, read_terms, write_terms
from annotation_platform.spans.machines.terms import TermMatcher, term_key


def found(terms, text, **options):
    spans = TermMatcher(dict.fromkeys(terms, "Drug"), **options).find(text)
    return [text[start:end] for start, end, _ in spans]


def test_whole_tokens_match_and_the_longest_wins():
    terms = ["hash", "hash oil", "hash oil pen kit", "oil", "2C-B"]
    text = "😀 Hashish, HASH\n oil pen, oil and 2c-b"
    assert found(terms, text) == ["HASH\n oil", "oil", "2c-b"]
    assert found(terms, text, match_case=True) == ["oil", "oil"]


def test_spellings_that_look_alike_match_at_their_own_offsets():
    text = "Straße cafe\u0301 devil’s ＬＳＤ 买大麻吗"
    terms = ["STRASSE", "café", "devil's", "lsd", "大麻"]
    assert found(terms, text) == ["Straße", "cafe\u0301", "devil’s", "ＬＳＤ", "大麻"]


words = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join)


@given(st.lists(words, min_size=1), st.lists(words).map(" ".join))
def test_every_match_is_a_term_and_no_term_is_left_over(terms, text):
    rest = list(text)
    for start, end, _ in TermMatcher(dict.fromkeys(terms, "X")).find(text):
        assert "".join(rest[start:end]) in terms
        rest[start:end] = "#" * (end - start)
    assert not any(term in "".join(rest) for term in terms)


def test_typed_lines():
    typed = 'Term, Label\n1,4-BDO, Drug\n\n"a, b",drug\n10 mg\tDose\r\nlsd ; Drug\nLSD;Drug'
    assert parse_terms(typed) == {"1,4-BDO": "Drug", "a, b": "Drug", "10 mg": "Dose", "lsd": "Drug"}
    assert parse_terms("Paris, Texas\n", label="Place") == {"Paris, Texas": "Place"}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("LSD, Drug\nMDMA", "line 2: 'MDMA' has no label"),
        ("LSD, Drug\nlsd, Dose", "line 2: 'lsd' is Dose here and Drug in line 1"),
        ("a\x00, Drug", "line 1: the term holds U"),
        (" \n", "no terms"),
    ],
)
def test_a_fault_is_named(typed, message):
    with pytest.raises(InputError, match=message):
        parse_terms(typed)


def test_a_table_needs_its_header(tmp_path):
    path = tmp_path / "upload"
    path.write_text("My terms\n\nLABEL;Term\nDose;1 g\n;LSD\n")
    assert read_terms(path, "a.csv", label="Drug")[0] == {"1 g": "Dose", "LSD": "Drug"}
    path.write_text("LSD,Drug\nMDMA,Drug\n")
    with pytest.raises(InputError, match=r"a\.csv: there is no column 'term'"):
        read_terms(path, "a.csv")


def test_a_written_list_reads_back_unchanged_and_holds_no_formula(tmp_path):
    path = tmp_path / "terms.csv"
    cells = st.text("ab1é'=+-@\",;| ", min_size=1).map(lambda s: " ".join(s.split())).filter(bool)

    @given(st.lists(cells, min_size=1, max_size=6), cells)
    @example(["=1+1", "'=1+1", "'til", "(-)-THC", "text", "term", "007"], "label")
    def check(terms, label):
        written = write_terms((term, label) for term in terms)
        path.write_text(written, encoding="utf-8", newline="")
        assert read_terms(path, "terms.csv")[0] == read_back(terms, label)
        rows = csv.reader(io.StringIO(written))
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)

    def read_back(terms, label):
        first_spellings = {term_key(term): term for term in reversed(terms)}
        return dict.fromkeys(first_spellings.values(), label)

    check()
