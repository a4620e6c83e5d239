import pytest

from annotation_platform.projects.errors import Refusal
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.appen import read_report
from tests.api.client import in_project
from tests.batches.test_answer_import import import_files
from tests.machines.rows import consensus_of
from tests.shared_data import shared

REPORT = """\
_unit_id,_tainted,_worker_id,_ip,alternative1_1,alternative2_1,entity_selection,alternative1,alternative2,lot,sentence
1,false,7,192.0.2.1,drug,"drug
other","Pure MDMA__0__9
MDMA__5__9",Pure MDMA__0__9,MDMA__5__9,A,Pure MDMA from Graz
1,false,8,,drug,drug,none,Pure MDMA__0__9,MDMA__5__9,A,Pure MDMA from Graz
1,TRUE,9,,,,MDMA__5__9,Pure MDMA__0__9,MDMA__5__9,A,Pure MDMA from Graz
2,false,7,,place,,Graz__15__19,Graz__15__19,,A,Pure MDMA from Graz
"""


def report(tmp_path, content=REPORT):
    (tmp_path / "f1.csv").write_text(content, encoding="utf-8")
    return read_report(tmp_path / "f1.csv", "f1.csv")


def test_a_unit_is_a_document_and_a_row_an_answer(tmp_path):
    dataset, judgments = report(tmp_path)
    assert [
        (each.document, each.annotator, each.spans, each.rejected) for each in dataset.answers
    ] == [
        ("1", "7", ((0, 9, "drug"), (5, 9, "drug"), (5, 9, "other")), False),
        ("1", "8", (), False),
        ("1", "9", ((5, 9, "Entity"),), True),
        ("2", "7", ((15, 19, "place"),), False),
    ]
    assert dataset.documents["2"].metadata == {"lot": "A", "candidates": [{"start": 15, "end": 19}]}
    assert [each.annotator for each in judgments] == ["7", "8", "7"]
    assert judgments[1].types == {(0, 9): ("drug",), (5, 9): ("drug",)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Graz__15__19,Graz__15__19", "Wien__15__19,Wien__15__19", "line 7: span 15-19 quotes"),
        (",Graz__15__19,,", ",Graz,,", "line 7: a candidate must read"),
        (",Graz__15__19,,", ",,,", "line 7: there is no candidate"),
        ("none", "Pure__0__4", "line 5: the selection 0-4 is not among"),
        ("none", "MDMA", "line 5: a selection must read"),
        ("TRUE", "WAHR", "line 6: _tainted must be true or false"),
        ("\n2,", "\n1,", "line 7: the unit '1' had other candidates"),
    ],
)
def test_a_bad_row_is_left_out_and_named(tmp_path, old, new, message):
    dataset, _ = report(tmp_path, REPORT.replace(old, new))
    assert len(dataset.answers) == 3
    assert message in dataset.report.describe()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_worker_id", "who", "no column '_worker_id'"),
        ("sentence", "words", "name the text column"),
    ],
)
def test_a_missing_column_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        report(tmp_path, REPORT.replace(old, new))


def test_a_candidate_lies_where_its_words_are(tmp_path):
    dataset, _ = report(tmp_path, REPORT.replace("Graz__15__19", "Graz__13__17"))
    assert dataset.answers[-1].spans == ((15, 19, "place"),)
    assert dataset.report.spans_moved == 1


def test_the_published_reports_are_read_whole():
    parts = [read_dataset(path, "appen") for path in shared("oke-crowd").glob("f*.csv")]
    assert sum(len(part.documents) for part in parts) == 202
    assert sum(len(part.answers) for part in parts) == 3030


def test_units_of_one_text_stay_apart_across_imports(project):
    first = import_files(project, "appen", {"f1.csv": REPORT.encode()}).result
    assert (first["listings"], first["answers"]) == (2, 4)
    more = (
        REPORT.splitlines()[0]
        + "\n3,false,7,,other,,from__10__14,from__10__14,,A,Pure MDMA from Graz"
    )
    assert import_files(project, "appen", {"f2.csv": more.encode()}).result["listings"] == 1
    assert import_files(project, "appen", {"f1.csv": REPORT.encode()}).result["duplicates"] == 4


def test_an_imported_report_is_a_verify_batch(project, lead):
    agreeing = REPORT.replace("none", '"MDMA__5__9\nPure MDMA__0__9"')
    import_files(project, "appen", {"f1.csv": agreeing.encode()})
    batch = project.batches.get()
    first, _ = in_project(project, lead).rows(f"batches/{batch.pk}/candidates/")
    assert [(each["text"], each["score"]) for each in first["clusters"][0]] == [
        ("Pure MDMA", pytest.approx(0.5**0.5)),
        ("MDMA", pytest.approx(0.5**0.5)),
    ]
    [span] = consensus_of(batch, method="crowdtruth").results.get(listing=first["listing"]).spans
    assert (span["start"], span["alternatives"]) == (0, [{"start": 5, "end": 9, "label": "Drug"}])
    with pytest.raises(Refusal, match="shares a batch only"):
        import_files(project, "conll", {"free.conll": b"MDMA B-drug"}, batch=batch)
