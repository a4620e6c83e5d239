"""A reader gives data that can be stored, or an InputError. FUZZ_EXAMPLES makes the run longer."""

import io
import json
import os
import re
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import READ, read_file
from annotation_platform.spans.formats.common.values import document_record
from annotation_platform.spans.formats.term_lists import parse_terms
from tests.spans.formats.test_appen import REPORT
from tests.spans.formats.test_label_studio import CSV, annotation, region
from tests.spans.formats.test_readers import TEXT, mturk_file
from tests.spans.formats.test_standoff import PUBTATOR, WEBANNO
from tests.spans.formats.test_token_formats import CONLL_U, KAGGLE

pytestmark = pytest.mark.slow
fuzzing = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)))

SPAN = {"start": 6, "end": 11, "label": "Drug"}
LISTING = {"id": 1, "text": TEXT, "title": "T", "metadata": {"a": 1}, "spans": [SPAN]}
ENTITY = {"start_offset": 6, "end_offset": 11, "label": "Drug"}
TAXONOMY = {"start": 6, "end": 11, "text": "Xanax", "taxonomy": [["Drug", "Pill"]]}
VERSION = {"spans": [SPAN], "answer": "accept", "sessions": ["b"]}
RECORDS = {
    "json": [LISTING],
    "jsonl": [LISTING],
    "doccano": [
        {"id": 1, "text": TEXT, "label": [[6, 11, "Drug"]], "Comments": ["c"]},
        {"id": 2, "text": TEXT, "entities": [ENTITY]},
    ],
    "label-studio": [
        {"id": 1, "data": {"text": TEXT}, "annotations": [annotation({"id": 2}, region(6))]},
        {"id": 2, "text": TEXT, "label": [region(7)], "annotator": 1, "lead_time": 2},
        {"data": {"text": TEXT, "title": "T"}, "annotations": [annotation(1, TAXONOMY)]},
    ],
    "prodigy": [
        {"text": TEXT, "spans": [SPAN], "answer": "accept", "_annotator_id": "a", "meta": {"n": 1}},
        {"text": TEXT, "answer": "accept", "_view_id": "review", "versions": [VERSION]},
    ],
    "sagemaker": [
        {"source": TEXT, "a": {"annotations": {"entities": [ENTITY]}}, "a-metadata": {"type": "t"}}
    ],
    "spacy-json": [
        [TEXT, {"entities": [[6, 11, "Drug"]], "cats": {"a": 1}}],
        {"text": TEXT, "ents": [SPAN], "spans": {"sc": [SPAN]}},
        {"paragraphs": [{"raw": "a", "sentences": [{"tokens": [{"orth": "a", "ner": "U-X"}]}]}]},
    ],
    "huggingface": [{"id": 1, "text": "a b", "tokens": ["a", "b"], "ner_tags": ["O", "B-X"]}],
}
EXCHANGE = {
    "documents.jsonl": LISTING,
    "answers.jsonl": {"document": 1, "worker": "w", "spans": [SPAN], "seconds": 1, "comment": ""},
    "reference.jsonl": {"document": 1, "spans": [SPAN]},
}
TEXTS = {name: "\n".join(map(json.dumps, records)) for name, records in RECORDS.items()} | {
    "json": json.dumps([LISTING], indent=1),
    "csv": 'sep=,\nid,text,price\n1,"a ""b""\nc",2\n2,d,3\n',
    "tsv": "id\ttext\n1\ta\n2\tb\n",
    "conll": "-DOCSTART- O\n\n# id = 1\nPure O\nMDMA B-Drug\npills I-Drug\n\nLSD U-Drug\n",
    "mturk-csv": mturk_file(),
    "appen": REPORT,
    "pubtator": PUBTATOR,
    "webanno": WEBANNO,
    "word-csv": KAGGLE,
    "txt": TEXT,
    # After a space comes the name of another layout of the same format.
    "conll columns": "word tag inner\n1 a b B-X O\n2 c I-X B-Y\n3 d O O\n\na|B-X b|O\n",
    "conll u": CONLL_U,
    "label-studio csv": CSV,
}
CARD = "---\ndataset_info:\n  features:\n  - name: tags\n    list:\n      names: [O, B-X]\n---\n"
FOLDERS = {
    "brat": {
        "a.txt": TEXT + "\r\nmore",
        "a.ann": "T1\tDrug 6 11\tXanax\nT2\tX 2 5;12 15\tBuy now\nR1\tIs Arg1:T1 Arg2:T2\n",
        "index.jsonl": '{"file": "a", "id": "b", "title": "T"}',
        "visual.conf": "[labels]\nDrug | A drug\n",
    },
    "huggingface card": {"a.jsonl": '{"tokens": ["a"], "tags": [1]}', "README.md": CARD},
    "webanno project": {"annotation/a.txt/v.tsv": WEBANNO, "curation/a.txt/C.tsv": WEBANNO},
    "doccano members": {"v.jsonl": TEXTS["doccano"], "w.jsonl": TEXTS["doccano"]},
}
SYNTAX = [
    *"\0\r\n\t ,;|\"'\\[]{}:-_#=<>/\ufeff\u2028²٣💊",
    "\\ud800",
    "\\u0000",
    "9" * 5000,
    "1e999",
]
_words = st.sampled_from([*SYNTAX, "", "\ud800", "Drug", TEXT]) | st.text(max_size=5)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | _words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_words, inner, max_size=2),
    max_leaves=4,
)


def packed(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def workbook_parts():
    book = openpyxl.Workbook()
    for row in (["id", "text", "seen"], [1, TEXT, book.epoch.replace(year=2020)], [2, "b", True]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}


WORKBOOK = workbook_parts()
FILES = {name: text.encode() for name, text in TEXTS.items()} | {
    "exchange": packed({name: json.dumps(record) for name, record in EXCHANGE.items()}),
    "xlsx": packed(WORKBOOK),
}
FILES |= {name: packed(parts) for name, parts in FOLDERS.items()}


@st.composite
def garbled(draw, content):
    """With a few stretches of bytes replaced."""
    pieces = st.sampled_from([word.encode() for word in SYNTAX]) | st.binary(max_size=2)
    for _ in range(draw(st.integers(1, 3))):
        start, piece = draw(st.sampled_from(range(len(content) + 1))), draw(pieces)
        end = start + draw(st.sampled_from([len(piece), 0, 1, 8]))
        content = content[:start] + piece + content[end:]
    return content


@st.composite
def reshaped(draw, value):
    """Still JSON, with one part replaced or left out."""
    if not (isinstance(value, dict | list) and value) or draw(st.sampled_from(range(8))) == 7:
        return draw(JSON_VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    if draw(st.sampled_from(range(8))) == 7:
        del changed[key]
    else:
        changed[key] = draw(reshaped(value[key]))
    return changed


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "upload"

    def read(name, content):
        path.write_bytes(content)
        try:
            dataset = read_file(path, name.split()[0], name="upload", keep_annotators=True)
        except InputError as error:
            return str(error)
        marked = [*dataset.reference.items(), *((a.document, a.spans) for a in dataset.answers)]
        for key, spans in marked:
            assert all(0 <= s.start < s.end <= len(dataset.documents[key].text) for s in spans)
        stored = [*map(document_record, dataset.documents.values()), marked]
        stored += [[each.annotator, each.comment, each.seconds] for each in dataset.answers]
        stored.append(dataset.report.as_json())
        written = json.dumps(stored, ensure_ascii=False, allow_nan=False).encode()
        assert rb"\u0000" not in written.replace(rb"\\", b"")
        return "read"

    return read


def test_every_reader_of_ours_starts_from_a_good_file(read):
    assert set(READ) - set(FILES) == {"spacy"}
    assert {name: read(name, FILES[name]) for name in FILES} == dict.fromkeys(FILES, "read")


@pytest.mark.parametrize("name", ["exchange", "xlsx"])
def test_an_archive_that_lost_its_start(read, name):
    assert "not a readable" in read(name, FILES[name][8:])


@pytest.mark.parametrize("name", FILES)
@fuzzing
@given(data=st.data())
def test_garbled_files(read, name, data):
    read(name, data.draw(garbled(FILES[name])))


@pytest.mark.parametrize("name", RECORDS)
@fuzzing
@given(data=st.data())
def test_reshaped_records(read, name, data):
    read(name, json.dumps(data.draw(reshaped(RECORDS[name]))).encode())


@pytest.mark.parametrize("name", FOLDERS)
@fuzzing
@given(data=st.data())
def test_garbled_files_of_a_folder(read, name, data):
    member = data.draw(st.sampled_from(list(FOLDERS[name])))
    content = data.draw(garbled(FOLDERS[name][member].encode()))
    read(name, packed(FOLDERS[name] | {member: content}))


@pytest.mark.parametrize("name", ["conll", "conll u", "pubtator", "webanno", "word-csv"])
@fuzzing
@given(data=st.data())
def test_shuffled_lines_and_cells(read, name, data):
    pieces = re.findall(r"[^\s,|]+|[\s,|]", TEXTS[name])
    lines = st.sampled_from(TEXTS[name].splitlines(keepends=True))
    read(name, "".join(data.draw(st.lists(lines | st.sampled_from(pieces)))).encode())


@fuzzing
@given(st.sampled_from(list(EXCHANGE)), st.data())
def test_reshaped_exchange_files(read, name, data):
    records = EXCHANGE | {name: data.draw(reshaped(EXCHANGE[name]))}
    read("exchange", packed({name: json.dumps(record) for name, record in records.items()}))


@fuzzing
@given(st.sampled_from([name for name in WORKBOOK if "theme" not in name]), st.data())
def test_garbled_parts_of_a_workbook(read, name, data):
    read("xlsx", packed(WORKBOOK | {name: data.draw(garbled(WORKBOOK[name]))}))


@fuzzing
@given(garbled(b"term\tlabel\nMDMA\tDrug\nmagic mushrooms,Drug\nLSD\n"))
def test_garbled_term_lists(content):
    with suppress(InputError):
        assert parse_terms(content.decode(errors="replace"), label="Drug", match_case=False)
