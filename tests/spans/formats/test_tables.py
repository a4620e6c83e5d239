import csv
import datetime
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common import json_records
from annotation_platform.spans.formats.listings import Columns, guess_columns, read_listings
from annotation_platform.spans.formats.tables.opening import BadRow, open_table


def listings(path, **options):
    table = open_table(path, **options)
    rows = list(read_listings(table, guess_columns(table, options.get("text_column"))))
    assert table.progress == 1
    bad = [row for row in rows if isinstance(row, BadRow)]
    return [row[1] for row in rows if not isinstance(row, BadRow)], bad


def saved(folder, content, name="a.csv"):
    (folder / name).write_bytes(content.encode())
    return folder / name


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"a, b"\n2,c\n',
        "\ufeffID ; Text \r\n1;a, b\r\n2;c",
        "id\ttext\r1\ta, b\r2\tc\r",
        'id, text\n1, "a, b"\n2, c\n',
        "id|text\n1|a, b\n2|c\n",
        "sep=;\nid;text\n1;a, b\n2;c\n",
        'Listings\nExported,2024-01-01\n\nid,text\n\n1,"a, b"\n,\n2,c\n\n',
        'Listings,,\n,,\nid,text,\n1,"a, b",\n2,c,\n',
        'id,text\n1,"a, b",\nid,text\n2,c,\n',
        "Listings\nid;wording\n1;a, b\n2;c\n",
    ],
)
def test_ways_to_save_one_table(tmp_path, content):
    found, bad = listings(saved(tmp_path, content))
    assert [(d.id, d.text, d.metadata) for d in found] == [("1", "a, b", {}), ("2", "c", {})]
    assert not bad


@pytest.mark.parametrize("top", ["text", "wording", "My listings\n\nText"])
def test_one_column_keeps_its_commas(tmp_path, top):
    found, bad = listings(saved(tmp_path, f'{top}\npills, 10 mg\n"a, b"\nred, round; cheap\n'))
    assert [d.text for d in found] == ["pills, 10 mg", "a, b", "red, round; cheap"]
    assert not bad


def test_bad_rows_cost_only_themselves(tmp_path):
    rows = ["id,text", '1,"open', "2,fine", '3,"two\nlines"', "4, ", "5,a,b", ",x", "6,a\0"]
    rows += ["7," + "x" * 100_001, "8", '9,"open again', "10,last"]
    found, bad = listings(saved(tmp_path, "\n".join(rows)))
    assert [d.id for d in found] == ["2", "3", "10"]
    causes = {2: "quote", 6: "text is empty", 7: "this row 3", 8: "id is empty", 9: "U+0000"}
    causes |= {10: "100,000", 11: "this row 1", 12: "quote"}
    assert [row.line for row in bad] == list(causes)
    assert all(causes[row.line] in row.cause for row in bad)


def test_tsv_without_quoting(tmp_path):
    found, _ = listings(saved(tmp_path, 'id\ttext\n1\t"Best" pills\n2\t"open\n3\tc\n', "a.tsv"))
    assert [d.text for d in found] == ['"Best" pills', '"open', "c"]


@given(
    texts=st.lists(st.text('ab ,;|\t"\r\n😀\u2028').filter(str.strip), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
)
def test_text_is_never_altered(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    found, bad = listings(path)
    assert ([d.text for d in found], bad) == (texts, [])


def test_the_same_row_gets_the_same_id_in_every_kind_of_file(tmp_path):
    paths = [
        saved(tmp_path, "text,price\na,1\na,2\n"),
        saved(tmp_path, '{"price": 1, "Text": "a"}\n{"text": "a", "price": 2}', "a.jsonl"),
        workbook(tmp_path, one=[["text", "price"], ["a", 1], ["a", 2]]),
    ]
    ids = {tuple(d.id for d in listings(path)[0]) for path in paths}
    assert len(ids) == 1
    assert len(set(ids.pop())) == 2


def test_workbook(tmp_path):
    rows = [[], [None, "Listings"], [], [None, "ID", "Title", "Text", "Seen"]]
    rows += [[None, 12, "T", "a  b\nc", datetime.date(2024, 2, 1)], [], [None, 13, "U"]]
    path = workbook(tmp_path, notes=[["Read me"]], data=rows, empty=[])
    (found,), bad = listings(path)
    assert (found.id, found.title, found.text) == ("12", "T", "a  b\nc")
    assert found.metadata == {"Seen": "2024-02-01"}
    assert bad == [BadRow(7, "the text is empty")]
    assert open_table(path).sheets == ["notes", "data", "empty"]
    assert open_table(path, sheet="notes").columns == ["Read me"]
    with pytest.raises(InputError, match="sheet is empty"):
        open_table(path, sheet="empty")


def test_workbooks_that_would_fill_memory_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="16,384 columns"):
        open_table(tmp_path / "sparse.xlsx")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(51_000_000))
    with pytest.raises(InputError, match="unpacks to 51 MB"):
        open_table(tmp_path / "packed.xlsx")


@pytest.mark.parametrize("chunk", [1, 7, 1 << 16])
def test_json_array_is_read_in_pieces(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(json_records, "_CHUNK", chunk)
    records = [{"id": 1, "text": "a ], 😀", "price": float("nan")}, 12345, {"id": 2, "text": "b"}]
    found, bad = listings(saved(tmp_path, json.dumps(records, indent=1), "a.json"))
    assert [(d.text, d.metadata) for d in found] == [("a ], 😀", {"price": None}), ("b", {})]
    assert bad == [BadRow(7, "not a JSON object")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text\ncafé".encode("cp1252"), "a.csv: the file is not UTF-8"),
        ("a.csv", b"\n,\n", "a.csv: the file is empty"),
        ("a.csv", b"id,body\n1,a", "no column 'text'; the columns are 'id', 'body'"),
        ("a.xlsx", b"id,text", "not a readable XLSX workbook"),
        ("a.json", b'[{"text": "a"},\n{"text": ', "a.json, line 2: not valid JSON"),
        ("a.json", b'[{"text": "a"}', "not valid JSON"),
        ("a.json", b"[" * 9_999, "nested too deeply"),
        ("a.json", b'{"rows": [{"text": "a"}]}', "no objects with text"),
        ("a.pdf", b"text", "must end in"),
    ],
)
def test_unreadable_files(tmp_path, name, content, message):
    (tmp_path / "upload").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_listings(open_table(tmp_path / "upload", name=name), Columns("text")))


def test_an_open_quote_joins_no_rows_of_a_tsv_without_quoting(read):
    rows = ['"We met.', "It rained.", 'We left."']
    content = "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(rows))
    unquoted = read("tsv", content + '3\tA 5" nail\n')
    assert [each.text for each in unquoted.documents.values()] == [*rows, 'A 5" nail']
    [doubt] = read("tsv", content).report.findings
    assert ("may be several rows" in doubt.kind, doubt.places[0].line) == (True, 2)
