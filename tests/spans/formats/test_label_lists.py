import pytest

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.label_lists import parse_labels, read_labels

LABELS = {"Drug": "a substance, such as LSD", "Street name": "", "Dose": "how much: 10 mg"}


@pytest.mark.parametrize(
    "text",
    [
        "Drug: a substance, such as LSD\r\n\r\nStreet name\r\nDose: how much: 10 mg\r\ndrug",
        "Labels\n- Drug - a substance, such as LSD\n- Street name:\n- Dose = how much: 10 mg",
        "1. Drug—a substance, such as LSD\n2) Street name\n3. Dose:how much: 10 mg",
        "Drug, a substance, such as LSD\nStreet name,\nDose, how much: 10 mg",
        'Drug\t"a substance,\nsuch as LSD"\t\nStreet name\t\n\t\nDose\thow much: 10 mg',
        "Title\t\nId\tDefinition\tLABEL\n1\ta substance, such as LSD\tDrug\n2\t\tStreet name\n"
        "3\thow much: 10 mg\tDose",
        'name,description\nDrug,"a substance, such as LSD"\nStreet name,\nDose,how much: 10 mg',
    ],
)
def test_a_list_as_people_type_or_paste_it(text):
    assert list(parse_labels(text).items()) == list(LABELS.items())


def test_bare_names():
    assert list(parse_labels("Drug, Street name, Dose,")) == list(LABELS)
    assert list(parse_labels("Name\ngeo:city\nB-PER")) == ["Name", "geo:city", "B-PER"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Drug, a substance", "line 1: .* may be several labels"),
        ("Price\nDrug, Dose", "line 2: .* may be several labels"),
        ("Drug: one\nDRUG: two", "line 2: 'Drug' has another description"),
        ("Drug\tone\n\ttwo", "line 2: the description 'two' has no label"),
        ("1\tDrug\tone", "line 1: with over two columns"),
        ('Drug\t"one\nDose\ttwo', "must end with one"),
        ("Drug: " + "x" * 301, "line 1: .* the limit is 300"),
        ("\n".join(f"L{n}" for n in range(300)), "line 201: .* 200 labels at most"),
        ("Our labels\nDrug\tone", "line 1: .* if it is a title"),
        ("Label\tDescription", "no labels"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_labels(text)


def test_a_table_needs_its_header(tmp_path):
    path = tmp_path / "upload"
    path.write_text("Our labels\n\nLabel;Definition\nDrug;on sale\nName;of a person\nDose;\n")
    assert read_labels(path, "a.csv") == {"Drug": "on sale", "Name": "of a person", "Dose": ""}
    path.write_text("Name,of a person\nDrug,on sale\n")
    with pytest.raises(InputError, match=r"a\.csv: there is no column 'description'"):
        read_labels(path, "a.csv")
