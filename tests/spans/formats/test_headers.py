"""No row of a table is taken for its header, or passed over, in silence."""

import pytest

from annotation_platform.spans.errors import InputError
from tests.spans.formats.files import found, texts
from tests.spans.formats.test_tables import workbook


@pytest.mark.parametrize(
    "content",
    [
        "No,Offer,Reply by\n1,Oak desk with two drawers,mail\n2,Pine shelf,text\n3,Lamp,mail\n",
        "Offer,Reply by\nOak desk with two drawers,mail\nPine shelf,text\nA brass lamp,mail\n",
        "Kind,Offer\nphoto,Oak desk with two drawers\ntext,Pine shelf\nphoto,A brass lamp\n",
    ],
)
def test_a_cell_that_says_text_makes_no_header(read, content):
    with pytest.raises(InputError, match=r"name the text column, one of .*'Offer'"):
        read("csv", content)
    with pytest.raises(InputError, match="no column 'text'"):
        read("csv", content, text_column="text")
    assert len(read("csv", content, text_column="offer").documents) == 3


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("Oak desk with two drawers\nPine shelf, two metres long and white\nLamp\n", ""),
        ("1,Oak desk with two drawers,text\n2,Pine shelf,mail\n3,Lamp,mail\n", "column 2"),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(read, content, column):
    dataset = read("csv", content, text_column=column)
    assert (len(dataset.documents), texts(dataset)[0]) == (3, "Oak desk with two drawers")
    assert found(dataset, "without a header") == [1]


def test_every_row_that_is_no_listing_is_named(read):
    dataset = read("csv", "Offers\n\nid,text\n1,a\nid,text\n2,\n1,a\n3,b,c\n1,d\n")
    assert texts(dataset) == ["a", "d"]
    kinds = {"above": [1], "repeats of": [5], "without text": [6], "repeat an": [7], "cannot": [8]}
    assert {kind: found(dataset, kind) for kind in kinds} == kinds
    assert found(read("csv", "Lamp\nShelf\n"), "taken as the header") == [1]


def test_other_sheets_are_named(read, tmp_path):
    path = workbook(tmp_path, may=[["text"], ["a"]], june=[["text"], ["b"], ["c"]], empty=[])
    dataset = read("xlsx", path.read_bytes(), name="a.xlsx")
    assert dataset.report.describe() == "Left out: other sheets: 1\n  a.xlsx: 'june', with 3 rows"
    assert texts(read("xlsx", path.read_bytes(), sheet="june")) == ["b", "c"]
